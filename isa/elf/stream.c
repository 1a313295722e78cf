#include "isa/elf/transfer.h"

#include <string.h>

static void put_byte(struct isa_stream *stream, uint64_t byte) {
    isa_push(stream->pool, &stream->bytes, (uint8_t)byte);
}

void isa_put_unsigned(struct isa_stream *stream, uint64_t value) {
    for (; value > 0x7f; value >>= 7)
        put_byte(stream, value | 0x80);
    put_byte(stream, value);
}

void isa_put_signed(struct isa_stream *stream, int64_t value) {
    for (; value < -64 || value > 63; value >>= 7)
        put_byte(stream, (uint64_t)value | 0x80);
    put_byte(stream, value & 0x7f);
}

void isa_put_text(struct isa_stream *stream, const char *text) {
    isa_bytes_append(stream->pool, &stream->bytes, text, strlen(text) + 1);
}

static void transfer_set(struct isa_stream *stream, isa_register_set *set) {
    uint64_t low = transfer(stream, (uint64_t)*set, UINT64_MAX);
    uint64_t high = transfer(stream, (uint64_t)(*set >> 64), (1ull << (ISA_SET_BITS - 64)) - 1);
    *set = (isa_register_set)high << 64 | low;
}

// A code offset, as the instructions after `base`.
static void transfer_offset(struct isa_stream *stream, const struct isa_object *object,
                            uint32_t *offset, uint32_t base) {
    uint32_t room = (isa_object_text(object)->size - base) / ISA_WORD_BYTES;
    *offset =
        base + (uint32_t)transfer(stream, (*offset - base) / ISA_WORD_BYTES, room) * ISA_WORD_BYTES;
}

static bool is_tensor(const struct isa_argument *argument) {
    return argument->kind <= ISA_ARGUMENT_INOUT;
}

// The file has a kind of its own for a scratch tensor, which in memory is an INOUT with a mark.
static void transfer_kind(struct isa_stream *stream, struct isa_argument *argument) {
    enum { SCRATCH = ISA_ARGUMENT_DIMENSION + 1 };
    uint64_t kind = transfer(stream, argument->is_scratch ? SCRATCH : argument->kind, SCRATCH);
    argument->is_scratch = kind == SCRATCH;
    argument->kind = argument->is_scratch ? ISA_ARGUMENT_INOUT : (enum isa_argument_kind)kind;
}

static void transfer_argument(struct isa_stream *stream, struct isa_argument *argument,
                              size_t count) {
    transfer_text(stream, &argument->name);
    transfer_kind(stream, argument);
    NUMBER(argument->element, ISA_F32);
    transfer_index(stream, &argument->fraction_bits, argument->element == ISA_I32 ? 32 : 0);
    NUMBER(argument->slot, (is_tensor(argument) ? ISA_MAX_BUFFERS : ISA_SCALAR_REGISTERS) - 1);
    NUMBER(argument->has_default, argument->kind == ISA_ARGUMENT_PARAM);
    NUMBER(argument->default_value, UINT32_MAX);
    NUMBER(argument->rank, is_tensor(argument) ? ISA_MAX_RANK : 0);
    for (unsigned i = 0; i < argument->rank; i++) {
        struct isa_dimension *axis = &argument->shape[i];
        transfer_index(stream, &axis->argument, count);
        NUMBER(axis->size, UINT32_MAX);
        if (argument->is_scratch)
            NUMBER(axis->special, ISA_REGISTER_CODES - 1);
        require(stream, !axis->special || isa_register_class(axis->special) == ISA_CLASS_UNIFORM);
    }
}

// Slots are distinct, and dimensions name scalars.
static void check_arguments(struct isa_stream *stream, const struct isa_kernel *kernel) {
    uint64_t taken[2] = {0};
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const struct isa_argument *argument = &kernel->arguments[i];
        require(stream, !(taken[is_tensor(argument)] >> argument->slot & 1));
        taken[is_tensor(argument)] |= 1ull << argument->slot;
        for (unsigned axis = 0; axis < argument->rank; axis++) {
            int32_t source = argument->shape[axis].argument;
            require(stream, source == ISA_NO_INDEX || !is_tensor(&kernel->arguments[source]));
        }
    }
}

void isa_stream_kernels(struct isa_stream *stream, struct isa_object *object) {
    size_t count = transfer(stream, object->kernels.count, ISA_MAX_KERNELS);
    for (size_t i = 0; i < count; i++) {
        if (stream->reading)
            isa_object_add_kernel(stream->pool, object, (struct isa_kernel){0});
        struct isa_kernel *kernel = &object->kernels.items[i];
        transfer_text(stream, &kernel->name);
        transfer_offset(stream, object, &kernel->entry, 0);
        require(stream, kernel->entry < isa_object_text(object)->size);
        NUMBER(kernel->argument_count, ISA_MAX_ARGUMENTS);
        if (stream->reading)
            kernel->arguments =
                isa_pool_array(stream->pool, struct isa_argument, kernel->argument_count);
        for (size_t k = 0; k < kernel->argument_count; k++)
            transfer_argument(stream, &kernel->arguments[k], kernel->argument_count);
        check_arguments(stream, kernel);
    }
}

static void transfer_contents(struct isa_stream *stream, struct isa_argument *argument) {
    if (!stream->reading) {
        isa_bytes_append(stream->pool, &stream->bytes, argument->contents, argument->content_bytes);
        return;
    }
    require(stream, argument->content_bytes <= stream->bytes.count - stream->position);
    argument->contents = stream->bytes.items + stream->position;
    stream->position += stream->damaged ? 0 : argument->content_bytes;
}

void isa_stream_tensors(struct isa_stream *stream, struct isa_object *object) {
    static const enum isa_element held_as[] = {[ISA_FILE_BOOL] = ISA_U8,
                                               [ISA_FILE_I64] = ISA_I32,
                                               [ISA_FILE_U64] = ISA_I32,
                                               [ISA_FILE_F64] = ISA_F32};
    ISA_EACH (kernel, &object->kernels) {
        if (object->version >= ISA_TRAILING_CONTENTS)
            NUMBER(kernel->has_random_weights, true);
        for (size_t i = 0; i < kernel->argument_count; i++) {
            struct isa_argument *argument = &kernel->arguments[i];
            NUMBER(argument->file_type, is_tensor(argument) ? ISA_FILE_F64 : ISA_FILE_SAME);
            require(stream,
                    !argument->file_type || (argument->element == held_as[argument->file_type] &&
                                             argument->fraction_bits < 0));
            NUMBER(argument->content_bytes, argument->is_scratch ? UINT32_MAX : 0);
            if (object->version < ISA_TRAILING_CONTENTS)
                transfer_contents(stream, argument);
        }
    }
}

static void transfer_unit_kind(struct isa_stream *stream, struct isa_unit *unit) {
    enum { COMPILED = 4 };
    uint64_t kind = transfer(stream, unit->kind + (unit->compiled ? COMPILED : 0u),
                             COMPILED + ISA_UNIT_FUNCTION);
    unit->compiled = kind >= COMPILED;
    unit->kind = (enum isa_unit_kind)(kind % COMPILED);
    require(stream, unit->kind <= ISA_UNIT_FUNCTION);
}

void isa_stream_link(struct isa_stream *stream, struct isa_object *object) {
    uint32_t covered = 0;
    TABLE(&object->units);
    ISA_EACH (unit, &object->units) {
        transfer_text(stream, &unit->name);
        transfer_unit_kind(stream, unit);
        unit->start = covered;
        transfer_offset(stream, object, &unit->end, unit->start);
        covered = unit->end;
        transfer_set(stream, &unit->fixed);
        transfer_set(stream, &unit->named);
    }
    require(stream, covered == isa_object_text(object)->size);
    TABLE(&object->calls);
    ISA_EACH (call, &object->calls) {
        transfer_offset(stream, object, &call->offset, 0);
        require(stream, call->offset < covered);
        transfer_set(stream, &call->held);
    }
    TABLE(&object->shared_registers);
    ISA_EACH (shared, &object->shared_registers) {
        transfer_text(stream, &shared->key);
        transfer_register(stream, &shared->reg);
        require(stream, isa_set_of(shared->reg) && shared->reg < ISA_ALWAYS);
    }
    TABLE(&object->assertions);
    ISA_EACH (message, &object->assertions)
        transfer_text(stream, message);
}

// An index into a table, as its distance back from `next`. Small, repeating numbers compress well.
static void transfer_recent(struct isa_stream *stream, int32_t *index, size_t next) {
    size_t distance = transfer(stream, *index == ISA_NO_INDEX ? 0 : next - (size_t)*index, next);
    *index = distance ? (int32_t)(next - distance) : ISA_NO_INDEX;
}

static void transfer_expansions(struct isa_stream *stream, struct isa_object *object) {
    uint32_t start = 0;
    TABLE(&object->expansions);
    ISA_EACH (expansion, &object->expansions) {
        transfer_text(stream, &expansion->macro);
        NUMBER(expansion->call.file, UINT32_MAX);
        require(stream, expansion->call.file < object->files.count);
        NUMBER(expansion->call.line, UINT32_MAX);
        transfer_offset(stream, object, &expansion->start, start);
        transfer_offset(stream, object, &expansion->end, start = expansion->start);
        transfer_recent(stream, &expansion->parent, (size_t)(expansion - object->expansions.items));
    }
}

static void transfer_register_names(struct isa_stream *stream, struct isa_object *object) {
    uint32_t start = 0;
    size_t begun = 0; // expansions that start no later than the name does
    TABLE(&object->registers);
    ISA_EACH (name, &object->registers) {
        transfer_text(stream, &name->name);
        transfer_register(stream, &name->reg);
        NUMBER(name->naming, ISA_NAMING_SHARED);
        transfer_offset(stream, object, &name->start, start);
        transfer_offset(stream, object, &name->end, start = name->start);
        while (begun < object->expansions.count && object->expansions.items[begun].start <= start)
            begun++;
        transfer_recent(stream, &name->expansion, begun);
    }
}

static void transfer_references(struct isa_stream *stream, struct isa_object *object) {
    uint32_t offset = 0;
    TABLE(&object->references);
    ISA_EACH (reference, &object->references) {
        transfer_offset(stream, object, &reference->address, offset);
        offset = reference->address;
        require(stream, offset < isa_object_text(object)->size);
        NUMBER(reference->operand, ISA_MAX_OPERANDS - 1);
        int32_t symbol = reference->symbol;
        if (!stream->reading && symbol != ISA_NO_INDEX)
            symbol = (int32_t)stream->symbol_places[symbol];
        transfer_index(stream, &symbol, object->symbols.count);
        reference->symbol = stream->reading ? symbol : reference->symbol;
    }
}

void isa_stream_debug(struct isa_stream *stream, struct isa_object *object) {
    const uint32_t *order = stream->symbol_order;
    transfer_references(stream, object);
    transfer_expansions(stream, object);
    transfer_register_names(stream, object);
    for (size_t i = 1; i < object->symbols.count; i++)
        transfer_index(stream, &object->symbols.items[order ? order[i] : i].kernel,
                       object->kernels.count);
}

const char *isa_section_name(struct isa_pool *pool, const struct isa_object *object,
                             size_t section) {
    static const char *const fixed[] = {".text", ".data", ".ocm", ".epu.strings", ".lrm"};
    if (section < ISA_SECTION_KERNEL_LRM)
        return fixed[section];
    const char *kernel = object->kernels.items[section - ISA_SECTION_KERNEL_LRM].name;
    size_t size = sizeof ".lrm." + strlen(kernel);
    char *name = isa_pool_zeroed(pool, size, 1);
    snprintf(name, size, ".lrm.%s", kernel);
    return name;
}
