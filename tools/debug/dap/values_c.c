// The values of C. A child's expression is built from its parent's, so that the client can watch
// it, change it and open it in turn.
#include "tools/debug/core/c/spell.h"
#include "tools/debug/core/text.h"
#include "tools/debug/dap/values.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_LINE = 200 };

// Some of an evaluated expression.
struct piece {
    const struct scope *scope;
    const struct c_value *value;
    struct c_part part;
    struct format format;
};

static uint32_t first_pe_on(const struct scope *scope) {
    for (uint32_t i = 0; i < selection_count(scope->pes); i++)
        if (pe_is_on(scope->core, selection_pe(scope->pes, scope->core->n, i)))
            return selection_pe(scope->pes, scope->core->n, i);
    return selection_pe(scope->pes, scope->core->n, 0);
}

// Whether the selected PEs that are on all spell it as the first does, which gives the text.
static bool spell_shared(const struct piece *piece, struct isa_buffer *text) {
    const struct scope *scope = piece->scope;
    struct isa_buffer other = {0};
    bool agrees = true, skips_off = pe_is_any_on(scope);
    uint32_t count = c_varies(piece->value) ? selection_count(scope->pes) : 0;
    c_spell_value(scope, piece->value, piece->part, first_pe_on(scope), piece->format, text);
    for (uint32_t i = 0; i < count && agrees; i++) {
        uint32_t pe = selection_pe(scope->pes, scope->core->n, i);
        if (skips_off && !pe_is_on(scope->core, pe))
            continue;
        other.size = 0;
        c_spell_value(scope, piece->value, piece->part, pe, piece->format, &other);
        agrees = strcmp(text_in(&other), text_in(text)) == 0;
    }
    isa_buffer_free(&other);
    return agrees;
}

static void summarise(const struct piece *piece, struct isa_buffer *line) {
    const struct isa_type *type = piece->part.type;
    struct isa_buffer text = {0};
    if (spell_shared(piece, &text)) {
        isa_buffer_printf(line, "%.*s%s", LONGEST_LINE, text_in(&text),
                          text.size > LONGEST_LINE ? "..." : "");
    } else if (c_is_scalar(type)) {
        struct values values;
        struct format format = piece->format;
        if (!format.letter && c_is_pointer(type))
            format.letter = 'x';
        format = format_for(format, c_machine_type(type));
        c_read_all(piece->scope, piece->value, piece->part, &values);
        value_summarise(piece->scope, &values, &format, line);
    } else {
        isa_buffer_printf(line, "differs from PE to PE");
    }
    isa_buffer_free(&text);
}

static bool differs_between_pes(const struct piece *piece) {
    struct c_lane first = c_read(piece->scope, piece->value, piece->part, 0);
    for (uint32_t pe = 1; c_varies(piece->value) && pe < piece->scope->core->pes; pe++) {
        struct c_lane lane = c_read(piece->scope, piece->value, piece->part, pe);
        if (lane.state != first.state || (!lane.state && lane.each != first.each))
            return true;
    }
    return false;
}

// A pointer's memory is what it leads to.
static void refer_to_memory(const struct piece *piece, json_t *variable) {
    const struct c_value *value = piece->value;
    uint32_t pe = value->pe == PLACE_ANY_PE ? first_pe_on(piece->scope) : (uint32_t)value->pe;
    bool is_pointer = c_is_pointer(piece->part.type);
    struct c_lane lane =
        is_pointer ? c_read(piece->scope, value, piece->part, pe) : c_lane_of(value, pe);
    if (lane.state || (!is_pointer && value->form != C_MEMORY))
        return;
    struct place place =
        c_place_at(lane.each + (is_pointer ? 0 : piece->part.offset), 1, (int32_t)pe);
    member_set(variable, "memoryReference", memory_reference(piece->scope, &place));
}

static bool can_be_opened(const struct isa_type *type) {
    if (c_is_pointer(type))
        return type->of && type->of->bytes && type->of->kind != ISA_TYPE_FUNCTION;
    return type->kind == ISA_TYPE_ARRAY ? c_array_length(type) : c_has_members(type);
}

static void describe(struct adapter *adapter, const struct piece *piece, const char *text,
                     json_t *variable) {
    const struct isa_type *type = piece->part.type;
    struct isa_buffer line = {0};
    summarise(piece, &line);
    member_set(variable, "value", json_take_text(&line));
    c_spell_type(type, &line);
    member_set(variable, "type", json_take_text(&line));
    refer_to_memory(piece, variable);
    if (c_is_scalar(type) && differs_between_pes(piece)) {
        value_offer_pes(adapter, text, piece->format, variable);
    } else if (can_be_opened(type)) {
        member_set(variable, "variablesReference",
                   nodes_add(adapter, (struct node){NODE_C_PARTS, .format = piece->format}, text));
        if (type->kind == ISA_TYPE_ARRAY)
            member_set(variable, "indexedVariables", json_integer(c_array_length(type)));
    }
}

// ---- Children

// These take over the name and the expression.
static json_t *new_child(json_t *name, json_t *expression, json_t *variables) {
    json_t *child =
        json_pack("{so so si}", "name", name, "evaluateName", expression, "variablesReference", 0);
    json_array_append_new(variables, child);
    return child;
}

static void add_child(struct adapter *adapter, struct piece piece, struct c_part part, json_t *name,
                      json_t *expression, json_t *variables) {
    json_t *child = new_child(name, expression, variables);
    piece.part = part;
    describe(adapter, &piece, member_text(child, "evaluateName"), child);
}

// The members of base classes and of nameless structs count as the struct's own.
static void list_members(struct adapter *adapter, struct piece piece, const char *stem,
                         unsigned depth, json_t *variables) {
    const struct c_part whole = piece.part;
    for (uint32_t i = 0; i < whole.type->member_count && depth < C_MAX_DEPTH; i++) {
        const struct isa_member *member = &whole.type->members[i];
        piece.part = c_member(whole, member);
        if (*member->name)
            add_child(adapter, piece, piece.part, json_text(member->name),
                      json_format("%s.%s", stem, member->name), variables);
        else if (c_has_members(member->type))
            list_members(adapter, piece, stem, depth + 1, variables);
    }
}

static void list_pes(struct adapter *adapter, const struct piece *piece, const char *text,
                     struct page page, json_t *variables) {
    const struct emu_core *core = piece->scope->core;
    for (uint64_t pe = page.first; pe < page.end && pe < core->pes; pe++) {
        struct isa_buffer line = {0};
        json_t *child = new_child(json_format("[%" PRIu64 "]", pe),
                                  json_format("pe_pick(%s, %" PRIu64 ")", text, pe), variables);
        c_spell_value(piece->scope, piece->value, piece->part, (uint32_t)pe, piece->format, &line);
        member_set(child, "value", json_take_text(&line));
        member_set(child, "type",
                   json_format("row %" PRIu64 ", column %" PRIu64 "%s", pe / core->n, pe % core->n,
                               pe_is_on(core, (uint32_t)pe) ? "" : ", off"));
        if (can_be_opened(piece->part.type))
            member_set(child, "variablesReference",
                       nodes_add(adapter, (struct node){NODE_C_PARTS, .format = piece->format},
                                 member_text(child, "evaluateName")));
    }
}

static bool needs_parentheses(const char *text) {
    while (*text && (text_name_length(text) || strchr("[(", *text)) && *text != '%')
        text += text_name_length(text) ? text_name_length(text) : text_piece_length(text);
    return *text;
}

static void list_parts(struct adapter *adapter, struct piece piece, const char *text,
                       struct page page, json_t *variables) {
    const struct isa_type *type = piece.part.type;
    json_t *wrapped = json_format(needs_parentheses(text) ? "(%s)" : "%s", text);
    const char *stem = wrapped ? json_string_value(wrapped) : "";
    if (c_is_pointer(type)) {
        json_t *target = json_format("*%s", stem);
        if (target)
            value_list(adapter, json_incref(target), json_string_value(target), piece.format,
                       variables);
        json_decref(target);
    } else if (type->kind == ISA_TYPE_ARRAY) {
        for (uint64_t i = page.first; i < page.end && i < c_array_length(type); i++)
            add_child(adapter, piece, c_element(piece.part, (uint32_t)i),
                      json_format("[%" PRIu64 "]", i), json_format("%s[%" PRIu64 "]", stem, i),
                      variables);
    } else if (c_has_members(type)) {
        list_members(adapter, piece, stem, 0, variables);
    }
    json_decref(wrapped);
}

// ---- Expressions

bool c_value_list_children(struct adapter *adapter, const struct node *node, struct page page,
                           json_t *variables) {
    struct scope scope = adapter->debugger->scope;
    struct c_result result;
    if (node->kind == NODE_PES)
        scope.pes = selection_of_all(scope.core->n);
    bool is_sound = c_evaluate(&scope, node->expression, NULL, &result, adapter->error);
    struct piece piece = {&scope, &result.value, result.value.part, node->format};
    if (is_sound && node->kind == NODE_PES)
        list_pes(adapter, &piece, node->expression, page, variables);
    else if (is_sound)
        list_parts(adapter, piece, node->expression, page, variables);
    c_result_free(&result);
    return is_sound;
}

bool c_value_describe(struct adapter *adapter, const char *text, struct format format,
                      json_t *variable) {
    const struct scope *scope = &adapter->debugger->scope;
    struct c_result result;
    bool is_sound = c_evaluate(scope, text, NULL, &result, adapter->error);
    if (is_sound)
        describe(adapter, &(struct piece){scope, &result.value, result.value.part, format}, text,
                 variable);
    c_result_free(&result);
    return is_sound;
}

bool c_value_spell(const struct scope *scope, const char *text, struct format format,
                   struct isa_buffer *line, epu_error *error) {
    struct c_result result;
    bool is_sound = c_evaluate(scope, text, NULL, &result, error);
    if (is_sound)
        summarise(&(struct piece){scope, &result.value, result.value.part, format}, line);
    c_result_free(&result);
    return is_sound;
}
