#include "tools/debug/dap/values.h"

#include "tools/debug/core/c/evaluate.h"
#include "tools/debug/core/text.h"
#include "tools/debug/core/values/slices.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { ELEMENTS_IN_A_LINE = 8, NAME_BYTES = 300 };

// ---- Nodes

json_t *nodes_add(struct adapter *adapter, struct node node, const char *expression) {
    size_t before = adapter->nodes.size;
    node.frame = stack_selected_frame(adapter);
    if ((node.expression = strdup(expression)))
        isa_buffer_append(&adapter->nodes, &node, sizeof node);
    if (adapter->nodes.size > before)
        return json_integer((json_int_t)(adapter->nodes.size / sizeof node));
    free(node.expression);
    return json_integer(0);
}

bool nodes_find(struct adapter *adapter, int64_t reference, struct node *node) {
    if (reference < 1 || (uint64_t)reference > adapter->nodes.size / sizeof *node)
        return adapter_fail(adapter, "the variable is not from this stop");
    *node = ((const struct node *)adapter->nodes.data)[reference - 1];
    return stack_select_frame(adapter, node->frame);
}

void nodes_free(struct adapter *adapter) {
    EACH_ITEM (struct node, node, &adapter->nodes)
        free(node->expression);
    isa_buffer_free(&adapter->nodes);
}

// ---- Numbers

static bool names_a_run(const struct scope *scope, const char *text, struct place *place) {
    return expression_is_place(scope, text) &&
           expression_place(scope, text, place, &(epu_error){0}) && place->kind != PLACE_REGISTER &&
           (place->count != 1 || !strchr(text, '[') || strchr(text, '@'));
}

bool value_lanes(const struct scope *scope, const char *text, struct values *values,
                 struct format *format, epu_error *error) {
    struct place place;
    *values = (struct values){0};
    if (!expression_values(scope, text, values, error))
        return false;
    bool is_typed = !c_applies(scope, text) && expression_is_place(scope, text) &&
                    expression_place(scope, text, &place, &(epu_error){0});
    if (!format->letter && values->space == ISA_SPACE_CODE && !values->is_per_pe &&
        values->each[selection_pe(scope->pes, scope->core->n, 0)] >= ISA_CODE_BASE)
        format->letter = 'x';
    *format = format_for(*format, is_typed ? place.element : values->type);
    return true;
}

// In C, what a PE that is off holds is no part of the picture.
void value_summarise(const struct scope *scope, const struct values *values,
                     const struct format *format, struct isa_buffer *line) {
    bool skips_off = map_is_c(scope->core->code, scope->pc) && pe_is_any_on(scope);
    uint32_t count = values->is_per_pe ? selection_count(scope->pes) : 1, known = 0;
    int64_t least = 0, greatest = 0;
    enum value_state missing = VALUE_LOST;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t pe = selection_pe(scope->pes, scope->core->n, i);
        double each = format_magnitude(format, values->each[pe]);
        if (values->is_per_pe && skips_off && !pe_is_on(scope->core, pe))
            continue;
        if (values->states[pe]) {
            missing = values->states[pe];
            continue;
        }
        least = !known || each < format_magnitude(format, least) ? values->each[pe] : least;
        greatest =
            !known || each > format_magnitude(format, greatest) ? values->each[pe] : greatest;
        known++;
    }
    if (!known)
        isa_buffer_printf(line, "<%s>", value_state_text(missing));
    else
        isa_buffer_printf(line, "%s", format_value(format, least, false).text);
    if (least != greatest)
        isa_buffer_printf(line, " to %s", format_value(format, greatest, false).text);
}

static bool spell_number(const struct scope *scope, const char *text, struct format format,
                         struct isa_buffer *line, bool *is_per_pe, epu_error *error) {
    struct values values;
    struct place place;
    if (!value_lanes(scope, text, &values, &format, error))
        return false;
    *is_per_pe = values.is_per_pe;
    if (!values.is_per_pe || !expression_is_place(scope, text) ||
        !expression_place(scope, text, &place, error) || place.kind != PLACE_REGISTER ||
        !isa_is_predicate(place.slot)) {
        value_summarise(scope, &values, &format, line);
        return true;
    }
    uint32_t count = selection_count(scope->pes), set = 0;
    for (uint32_t i = 0; i < count; i++)
        set += values.each[selection_pe(scope->pes, scope->core->n, i)] != 0;
    isa_buffer_printf(line, "true in %u of %u PEs", set, count);
    return true;
}

void value_offer_pes(struct adapter *adapter, const char *text, struct format format,
                     json_t *variable) {
    member_set(variable, "variablesReference",
               nodes_add(adapter, (struct node){NODE_PES, .format = format}, text));
    member_set(variable, "indexedVariables", json_integer(adapter->debugger->scope.core->pes));
}

static json_t *new_child(uint64_t index, json_t *variables) {
    json_t *child =
        json_pack("{so si}", "name", json_format("[%" PRIu64 "]", index), "variablesReference", 0);
    json_array_append_new(variables, child);
    return child;
}

static json_t *name_of_place(const struct scope *scope, const struct place *place) {
    struct isa_buffer name = {0};
    place_print(scope, place, &name);
    return json_take_text(&name);
}

static bool list_pes(struct adapter *adapter, const struct node *node, struct page page,
                     json_t *variables) {
    struct scope scope = adapter->debugger->scope;
    struct format format = node->format;
    struct values values;
    struct place place;
    uint32_t n = scope.core->n;
    scope.pes = selection_of_all(n);
    if (!value_lanes(&scope, node->expression, &values, &format, adapter->error))
        return false;
    bool is_place = expression_is_place(&scope, node->expression) &&
                    expression_place(&scope, node->expression, &place, adapter->error);
    for (uint64_t pe = page.first; pe < page.end && pe < scope.core->pes; pe++) {
        json_t *child = new_child(pe, variables);
        member_set(child, "value", json_text(format_value(&format, values.each[pe], false).text));
        member_set(child, "type",
                   json_format("row %" PRIu64 ", column %" PRIu64 "%s", pe / n, pe % n,
                               pe_is_on(scope.core, (uint32_t)pe) ? "" : ", off"));
        place.pe = (int32_t)pe;
        if (is_place)
            member_set(child, "evaluateName", name_of_place(&scope, &place));
    }
    return true;
}

// ---- Runs of memory

epu_layout value_shape(const struct scope *scope, const struct place *place, uint32_t axis) {
    epu_layout shape = {place->element.type, place->element.fraction_bits, .rank = 0};
    for (; shape.rank < place->rank; shape.rank++)
        shape.shape[shape.rank] = place->axes[shape.rank].count;
    if (shape.rank)
        return shape;
    const epu_layout *whole = place->kind == PLACE_DDR
                                  ? &scope->core->device->bindings[place->slot].buffer->layout
                                  : NULL;
    for (; whole && whole->type == shape.type && axis < whole->rank; axis++) {
        shape.rank = whole->rank - axis;
        memcpy(shape.shape, whole->shape + axis, shape.rank * sizeof *shape.shape);
        if (epu_layout_elements(&shape) == place->count)
            return shape;
    }
    shape.rank = 1;
    shape.shape[0] = (uint32_t)place->count;
    return shape;
}

static void spell_run(const struct scope *scope, const struct place *place, struct format format,
                      uint32_t axis, struct isa_buffer *line) {
    epu_layout shape = value_shape(scope, place, axis);
    char type[128];
    format = format_for(format, place->element);
    isa_buffer_printf(line, "%s", epu_layout_text(&shape, type, sizeof type));
    if (place_is_grid(place)) {
        isa_buffer_printf(line, " in each PE");
        return;
    }
    isa_buffer_printf(line, " {");
    for (uint64_t i = 0; i < place->count && i < ELEMENTS_IN_A_LINE; i++) {
        struct place element = place_element(place, i, PLACE_ANY_PE);
        isa_buffer_printf(line, "%s%s", i ? ", " : "",
                          format_value(&format, place_read(scope->core, &element, 0), false).text);
    }
    isa_buffer_printf(line, "%s}", place->count > ELEMENTS_IN_A_LINE ? ", ..." : "");
}

static void describe_run(struct adapter *adapter, struct node node, json_t *variable) {
    const struct scope *scope = &adapter->debugger->scope;
    struct isa_buffer line = {0};
    spell_run(scope, &node.place, node.format, node.axis, &line);
    member_set(variable, "value", json_take_text(&line));
    member_set(variable, "variablesReference", nodes_add(adapter, node, ""));
    member_set(variable, "indexedVariables",
               json_integer(value_shape(scope, &node.place, node.axis).shape[0]));
    member_set(variable, "memoryReference", memory_reference(scope, &node.place));
}

// One of a node's children, which has `shape` less its first dimension.
static struct node row_of(const struct scope *scope, const struct node *node,
                          const epu_layout *shape, uint64_t index) {
    struct node row = *node;
    uint64_t count = node->place.count / shape->shape[0];
    row.place = place_element(&node->place, index * count, PLACE_ANY_PE);
    row.place.count = count;
    if (node->place.rank) {
        row.place.rank = node->place.rank - 1;
        memcpy(row.place.axes, node->place.axes + 1, row.place.rank * sizeof *row.place.axes);
    } else if (shape->rank > 1) {
        row.axis =
            scope->core->device->bindings[row.place.slot].buffer->layout.rank - shape->rank + 1;
    }
    return row;
}

static void list_elements(struct adapter *adapter, const struct node *node, struct page page,
                          json_t *variables) {
    const struct scope *scope = &adapter->debugger->scope;
    epu_layout shape = value_shape(scope, &node->place, node->axis);
    for (uint64_t i = page.first; i < page.end && i < shape.shape[0]; i++) {
        struct node row = row_of(scope, node, &shape, i);
        json_t *first = name_of_place(scope, &row.place);
        if (shape.rank == 1) {
            value_list(adapter, json_format("[%" PRIu64 "]", i), json_string_value(first),
                       node->format, variables);
        } else {
            json_t *child = new_child(i, variables);
            describe_run(adapter, row, child);
            if (!row.place.rank)
                member_set(child, "evaluateName",
                           json_format("%s@%" PRIu64, json_string_value(first), row.place.count));
        }
        json_decref(first);
    }
}

// ---- Arrays of registers

static uint32_t array_length(const struct scope *scope, const char *name) {
    for (uint32_t length = 0;; length++) {
        char element[NAME_BYTES];
        snprintf(element, sizeof element, "%s[%u]", name, length);
        if (names_find_register(scope, name) || !names_find_register(scope, element))
            return length;
    }
}

static void list_registers(struct adapter *adapter, const struct node *node, struct page page,
                           json_t *variables) {
    uint32_t length = array_length(&adapter->debugger->scope, node->expression);
    for (uint64_t i = page.first; i < page.end && i < length; i++) {
        char element[NAME_BYTES];
        snprintf(element, sizeof element, "%s[%" PRIu64 "]", node->expression, i);
        value_list(adapter, json_format("[%" PRIu64 "]", i), element, node->format, variables);
    }
}

// ---- Any expression

static bool is_c(const struct scope *scope, const char *text) {
    return c_applies(scope, text) && !slice_is_all_of(text);
}

// A format in the text wins over the one given.
static bool take_format(char **text, struct format *format, epu_error *error) {
    *text = text_trim(*text);
    return **text != '/' || format_parse(text, format, error);
}

static bool describe(struct adapter *adapter, const char *text, struct format format,
                     json_t *variable) {
    const struct scope *scope = &adapter->debugger->scope;
    struct node node = {NODE_ELEMENTS, .format = format};
    struct isa_buffer line = {0};
    uint32_t length;
    bool is_per_pe;
    if (is_c(scope, text))
        return c_value_describe(adapter, text, format, variable);
    if (names_a_run(scope, text, &node.place)) {
        describe_run(adapter, node, variable);
    } else if ((length = array_length(scope, text))) {
        node.kind = NODE_REGISTERS;
        member_set(variable, "value", json_format("%u registers", length));
        member_set(variable, "variablesReference", nodes_add(adapter, node, text));
        member_set(variable, "indexedVariables", json_integer(length));
    } else if (spell_number(scope, text, format, &line, &is_per_pe, adapter->error)) {
        member_set(variable, "value", json_take_text(&line));
        if (is_per_pe)
            value_offer_pes(adapter, text, format, variable);
    } else {
        return false;
    }
    return true;
}

bool value_describe(struct adapter *adapter, const char *text, struct format format,
                    json_t *variable) {
    char *copy = strdup(text), *rest = copy;
    member_set(variable, "variablesReference", json_integer(0));
    bool is_sound = (copy || adapter_fail(adapter, "out of memory")) &&
                    take_format(&rest, &format, adapter->error) &&
                    describe(adapter, rest, format, variable);
    free(copy);
    return is_sound;
}

void value_list(struct adapter *adapter, json_t *name, const char *text, struct format format,
                json_t *variables) {
    json_t *variable = json_pack("{so so}", "name", name, "evaluateName", json_text(text));
    if (!value_describe(adapter, text, format, variable))
        member_set(variable, "value", json_format("<%s>", adapter->error->message));
    json_array_append_new(variables, variable);
}

bool value_list_children(struct adapter *adapter, const struct node *node, struct page page,
                         json_t *variables) {
    if (node->kind == NODE_ELEMENTS)
        list_elements(adapter, node, page, variables);
    else if (node->kind == NODE_REGISTERS)
        list_registers(adapter, node, page, variables);
    else if (c_applies(&adapter->debugger->scope, node->expression))
        return c_value_list_children(adapter, node, page, variables);
    else
        return list_pes(adapter, node, page, variables);
    return true;
}

bool value_spell(const struct scope *scope, char *text, struct isa_buffer *line, epu_error *error) {
    struct format format = {0};
    struct place place;
    if (!take_format(&text, &format, error))
        return false;
    if (is_c(scope, text))
        return c_value_spell(scope, text, format, line, error);
    if (!names_a_run(scope, text, &place))
        return spell_number(scope, text, format, line, &(bool){false}, error);
    spell_run(scope, &place, format, 0, line);
    return true;
}
