// Times the code in a straight line with the emulator's own scoreboard, as if no branch were taken.
// A loop first runs in silence until its queues have filled, so that it shows a later turn.
// Whatever depends on a register's value, on DMA or on other cores is taken at its least.
#include "asm/print/listing.h"

#include "asm/common/code.h"
#include "isa/timing.h"

#include <inttypes.h>

enum {
    LONGEST_WARMED_LOOP = 2048,
    WARMING_TURNS = 32, // enough to fill the deepest queue twice
    LONGEST_GAP = 200,
};

struct lister {
    struct asm_session *session;
    const struct isa_object *object;
    struct isa_buffer *text;
    const struct isa_machine *machine;
    uint32_t scalars[ISA_REGISTER_CODES];
    struct isa_timing timing;
    uint32_t *loop_ends; // for the first instruction of each loop, the offset after its last

    // The innermost loop, while it has no other branch and its time for a turn is worth giving.
    uint32_t timed_end;
    uint64_t turn_start, turn_stalls;
    bool turn_varies;

    struct isa_expansion_cursor cursor;
    int32_t shown_expansion;
    uint32_t shown_file;
    uint32_t *shown_lines; // the last of each file, outside macros
    size_t next_name;
    ISA_VECTOR(const struct isa_object_register *) names; // in scope, outermost first
};

static void find_loops(struct lister *lister) {
    const struct isa_section *code = isa_object_text(lister->object);
    lister->loop_ends =
        isa_pool_array(&lister->session->pool, uint32_t, code->size / ISA_WORD_BYTES + 1);
    for (uint32_t offset = 0; offset < code->size; offset += ISA_WORD_BYTES) {
        struct isa_instruction instruction;
        uint32_t target;
        if (!asm_decode_at(lister->object, offset, &instruction) ||
            !asm_target_of(&instruction, &target) || instruction.form->action == ISA_ACTION_CALL)
            continue;
        bool is_hardware = instruction.form->action == ISA_ACTION_LOOP;
        uint32_t next = offset + ISA_WORD_BYTES, start = is_hardware ? next : target,
                 end = is_hardware ? target : next;
        if (start < end && end <= code->size &&
            end - start <= LONGEST_WARMED_LOOP * ISA_WORD_BYTES &&
            !lister->loop_ends[start / ISA_WORD_BYTES])
            lister->loop_ends[start / ISA_WORD_BYTES] = end;
    }
}

struct issue {
    struct isa_wait wait;
    uint64_t after; // the stall that follows a branch
    bool varies;
};

static bool depends_on_others(const struct isa_form *form) {
    return form->action == ISA_ACTION_BARRIER ||
           (form->action >= ISA_ACTION_DMA_WAIT && form->action <= ISA_ACTION_DMA_WAIT_OUT);
}

static struct issue issue(struct lister *lister, const struct isa_instruction *instruction) {
    struct isa_schedule schedule = isa_schedule(lister->machine, instruction);
    bool fixed = isa_demand_is_fixed(instruction);
    struct isa_demand demand = fixed ? isa_demand(lister->machine, instruction, lister->scalars)
                                     : (struct isa_demand){.cycles = 1};
    struct issue result = {isa_timing_wait(&lister->timing, &schedule, demand), 0,
                           !fixed || depends_on_others(instruction->form)};
    uint64_t issued = lister->timing.cycle + result.wait.cycles;
    isa_timing_issue(&lister->timing, &schedule, demand);
    if (lister->timing.cycle > issued)
        result.after = lister->timing.cycle - issued - 1;
    return result;
}

static bool leaves(const struct isa_form *form) {
    return form->action == ISA_ACTION_JUMP || form->action == ISA_ACTION_CALL ||
           form->action == ISA_ACTION_RETURN || form->action == ISA_ACTION_HALT;
}

// False if the loop holds a jump, a call or another loop.
static bool run_turn(struct lister *lister, uint32_t start, uint32_t end) {
    bool straight = true;
    for (uint32_t offset = start; offset < end; offset += ISA_WORD_BYTES) {
        struct isa_instruction instruction;
        if (!asm_decode_at(lister->object, offset, &instruction))
            continue;
        issue(lister, &instruction);
        if (offset + ISA_WORD_BYTES == end)
            break;
        straight &= !leaves(instruction.form) && !lister->loop_ends[offset / ISA_WORD_BYTES + 1];
        if (leaves(instruction.form))
            lister->timing = (struct isa_timing){0};
    }
    return straight;
}

static void warm_loop(struct lister *lister, uint32_t start, uint32_t end) {
    bool straight = run_turn(lister, start, end);
    for (unsigned turn = 1; straight && turn < WARMING_TURNS; turn++)
        run_turn(lister, start, end);
    lister->timed_end = straight ? end : 0;
    lister->turn_start = lister->timing.cycle;
    lister->turn_stalls = 0;
    lister->turn_varies = false;
}

// ---- Text

static void update_names(struct lister *lister, uint32_t offset) {
    const struct isa_object *object = lister->object;
    size_t kept = 0;
    for (; lister->next_name < object->registers.count &&
           object->registers.items[lister->next_name].start <= offset;
         lister->next_name++)
        isa_push(&lister->session->pool, &lister->names,
                 &object->registers.items[lister->next_name]);
    ISA_EACH (name, &lister->names)
        if ((*name)->end > offset)
            lister->names.items[kept++] = *name;
    lister->names.count = kept;
}

static void describe_slot(struct lister *lister, unsigned slot, struct isa_buffer *text) {
    char spelling[ISA_REGISTER_NAME_BYTES];
    if (slot < ISA_REGISTER_CODES) {
        const char *name = isa_register_name(slot, spelling);
        ISA_EACH (candidate, &lister->names)
            name = (*candidate)->reg == slot ? (*candidate)->name : name;
        isa_buffer_printf(text, "%s", name);
    } else if (slot < ISA_SLOT_OCM_QUEUE) {
        isa_buffer_printf(text, "LRM bank %u", (slot - ISA_SLOT_BANK_WRITTEN) % ISA_LRM_BANKS);
    } else {
        static const char *const units[] = {"divider", "reducer", "bus", "OCM stores"};
        isa_buffer_printf(text, "%s",
                          slot < ISA_SLOT_MAC_QUEUE ? "OCM queue"
                          : slot < ISA_SLOT_DIVIDER ? "MAC queue"
                                                    : units[slot - ISA_SLOT_DIVIDER]);
    }
}

static const char *describe_stall(struct lister *lister, struct issue issue) {
    struct isa_buffer *text = &lister->session->scratch;
    if (issue.wait.cycles) {
        isa_buffer_printf(text, "%" PRIu64 " %s: ", issue.wait.cycles,
                          isa_stall_names[issue.wait.cause]);
        describe_slot(lister, issue.wait.slot, text);
    }
    if (issue.after)
        isa_buffer_printf(text, "%s%" PRIu64 " branch", text->size ? ", " : "", issue.after);
    if (issue.varies)
        isa_buffer_printf(text, "%s(varies)", text->size ? " " : "");
    return asm_intern_buffer(lister->session, text)->text;
}

#define COLUMNS "%-8s  %-16s  %-28s "

static unsigned depth_of(const struct isa_object *object, int32_t expansion) {
    unsigned depth = 0;
    for (; expansion != ISA_NO_INDEX; expansion = object->expansions.items[expansion].parent)
        depth++;
    return depth;
}

static void append_source(struct lister *lister, struct isa_object_line line, int32_t expansion) {
    size_t length = 0;
    const char *source = NULL;
    if (line.line)
        source = asm_source_line(
            lister->session,
            asm_source_of_file(lister->session, lister->object->files.items[line.file]), line.line,
            &length);
    unsigned depth = depth_of(lister->object, expansion);
    isa_buffer_printf(lister->text, "%6u%-3.*s%s", line.line, (int)(depth < 3 ? depth : 3), "+++",
                      length ? " " : "");
    if (source)
        isa_buffer_append(lister->text, source, length);
}

static void show_line(struct lister *lister, struct isa_object_line line, int32_t expansion) {
    isa_buffer_printf(lister->text, COLUMNS, "", "", "");
    append_source(lister, line, expansion);
    isa_buffer_printf(lister->text, "\n");
}

// Outside macros, shows the labels, declarations and comments that lead up to a line.
static void lead_up(struct lister *lister, struct isa_object_line line, int32_t expansion) {
    if (expansion != ISA_NO_INDEX || !line.line)
        return;
    if (line.file != lister->shown_file)
        isa_buffer_printf(lister->text, "\n; %s\n", lister->object->files.items[line.file]);
    lister->shown_file = line.file;
    uint32_t *shown = &lister->shown_lines[line.file];
    if (line.line > *shown + LONGEST_GAP)
        *shown = line.line - LONGEST_GAP;
    while (*shown + 1 < line.line)
        show_line(lister, (struct isa_object_line){++*shown, line.file, 0}, expansion);
    *shown = line.line > *shown ? line.line : *shown;
}

// Shows the calls that begin here.
static void show_calls(struct lister *lister, int32_t expansion) {
    for (; lister->shown_expansion < expansion; lister->shown_expansion++) {
        const struct isa_object_expansion *call =
            &lister->object->expansions.items[lister->shown_expansion + 1];
        lead_up(lister, call->call, call->parent);
        show_line(lister, call->call, call->parent);
    }
}

static const char *describe_turn(struct lister *lister) {
    return asm_intern_format(lister->session,
                             "cycles in a turn: %s%" PRIu64 ", with %" PRIu64 " stalled",
                             lister->turn_varies ? "at least " : "",
                             lister->timing.cycle - lister->turn_start, lister->turn_stalls)
        ->text;
}

// `instruction` is NULL for an illegal word.
static struct issue time_instruction(struct lister *lister, uint32_t offset,
                                     const struct isa_instruction *instruction) {
    update_names(lister, offset);
    if (lister->loop_ends[offset / ISA_WORD_BYTES])
        warm_loop(lister, offset, lister->loop_ends[offset / ISA_WORD_BYTES]);
    struct issue issued = instruction ? issue(lister, instruction) : (struct issue){0};
    lister->turn_stalls += issued.wait.cycles + issued.after;
    lister->turn_varies |= issued.varies;
    return issued;
}

static bool is_generated(struct lister *lister, struct isa_object_line line) {
    uint16_t source = asm_source_of_file(lister->session, lister->object->files.items[line.file]);
    return lister->session->sources.items[source]->is_origin;
}

static void list_instruction(struct lister *lister, uint32_t offset) {
    const struct isa_object *object = lister->object;
    struct isa_object_line line = object->lines.items[offset / ISA_WORD_BYTES];
    int32_t expansion = isa_object_expansion_at(object, &lister->cursor, offset);
    struct isa_instruction instruction;
    bool legal = asm_decode_at(object, offset, &instruction);
    show_calls(lister, expansion);
    lead_up(lister, line, expansion);
    struct issue issued = time_instruction(lister, offset, legal ? &instruction : NULL);
    isa_buffer_printf(lister->text, "%08x  %016" PRIx64 "  %-28s ",
                      isa_object_text(object)->address + offset, *isa_object_word(object, offset),
                      describe_stall(lister, issued));
    append_source(lister, line, expansion);
    if (legal && (expansion != ISA_NO_INDEX || !line.line || is_generated(lister, line))) {
        isa_buffer_printf(lister->text, "  ; ");
        isa_print(&instruction, NULL, lister->text);
    }
    isa_buffer_printf(lister->text, "\n");
    if (lister->timed_end == offset + ISA_WORD_BYTES)
        isa_buffer_printf(lister->text, COLUMNS "%10s; %s\n", "", "", "", "",
                          describe_turn(lister));
    if (legal && leaves(instruction.form))
        lister->timing = (struct isa_timing){0};
}

static struct lister make_lister(struct asm_session *session, const struct isa_object *object,
                                 struct isa_buffer *text) {
    struct lister lister = {session,
                            object,
                            text,
                            session->options.machine ? session->options.machine : &isa_nano,
                            .cursor.current = ISA_NO_INDEX,
                            .shown_expansion = ISA_NO_INDEX,
                            .shown_file = UINT32_MAX,
                            .shown_lines =
                                isa_pool_array(&session->pool, uint32_t, object->files.count)};
    isa_machine_specials(lister.machine, lister.scalars);
    find_loops(&lister);
    return lister;
}

void asm_write_listing(struct asm_session *session, const struct isa_object *object,
                       struct isa_buffer *text) {
    struct lister lister = make_lister(session, object, text);
    isa_buffer_printf(text,
                      "; Stalls are in cycles, with their cause and what is waited for, on %u x %u "
                      "PEs with %u MAC units.\n",
                      lister.scalars[ISA_N], lister.scalars[ISA_N], lister.scalars[ISA_M]);
    if (!object->linked)
        isa_buffer_printf(
            text, "; This is an object: the linker has yet to set addresses and registers.\n");
    isa_buffer_printf(text, COLUMNS "%6s    source\n", "address", "encoding", "stall", "line");
    for (uint32_t offset = 0; offset < isa_object_text(object)->size; offset += ISA_WORD_BYTES)
        list_instruction(&lister, offset);
}

// ---- Data

static void add_stall(struct lister *lister, enum asm_stall_kind kind, struct isa_object_line line,
                      uint64_t cycles, const char *text) {
    struct asm_session *session = lister->session;
    if (!line.line)
        return;
    uint16_t source = asm_source_of_file(session, lister->object->files.items[line.file]);
    isa_push(&session->pool, &session->stalls,
             {kind, {.line = line.line, .source = source}, cycles, text});
}

// Returns its stall.
static uint64_t note_instruction(struct lister *lister, uint32_t offset) {
    struct isa_object_line line = lister->object->lines.items[offset / ISA_WORD_BYTES];
    struct isa_instruction instruction;
    bool legal = asm_decode_at(lister->object, offset, &instruction);
    struct issue issued = time_instruction(lister, offset, legal ? &instruction : NULL);
    uint64_t cycles = issued.wait.cycles + issued.after;
    if (cycles)
        add_stall(lister, ASM_STALL_INSTRUCTION, line, cycles, describe_stall(lister, issued));
    if (lister->timed_end == offset + ISA_WORD_BYTES)
        add_stall(lister, ASM_STALL_TURN, line, lister->turn_stalls, describe_turn(lister));
    if (legal && leaves(instruction.form))
        lister->timing = (struct isa_timing){0};
    return cycles;
}

void asm_find_stalls(struct asm_session *session, const struct isa_object *object) {
    struct lister lister = make_lister(session, object, NULL);
    uint64_t *inside = isa_pool_array(&session->pool, uint64_t, object->expansions.count);
    for (uint32_t offset = 0; offset < isa_object_text(object)->size; offset += ISA_WORD_BYTES) {
        int32_t expansion = isa_object_expansion_at(object, &lister.cursor, offset);
        uint64_t cycles = note_instruction(&lister, offset);
        if (expansion != ISA_NO_INDEX)
            inside[expansion] += cycles;
    }
    // An expansion comes after the one that called it.
    for (size_t i = object->expansions.count; i--;) {
        const struct isa_object_expansion *call = &object->expansions.items[i];
        if (call->parent != ISA_NO_INDEX)
            inside[call->parent] += inside[i];
        if (inside[i])
            add_stall(&lister, ASM_STALL_CALL, call->call, inside[i],
                      asm_intern_format(session, "%" PRIu64 " inside", inside[i])->text);
    }
}
