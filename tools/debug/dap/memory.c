// Memory and code. The protocol has one range of addresses, so the upper bits say which memory is
// meant. Core 0's OCM and the code keep their own addresses.
#include "tools/debug/core/run/change.h"
#include "tools/debug/core/source/spelling.h"
#include "tools/debug/dap/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { INDEX_SHIFT = 32, KIND_SHIFT = 48, CORE_SHIFT = 52 }; // the index is a PE or a buffer
enum { KIND_OCM, KIND_LRM, KIND_DDR };
enum { MOST_BYTES = 1 << 20, MOST_INSTRUCTIONS = 1 << 14 };

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

json_t *memory_encode(const void *bytes, size_t size) {
    struct isa_buffer text = {0};
    char *next = isa_buffer_extend(&text, (size + 2) / 3 * 4);
    for (size_t at = 0; next && at < size; at += 3) {
        uint8_t group[3] = {0};
        size_t count = size - at < 3 ? size - at : 3;
        memcpy(group, (const uint8_t *)bytes + at, count);
        uint32_t bits = (uint32_t)group[0] << 16 | (uint32_t)group[1] << 8 | group[2];
        for (size_t i = 0; i < 4; i++)
            *next++ = (char)(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=');
    }
    return json_take_text(&text);
}

static bool decode(const char *text, struct isa_buffer *bytes) {
    uint32_t bits = 0, count = 0;
    for (const char *digit; *text && (digit = strchr(digits, *text)); text++) {
        bits = bits << 6 | (uint32_t)(digit - digits);
        if ((count += 6) >= 8)
            isa_buffer_append(bytes, &(uint8_t){(uint8_t)(bits >> (count -= 8))}, 1);
    }
    return !text[strspn(text, "=")] && !bytes->failed;
}

// ---- Addresses

static json_t *address_text(uint64_t address) {
    return json_format("0x%" PRIx64, address);
}

static uint64_t address_of(const struct scope *scope, const struct place *place) {
    uint64_t kind = place->kind == PLACE_DDR   ? KIND_DDR
                    : place->kind == PLACE_LRM ? KIND_LRM
                                               : KIND_OCM;
    uint64_t index = kind == KIND_DDR   ? place->slot
                     : kind == KIND_LRM ? selection_pe(place_pes(scope, place), scope->core->n, 0)
                                        : 0;
    return (uint64_t)scope->core->index << CORE_SHIFT | kind << KIND_SHIFT | index << INDEX_SHIFT |
           place->address;
}

json_t *memory_reference(const struct scope *scope, const struct place *place) {
    return address_text(address_of(scope, place));
}

json_t *memory_reference_to_code(uint32_t pc) {
    return address_text(emu_code_address(pc));
}

// A reference is one of those addresses, or else any place in memory, such as `tile`.
static bool find_address(struct adapter *adapter, const json_t *arguments, uint64_t *address) {
    const struct scope *scope = &adapter->debugger->scope;
    const char *text = member_text(arguments, "memoryReference");
    struct place place;
    char *end;
    *address = strtoull(text, &end, 0);
    if (end == text || *end) {
        if (!expression_place(scope, text, &place, adapter->error))
            return false;
        if (place.kind == PLACE_REGISTER || place.kind == PLACE_VARIABLE)
            return adapter_fail(adapter, "`%s` is not in memory", text);
        *address = address_of(scope, &place);
    }
    *address += (uint64_t)member_integer(arguments, "offset", 0);
    return true;
}

// Selects its core. The place reaches to the end of its memory, and may be empty.
static struct place place_at(struct debugger *debugger, uint64_t address) {
    uint32_t kind = address >> KIND_SHIFT & 0xf, index = address >> INDEX_SHIFT & 0xffff;
    struct place place = {kind == KIND_DDR   ? PLACE_DDR
                          : kind == KIND_LRM ? PLACE_LRM
                                             : PLACE_OCM,
                          {.type = EPU_U8},
                          .slot = kind == KIND_DDR ? index : 0,
                          .address = (uint32_t)address,
                          .pe = kind == KIND_LRM ? (int32_t)index : PLACE_ANY_PE};
    bool exists = kind == KIND_DDR
                      ? index < ISA_MAX_BUFFERS && debugger->device->bindings[index].buffer
                  : kind == KIND_LRM ? index < debugger->scope.core->pes
                                     : kind == KIND_OCM && !index;
    if (exists && frames_select_core(debugger, (int64_t)(address >> CORE_SHIFT)))
        place.count = place_room(debugger->scope.core, &place);
    return place;
}

// ---- Requests

static void read_bytes(struct debugger *debugger, uint64_t address, uint64_t count,
                       struct isa_buffer *bytes) {
    uint64_t code_bytes = (uint64_t)debugger->code->count * ISA_WORD_BYTES;
    uint64_t offset = address - ISA_CODE_BASE;
    if (offset < code_bytes) {
        isa_buffer_append(bytes, (const char *)debugger->code->program->code + offset,
                          count < code_bytes - offset ? count : code_bytes - offset);
        return;
    }
    struct place place = place_at(debugger, address);
    place.count = count < place.count ? count : place.count;
    if (place.count && isa_buffer_extend(bytes, place.count))
        place_read_bytes(debugger->scope.core, &place, 0, bytes->data);
}

bool request_read_memory(struct adapter *adapter, const json_t *arguments, json_t *body) {
    uint64_t address, count = member_count(arguments, "count", MOST_BYTES);
    struct isa_buffer bytes = {0};
    if (!find_address(adapter, arguments, &address))
        return false;
    read_bytes(adapter->debugger, address, count, &bytes);
    member_set(body, "address", address_text(address));
    member_set(body, "data", memory_encode(bytes.data, bytes.size));
    if (bytes.size < count)
        member_set(body, "unreadableBytes", json_integer((json_int_t)(count - bytes.size)));
    isa_buffer_free(&bytes);
    return true;
}

static bool write_bytes(struct adapter *adapter, const json_t *arguments,
                        struct isa_buffer *bytes) {
    uint64_t address;
    if (!find_address(adapter, arguments, &address))
        return false;
    if (!decode(member_text(arguments, "data"), bytes))
        return adapter_fail(adapter, "the data is not in base 64");
    struct place place = place_at(adapter->debugger, address);
    if (bytes->size > place.count && (!place.count || !member_is_true(arguments, "allowPartial")))
        return adapter_fail(adapter, "only %" PRIu64 " bytes can be written there", place.count);
    place.count = bytes->size = bytes->size < place.count ? bytes->size : place.count;
    return !place.count || change_bytes(adapter->debugger, &place, (const uint8_t *)bytes->data);
}

bool request_write_memory(struct adapter *adapter, const json_t *arguments, json_t *body) {
    struct isa_buffer bytes = {0};
    bool is_sound = write_bytes(adapter, arguments, &bytes);
    member_set(body, "bytesWritten", json_integer((json_int_t)bytes.size));
    isa_buffer_free(&bytes);
    adapter->sequel = is_sound ? value_invalidate : NULL;
    return is_sound;
}

// The protocol wants as many instructions as were asked for, even beyond the code.
static json_t *describe_instruction(struct adapter *adapter, uint64_t address) {
    const struct emu_code *code = adapter->debugger->code;
    uint32_t pc = address <= UINT32_MAX ? emu_code_index((uint32_t)address) : UINT32_MAX;
    if (pc >= code->count)
        return json_pack("{so ss ss}", "address", address_text(address), "instruction", "",
                         "presentationHint", "invalid");
    const struct isa_symbol *routine = map_routine(code, pc);
    struct isa_buffer text = {0};
    spell_instruction(adapter->debugger, pc, false, &text);
    json_t *json = json_pack("{so so so}", "address", address_text(address), "instruction",
                             json_take_text(&text), "instructionBytes",
                             json_format("%016" PRIx64, code->program->code[pc]));
    if (routine && routine->address == address)
        member_set(json, "symbol", json_text(routine->name));
    stack_set_place(adapter, json, "location", map_statement(code, pc, map_expansion(code, pc)));
    return json;
}

bool request_disassemble(struct adapter *adapter, const json_t *arguments, json_t *body) {
    uint64_t address, count = member_count(arguments, "instructionCount", MOST_INSTRUCTIONS);
    if (!find_address(adapter, arguments, &address))
        return false;
    address -= address % ISA_WORD_BYTES;
    address += (uint64_t)member_integer(arguments, "instructionOffset", 0) * ISA_WORD_BYTES;
    json_t *instructions = json_array();
    for (uint64_t i = 0; i < count; i++)
        json_array_append_new(instructions,
                              describe_instruction(adapter, address + i * ISA_WORD_BYTES));
    member_set(body, "instructions", instructions);
    return true;
}
