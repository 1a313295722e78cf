// What the debugger is told about stretches and points of the code.
#include "asm/assemble/debug.h"

static uint32_t next_pc(const struct assembler *as) {
    return code_offset(as) / ISA_WORD_BYTES;
}

static struct isa_span open_span(const struct assembler *as) {
    return *isa_source_span(&as->object->source, UINT32_MAX);
}

static void begin_span(struct assembler *as, int32_t scope, uint8_t mask) {
    struct isa_source *source = &as->object->source;
    if (source->spans.count && open_span(as).pc == next_pc(as))
        source->spans.count--;
    if (open_span(as).scope != scope || open_span(as).mask != mask)
        isa_push(as->pool, &source->spans, {next_pc(as), scope, mask});
}

void as_debug_scope(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    int32_t scope;
    if (as_debug_index(as, statement->operands, DEBUG_SCOPES, 0, &scope))
        begin_span(as, scope, open_span(as).mask);
}

void as_debug_mask(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    const struct asm_expression *node = statement->operands;
    int word = as_debug_word(node, (const char *const[]){"all", "unknown", NULL});
    if (word >= 0) {
        begin_span(as, open_span(as).scope, word ? ISA_MASK_UNKNOWN : ISA_ALWAYS);
        return;
    }
    struct asm_value value = value_of(as, node);
    struct asm_register reg = value.registers[0];
    if (asm_is_register(&value) && !reg.holder)
        begin_span(as, open_span(as).scope, reg.code);
    else if (value.kind != ASM_VALUE_ERROR)
        asm_error(as->session, node->location, "expected a register by its number, all or unknown");
}

void as_debug_value(struct assembler *as, const struct asm_statement *statement, int restates) {
    const struct asm_expression *place = statement->operands->next, *first = place->next;
    struct isa_marker marker = {
        .pc = next_pc(as), .mask = open_span(as).mask, .restates = restates};
    int64_t offset = 0, bytes = 0;
    if (!as_debug_index(as, statement->operands, DEBUG_VARIABLES, 1, &marker.variable) ||
        (first && !asm_bounded_of(&as->evaluator, first, "the offset", 0, INT32_MAX, &offset)) ||
        (first && first->next &&
         !asm_bounded_of(&as->evaluator, first->next, "the size", 1, INT32_MAX, &bytes)) ||
        !as_debug_place(as, place, DEBUG_MARKERS, &marker.place))
        return;
    marker.offset = (uint32_t)offset;
    marker.bytes = bytes ? (uint32_t)bytes : marker.place.kind == ISA_PLACE_VALUE ? 4 : UINT32_MAX;
    isa_push(as->pool, &as->object->source.markers, marker);
}

void as_debug_home(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    struct debug_home home;
    if (as_debug_index(as, statement->operands, DEBUG_VARIABLES, 1, &home.variable) &&
        as_debug_place(as, statement->operands->next, DEBUG_HOMES, &home.place))
        isa_push(as->pool, &as->debug.homes, home);
}

// Between two labels of one instruction, nothing tells whether a jump has passed a marker, so there
// it only ends the variable's old value.
void as_debug_label(struct assembler *as) {
    const struct isa_source *source = &as->object->source;
    uint32_t pc = next_pc(as);
    for (size_t i = as->debug.markers_before_label; i < source->markers.count; i++) {
        struct isa_marker *marker = &source->markers.items[i];
        if (marker->pc == pc && as->debug.label_end == pc + 1)
            marker->place.kind = ISA_PLACE_NONE;
        else
            marker->precedes_label = marker->pc == pc;
    }
    as->debug.markers_before_label = source->markers.count;
    as->debug.label_end = pc + 1;
}

// A marker after the last instruction must not act on entering the next unit.
void as_debug_end_unit(struct assembler *as) {
    const struct isa_source *source = &as->object->source;
    for (size_t i = source->markers.count; i-- && source->markers.items[i].pc == next_pc(as);)
        source->markers.items[i].bytes = 0;
    begin_span(as, ISA_NO_INDEX, ISA_ALWAYS);
    as_debug_label(as); // for the name of the next
}

// Without this note, the debugger would take the name for the one further out.
void as_debug_end_binding(struct assembler *as, const struct asm_binding *binding) {
    const struct scope *scope = current_scope(as);
    if (!binding->hidden || binding->records || binding->kind > BINDING_WORD ||
        binding->word.name == binding->name || binding->start == code_offset(as))
        return;
    bool is_listed =
        binding->kind == BINDING_PLACE || (binding->kind == BINDING_CONSTANT && !scope->in_body);
    isa_push(as->pool, &as->object->source.hiders,
             {binding->name->text, binding->start / ISA_WORD_BYTES, next_pc(as), scope->expansion,
              is_listed});
}
