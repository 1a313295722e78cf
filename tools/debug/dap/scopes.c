// A frame's scopes and their variables, and the requests that name one of those.
#include "tools/debug/core/c/variables.h"
#include "tools/debug/core/run/change.h"
#include "tools/debug/core/run/stop.h"
#include "tools/debug/dap/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CHILDREN = 10000 }; // in one answer

// ---- The names in each scope

static void add_name(json_t *names, const char *name) {
    json_array_append_new(names, json_text(name));
}

// Those of the frame's own macro come first.
static void name_registers(const struct scope *scope, json_t *names) {
    const struct isa_program *program = scope->core->code->program;
    size_t own = 0;
    for (size_t i = 0; i < program->register_name_count; i++) {
        const struct isa_register_name *named = &program->register_names[i];
        if (names_can_see(scope, named) && names_find_register(scope, named->name) == named &&
            !names_is_nameless(scope, named->name))
            json_array_insert_new(
                names, named->expansion == scope->expansion ? own++ : json_array_size(names),
                json_text(named->name));
    }
}

static void name_c_variables(const struct scope *scope, bool wants_globals, json_t *names) {
    struct isa_buffer variables = {0};
    c_list_variables(scope, &variables);
    for (int parameters = 1; parameters >= 0; parameters--)
        EACH_ITEM (const struct isa_variable *, each, &variables)
            if (((*each)->scope == ISA_NO_INDEX) == wants_globals &&
                (*each)->is_parameter == parameters)
                add_name(names, (*each)->name);
    isa_buffer_free(&variables);
}

static void name_tensors(const struct isa_kernel *kernel, json_t *names) {
    for (size_t i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].kind <= ISA_ARGUMENT_INOUT)
            add_name(names, kernel->arguments[i].name);
}

static void name_buffers(const struct scope *scope, json_t *names) {
    const struct isa_program *program = scope->core->code->program;
    for (size_t i = 0; i < program->symbol_count; i++) {
        const struct isa_symbol *symbol = &program->symbols[i];
        if ((symbol->space == ISA_SPACE_OCM || symbol->space == ISA_SPACE_LRM) && symbol->size &&
            names_find_symbol(scope, symbol->name) == symbol)
            add_name(names, symbol->name);
    }
}

// With a `$`, a register's number cannot be taken for one of the program's names.
static void name_machine(json_t *names) {
    char name[ISA_REGISTER_NAME_BYTES];
    add_name(names, "$pc");
    add_name(names, "$cycle");
    for (unsigned code = 0; code < ISA_P0 + ISA_PREDICATES; code++)
        if (isa_register_class(code) & (ISA_CLASS_SCALAR | ISA_CLASS_VECTOR | ISA_CLASS_PREDICATE))
            json_array_append_new(names, json_format("$%s", isa_register_name(code, name)));
}

static json_t *names_in(const struct debugger *debugger, enum node_kind kind) {
    json_t *names = json_array();
    if (kind == NODE_NAMED_REGISTERS)
        name_registers(&debugger->scope, names);
    else if (kind == NODE_LOCALS || kind == NODE_GLOBALS)
        name_c_variables(&debugger->scope, kind == NODE_GLOBALS, names);
    else if (kind == NODE_TENSORS)
        name_tensors(debugger->kernel->declared, names);
    else if (kind == NODE_BUFFERS)
        name_buffers(&debugger->scope, names);
    else
        name_machine(names);
    return names;
}

// ---- Scopes

static bool is_in_c(const struct adapter *adapter) {
    return c_scope_of(&adapter->debugger->scope) != ISA_NO_INDEX;
}

// Only the first is listed when it is empty.
static void add_scope(struct adapter *adapter, enum node_kind kind, json_t *scopes) {
    static const char *const titles[] = {[NODE_NAMED_REGISTERS] = "Named registers",
                                         [NODE_LOCALS] = "Locals",
                                         [NODE_GLOBALS] = "Globals",
                                         [NODE_TENSORS] = "Tensors",
                                         [NODE_BUFFERS] = "Buffers",
                                         [NODE_MACHINE] = "Machine"};
    json_t *names = names_in(adapter->debugger, kind);
    bool is_first = !json_array_size(scopes);
    if (is_first || json_array_size(names))
        json_array_append_new(scopes, json_pack("{ss so sb ss*}", "name", titles[kind],
                                                "variablesReference",
                                                nodes_add(adapter, (struct node){.kind = kind}, ""),
                                                "expensive", false, "presentationHint",
                                                is_first               ? "locals"
                                                : kind == NODE_MACHINE ? "registers"
                                                                       : NULL));
    json_decref(names);
}

bool request_scopes(struct adapter *adapter, const json_t *arguments, json_t *body) {
    (void)arguments;
    json_t *scopes = json_array();
    add_scope(adapter, is_in_c(adapter) ? NODE_LOCALS : NODE_NAMED_REGISTERS, scopes);
    add_scope(adapter, is_in_c(adapter) ? NODE_GLOBALS : NODE_BUFFERS, scopes);
    add_scope(adapter, NODE_TENSORS, scopes);
    add_scope(adapter, NODE_MACHINE, scopes);
    member_set(body, "scopes", scopes);
    return true;
}

static void list_scope(struct adapter *adapter, const struct node *node, json_t *variables) {
    const struct debugger *debugger = adapter->debugger;
    json_t *names = names_in(debugger, node->kind);
    if (node->kind == NODE_MACHINE) {
        struct isa_buffer state = {0};
        stop_describe_core(debugger, debugger->scope.core, &state);
        json_array_append_new(variables,
                              json_pack("{ss so si}", "name", "state", "value",
                                        json_take_text(&state), "variablesReference", 0));
    }
    for (size_t i = 0; i < json_array_size(names); i++) {
        json_t *name = json_array_get(names, i);
        value_list(adapter, json_incref(name), json_string_value(name), node->format, variables);
    }
    json_decref(names);
}

// ---- Variables

struct format value_format_asked(const json_t *arguments, struct format otherwise) {
    bool is_hex = member_is_true(json_object_get(arguments, "format"), "hex");
    return is_hex ? (struct format){.letter = 'x'} : otherwise;
}

static bool list_children(struct adapter *adapter, const json_t *arguments, struct page page,
                          json_t *variables) {
    struct node node;
    if (!nodes_find(adapter, member_integer(arguments, "variablesReference", 0), &node))
        return false;
    node.format = value_format_asked(arguments, node.format);
    if (node.kind > NODE_MACHINE)
        return value_list_children(adapter, &node, page, variables);
    list_scope(adapter, &node, variables);
    return true;
}

static bool is_indexed(const char *name) {
    return *name == '[';
}

bool request_variables(struct adapter *adapter, const json_t *arguments, json_t *body) {
    const char *filter = member_text(arguments, "filter");
    uint64_t first = member_count(arguments, "start", UINT32_MAX);
    uint64_t count = member_count(arguments, "count", MOST_CHILDREN);
    struct page page = {first, first + (count ? count : MOST_CHILDREN)};
    bool wants_named = strcmp(filter, "named") == 0;
    json_t *variables = json_array();
    member_set(body, "variables", variables);
    if (!list_children(adapter, arguments, wants_named ? (struct page){0} : page, variables))
        return false;
    // A node's children are all of one sort.
    if (*filter && !wants_named && !is_indexed(member_text(json_array_get(variables, 0), "name")))
        json_array_clear(variables);
    return true;
}

// The expression for the child that a request names, which the caller frees. Selects its frame.
static json_t *find_child(struct adapter *adapter, const json_t *arguments) {
    const char *name = member_text(arguments, "name");
    uint64_t index = is_indexed(name) ? (uint32_t)strtoul(name + 1, NULL, 10) : 0;
    json_t *variables = json_array(), *found = NULL;
    if (list_children(adapter, arguments, (struct page){index, index + 1}, variables))
        isa_error_set(adapter->error, "`%s` is not a register or memory", name);
    for (size_t i = 0; i < json_array_size(variables) && !found; i++)
        if (strcmp(member_text(json_array_get(variables, i), "name"), name) == 0)
            found = json_incref(json_object_get(json_array_get(variables, i), "evaluateName"));
    json_decref(variables);
    return found;
}

void value_invalidate(struct adapter *adapter) {
    if (adapter->takes_invalidation)
        link_send_event(adapter->link, "invalidated", json_pack("{s[s]}", "areas", "variables"));
}

static bool assign(struct adapter *adapter, const char *target, const json_t *arguments,
                   json_t *body) {
    if (!change_place(adapter->debugger, target, member_text(arguments, "value")))
        return false;
    adapter->sequel = value_invalidate;
    return value_describe(adapter, target, value_format_asked(arguments, (struct format){0}), body);
}

bool request_set_variable(struct adapter *adapter, const json_t *arguments, json_t *body) {
    json_t *target = find_child(adapter, arguments);
    bool is_sound = target && assign(adapter, json_string_value(target), arguments, body);
    json_decref(target);
    return is_sound;
}

bool request_set_expression(struct adapter *adapter, const json_t *arguments, json_t *body) {
    return assign(adapter, member_text(arguments, "expression"), arguments, body);
}

bool request_data_breakpoint_info(struct adapter *adapter, const json_t *arguments, json_t *body) {
    json_t *target = member_integer(arguments, "variablesReference", 0)
                         ? find_child(adapter, arguments)
                         : json_text(member_text(arguments, "name"));
    const char *text = json_string_value(target);
    struct place place;
    if (text &&
        expression_writable_place(&adapter->debugger->scope, text, &place, adapter->error)) {
        member_set(body, "dataId",
                   json_format("%" PRId64 ":%s", stack_selected_frame(adapter), text));
        member_set(body, "description", json_text(text));
        member_set(body, "accessTypes",
                   json_pack(place.kind == PLACE_VARIABLE ? "[s]" : "[sss]", "write", "read",
                             "readWrite"));
    } else {
        member_set(body, "dataId", json_null());
        member_set(body, "description", json_text(adapter->error->message));
    }
    json_decref(target);
    return true;
}

// ---- What is worth drawing

static bool differs_between_pes(const struct scope *scope, const struct values *values) {
    uint32_t first = selection_pe(scope->pes, scope->core->n, 0);
    for (uint32_t i = 1; i < selection_count(scope->pes); i++)
        if (values->each[selection_pe(scope->pes, scope->core->n, i)] != values->each[first])
            return true;
    return false;
}

// Any variable of C could have a value in each PE, so those that really do come first.
static json_t *list_grids(struct adapter *adapter) {
    const struct scope *scope = &adapter->debugger->scope;
    json_t *names =
        names_in(adapter->debugger, is_in_c(adapter) ? NODE_LOCALS : NODE_NAMED_REGISTERS);
    json_t *grids = json_array();
    for (size_t i = 0, leading = 0; i < json_array_size(names); i++) {
        json_t *name = json_array_get(names, i);
        struct values values = {0};
        if (!expression_values(scope, json_string_value(name), &values, adapter->error) ||
            !values.is_per_pe)
            continue;
        bool leads = !is_in_c(adapter) || differs_between_pes(scope, &values);
        json_array_insert(grids, leads ? leading++ : json_array_size(grids), name);
    }
    json_decref(names);
    return grids;
}

static void add_pictures(struct adapter *adapter, enum node_kind kind, json_t *pictures) {
    json_t *names = names_in(adapter->debugger, kind);
    for (size_t i = 0; i < json_array_size(names); i++) {
        json_t *name = json_array_get(names, i);
        struct place place;
        if (expression_place(&adapter->debugger->scope, json_string_value(name), &place,
                             adapter->error) &&
            place.count > 1 && (place.kind == PLACE_OCM || place.kind == PLACE_DDR))
            json_array_append(pictures, name);
    }
    json_decref(names);
}

bool request_views(struct adapter *adapter, const json_t *arguments, json_t *body) {
    (void)arguments;
    json_t *pictures = json_array();
    add_pictures(adapter, NODE_TENSORS, pictures);
    add_pictures(adapter, is_in_c(adapter) ? NODE_GLOBALS : NODE_BUFFERS, pictures);
    member_set(body, "grids", list_grids(adapter));
    member_set(body, "pictures", pictures);
    return true;
}
