// Macros and repeats. A body is a list of parsed statements, so an expansion copies no text: it
// opens a scope, binds the parameters to values from the caller's scope, and runs the list.
#include "asm/assemble/assembler.h"
#include "asm/common/index.h"

#include <inttypes.h>

struct argument {
    struct asm_value value;
    struct scoped_name word;
    bool given, is_word;
    struct asm_location location; // of the word, if it was written as such
};

// `name`, `name = default` or `name...`
static const struct asm_expression *parameter_name(const struct asm_expression *parameter) {
    bool wrapped =
        parameter->kind == ASM_EXPRESSION_ASSIGN || parameter->kind == ASM_EXPRESSION_SPREAD;
    return wrapped ? parameter->first : parameter;
}

static bool check_parameters(struct assembler *as, const struct asm_expression *parameters) {
    for (const struct asm_expression *parameter = parameters; parameter;
         parameter = parameter->next) {
        const struct asm_expression *name = parameter_name(parameter);
        if (name->kind != ASM_EXPRESSION_NAME || name->name->pasted || name->name->text[0] == '%')
            return asm_fail(as->session, parameter->location,
                            "a parameter is 'name', 'name = default' or 'name...'");
        if (parameter->kind == ASM_EXPRESSION_SPREAD && parameter->next)
            return asm_fail(as->session, parameter->location,
                            "only the last parameter can end in '...'");
        for (const struct asm_expression *other = parameters; other != parameter;
             other = other->next)
            if (parameter_name(other)->name == name->name)
                return asm_fail(as->session, name->location, "'%s' is already a parameter",
                                name->name->text);
    }
    return true;
}

static uint32_t index_parameter(struct assembler *as, const struct asm_expression *parameter) {
    const struct asm_expression *name = parameter_name(parameter);
    return as_index_declaration(as, (struct scoped_name){name->name, as->depth}, name->location,
                                ASM_NAME_PARAMETER);
}

static void index_macro(struct assembler *as, const struct asm_binding *macro) {
    const struct asm_statement *definition = macro->definition;
    as_index_body(as, macro->indexed, definition->block_end->location);
    for (const struct asm_expression *node = definition->operands->next; node; node = node->next)
        index_parameter(as, node);
}

void as_macro(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    struct scoped_name name;
    if (statement->broken || !as_name_of(as, statement->operands, &name))
        return;
    struct asm_location location = statement->operands->location;
    if (asm_intern_lower(as->session, name.name) == name.name && name.name->keyword &&
        !name.name->keyword->gives_way) {
        asm_error(as->session, location, "'%s' is %s, so it cannot name a macro", name.name->text,
                  name.name->keyword->form ? "an instruction" : "a directive");
        return;
    }
    struct asm_binding *macro = as_bind(as, name, BINDING_MACRO, ASM_FAILED, location);
    if (macro && check_parameters(as, statement->operands->next))
        macro->definition = statement;
    if (macro && macro->definition && as->session->indexer)
        index_macro(as, macro);
    as->macros_defined++;
}

static bool has_no_value(struct assembler *as, struct scoped_name word) {
    const struct asm_binding *binding = as_find(as, word);
    return binding ? binding->kind == BINDING_STRUCT || binding->kind == BINDING_FREED
                   : word.name->reg < 0 && word.name->text[0] != '%';
}

static struct argument argument_from(struct assembler *as, struct asm_value value) {
    struct scoped_name word = {value.word, value.word_depth};
    return (struct argument){value, word, true, word.name && has_no_value(as, word), ASM_NOWHERE};
}

// A plain name is also remembered as a word, for use as a label, a type or a name to declare.
static struct argument evaluate_argument(struct assembler *as, const struct asm_expression *node) {
    struct scoped_name word;
    if (node->kind != ASM_EXPRESSION_NAME)
        return argument_from(as, value_of(as, node));
    if (!as_resolve(as, node->name, node->location, &word))
        return argument_from(as, ASM_FAILED);
    if (has_no_value(as, word))
        return (struct argument){
            .word = word, .given = true, .is_word = true, .location = node->location};
    return (struct argument){value_of(as, node), word, true, false, node->location};
}

static struct asm_value item_from(struct assembler *as, struct argument argument) {
    if (argument.is_word)
        argument.value = asm_term_value((struct asm_term){as_refer(as, argument.word), 0});
    argument.value.word = argument.word.name;
    argument.value.word_depth = argument.word.depth;
    return argument.value;
}

struct call {
    const struct asm_statement *statement;
    const struct asm_binding *macro;
    const struct asm_expression *parameters;
    size_t fixed, next; // parameters before any that takes the rest; the next to fill
    bool variadic;
    struct argument *arguments;
    ISA_VECTOR(struct asm_value) rest;
};

static bool reject(struct assembler *as, const struct call *call) {
    asm_note(as->session, call->macro->site.location, "the macro is defined here");
    return false;
}

static bool give_by_name(struct assembler *as, struct call *call,
                         const struct asm_expression *node) {
    const struct asm_expression *parameter = call->parameters;
    size_t index = 0;
    for (; index < call->fixed && parameter_name(parameter)->name != node->first->name; index++)
        parameter = parameter->next;
    if (index == call->fixed || call->arguments[index].given) {
        asm_error(as->session, node->first->location,
                  index == call->fixed ? "'%s' has no parameter '%s'" : "'%s' is given '%s' twice",
                  call->macro->name->text, node->first->name->text);
        return reject(as, call);
    }
    if (as->session->indexer)
        asm_index_use(as->session, (struct asm_use){node->first->name, node->first->location,
                                                    .definition = index_parameter(as, parameter)});
    call->arguments[index] = evaluate_argument(as, node->second);
    return true;
}

static bool give(struct assembler *as, struct call *call, struct argument argument,
                 struct asm_location location) {
    while (call->next < call->fixed && call->arguments[call->next].given)
        call->next++;
    if (call->next < call->fixed) {
        call->arguments[call->next++] = argument;
        return true;
    }
    if (!call->variadic) {
        asm_error(as->session, location, "too many arguments: '%s' takes %zu",
                  call->macro->name->text, call->fixed);
        return reject(as, call);
    }
    if (call->rest.count == ASM_MAX_LIST_ITEMS)
        asm_fatal(as->session, location, "more than the limit of %d arguments", ASM_MAX_LIST_ITEMS);
    isa_push(as->pool, &call->rest, item_from(as, argument));
    return true;
}

static bool give_operand(struct assembler *as, struct call *call,
                         const struct asm_expression *node) {
    if (node->kind == ASM_EXPRESSION_ASSIGN)
        return give_by_name(as, call, node);
    if (node->kind != ASM_EXPRESSION_SPREAD)
        return give(as, call, evaluate_argument(as, node), node->location);
    struct asm_value list = spread_of(as, node);
    bool ok = list.kind != ASM_VALUE_ERROR;
    for (size_t i = 0; ok && i < asm_length(&list); i++)
        ok = give(as, call, argument_from(as, list.items[i]), node->location);
    return ok;
}

static bool gather_arguments(struct assembler *as, struct call *call) {
    for (const struct asm_expression *node = call->parameters; node; node = node->next) {
        call->variadic = node->kind == ASM_EXPRESSION_SPREAD;
        call->fixed += !call->variadic;
    }
    call->arguments = as->evaluator.allocate(&as->evaluator, call->fixed * sizeof(struct argument));
    for (size_t i = 0; i < call->fixed; i++)
        call->arguments[i].given = false;
    for (const struct asm_expression *node = call->statement->operands; node; node = node->next)
        if (!give_operand(as, call, node))
            return false;
    const struct asm_expression *parameter = call->parameters;
    for (size_t i = 0; i < call->fixed; i++, parameter = parameter->next)
        if (!call->arguments[i].given && parameter->kind != ASM_EXPRESSION_ASSIGN) {
            asm_error(as->session, call->statement->location, "'%s' needs an argument for '%s'",
                      call->macro->name->text, parameter->name->text);
            return reject(as, call);
        }
    return true;
}

static void bind_parameter(struct assembler *as, const struct asm_expression *name,
                           struct argument argument) {
    struct asm_location declared = name->name->declared;
    struct asm_binding *binding = as_bind(as, (struct scoped_name){name->name, as->depth},
                                          argument.is_word ? BINDING_WORD : BINDING_PARAMETER,
                                          argument.value, name->location);
    name->name->declared = declared;
    binding->word = argument.word;
    binding->word_location = argument.location;
    as_record_alias(as, binding);
}

static struct asm_value rest_of(struct assembler *as, const struct call *call) {
    struct asm_value *items =
        as->evaluator.allocate(&as->evaluator, call->rest.count * sizeof *items);
    for (size_t i = 0; i < call->rest.count; i++)
        items[i] = call->rest.items[i];
    return asm_list(items, call->rest.count);
}

// A default is evaluated in the expansion, so it may use the parameters before it.
static void bind_parameters(struct assembler *as, struct call *call) {
    const struct asm_expression *parameter = call->parameters;
    for (size_t i = 0; i < call->fixed; i++, parameter = parameter->next) {
        struct argument argument = call->arguments[i];
        if (!argument.given) {
            argument = evaluate_argument(as, parameter->second);
            if (argument.word.depth == as->depth)
                argument.word = argument.is_word
                                    ? (struct scoped_name){argument.word.name, as->depth - 1}
                                    : (struct scoped_name){0};
        }
        bind_parameter(as, parameter_name(parameter), argument);
    }
    if (call->variadic)
        bind_parameter(as, parameter->first, (struct argument){.value = rest_of(as, call)});
}

static void begin_expansion(struct assembler *as, const struct call *call) {
    struct asm_session *session = as->session;
    struct asm_location location = call->statement->location;
    int32_t parent = current_scope(as)->expansion;
    if (as->object->expansions.count == ASM_MAX_EXPANSIONS)
        asm_fatal(session, location, "more than the limit of %d macro expansions",
                  ASM_MAX_EXPANSIONS);
    struct isa_object_line line = as_line_of(as, location);
    as_open_scope(as, SCOPE_MACRO, location);
    current_scope(as)->author = call->macro->author == BY_PROGRAM ? BY_PROGRAM : BY_LIBRARY_BODY;
    current_scope(as)->lexical = call->macro->depth;
    current_scope(as)->expansion = (int32_t)as->object->expansions.count;
    isa_push(as->pool, &as->object->expansions,
             {call->macro->name->text, line, code_offset(as), code_offset(as), parent});
    isa_push(as->pool, &session->frames, {call->macro->name, location, session->frame});
    session->frame = (uint32_t)session->frames.count - 1;
}

// Forgets the records that nothing will look at.
static void end_expansion(struct assembler *as, size_t sites_before) {
    struct asm_session *session = as->session;
    size_t index = (size_t)current_scope(as)->expansion;
    uint32_t frame = session->frame;
    as_close_scope(as);
    as->exiting = false;
    if (as->origin_expansion == (int32_t)index) // a `.loc` outlasts the macro that gave it
        as->origin_expansion = current_scope(as)->expansion;
    struct isa_object_expansion *expansion = &as->object->expansions.items[index];
    expansion->end = code_offset(as);
    if (expansion->start == expansion->end)
        as->object->expansions.count = index;
    session->frame = session->frames.items[frame].parent;
    if (session->sites.count == sites_before)
        session->frames.count = frame;
}

void as_expand(struct assembler *as, const struct asm_statement *statement,
               const struct asm_binding *macro) {
    const struct asm_statement *definition = macro->definition;
    if (!definition || statement->broken)
        return;
    if (statement->guard) {
        asm_error(as->session, statement->guard->location,
                  "a macro cannot have a guard; pass the predicate as an argument");
        return;
    }
    struct call call = {statement, macro, .parameters = definition->operands->next};
    struct isa_arena lists = as->lists;
    if (gather_arguments(as, &call)) {
        size_t sites_before = as->session->sites.count;
        begin_expansion(as, &call);
        uint16_t depth = as->depth;
        bind_parameters(as, &call);
        as_run_body(as, definition->next, definition->block_end);
        as_close_scopes_to(as, depth);
        end_expansion(as, sites_before);
    }
    isa_clear(as->pool, &call.rest);
    isa_arena_rewind(as->pool, &as->lists, lists);
}

void as_exitm(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    as->exiting = current_scope(as)->expansion != ISA_NO_INDEX;
    if (!as->exiting)
        asm_error(as->session, statement->location, ".exitm belongs inside a macro");
}

// ---- Repeats

// False when there should be no more turns. A faulty turn would only repeat its errors.
static bool run_turn(struct assembler *as, const struct asm_statement *statement,
                     const struct asm_expression *name, struct argument argument) {
    unsigned faults = as->session->faults;
    as_spend(as, 1, statement->location);
    as_open_scope(as, SCOPE_REPEAT, statement->location);
    uint16_t depth = as->depth;
    if (name)
        bind_parameter(as, name, argument);
    as_run_body(as, statement->next, statement->block_end);
    as_close_scopes_to(as, depth);
    as_close_scope(as);
    return !as->exiting && as->session->faults == faults;
}

static bool is_plain_name(struct assembler *as, const struct asm_expression *node) {
    return (node->kind == ASM_EXPRESSION_NAME && !node->name->pasted) ||
           asm_fail(as->session, node->location, "expected a name");
}

void as_rept(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    const struct asm_expression *node = statement->operands;
    uint64_t outer = as->repeats;
    int64_t count;
    if (statement->broken || (node->next && !is_plain_name(as, node->next)) ||
        !asm_bounded_of(&as->evaluator, node, "the count", INT64_MIN, INT64_MAX, &count))
        return;
    if (count < 0) {
        asm_error(as->session, node->location, "the count cannot be negative, as %" PRId64 " is",
                  count);
        return;
    }
    if ((uint64_t)count > ASM_MAX_REPEATS / outer)
        asm_fatal(as->session, node->location,
                  "%" PRId64 " repeats%s are more than the limit of %d", count,
                  outer > 1 ? ", times those of the enclosing .rept," : "", ASM_MAX_REPEATS);
    as->repeats *= (uint64_t)count;
    for (int64_t turn = 0; turn < count; turn++)
        if (!run_turn(as, statement, node->next, (struct argument){.value = asm_number(turn)}))
            break;
    as->repeats = outer;
}

static bool run_items(struct assembler *as, const struct asm_statement *statement,
                      struct argument argument) {
    if (argument.is_word || argument.value.kind != ASM_VALUE_LIST)
        return (argument.is_word || argument.value.kind != ASM_VALUE_ERROR) &&
               run_turn(as, statement, statement->operands, argument);
    for (size_t i = 0; i < asm_length(&argument.value); i++)
        if (!run_items(as, statement, argument_from(as, argument.value.items[i])))
            return false;
    return true;
}

void as_irp(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    if (statement->broken || !is_plain_name(as, statement->operands))
        return;
    for (const struct asm_expression *node = statement->operands->next; node; node = node->next)
        if (!run_items(
                as, statement,
                evaluate_argument(as, node->kind == ASM_EXPRESSION_SPREAD ? node->first : node)))
            break;
}
