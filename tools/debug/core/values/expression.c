#include "tools/debug/core/values/expression.h"

#include "asm/asm.h"
#include "tools/debug/core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NESTING = 16, STAND_IN_VALUE = 3 };

struct evaluation {
    const struct scope *scope;
    const struct change *change;
    uint32_t pe;
    bool is_dry;      // every register and memory holds STAND_IN_VALUE
    bool wants_place; // so the outermost name may be a run of elements
    unsigned nesting;

    bool used_pe;
    int32_t witness; // the PE that satisfied an any()
    enum isa_space space;
    struct place last_place;
    unsigned runs; // how many places of several elements were met
};

// ---- Names

static bool find_variable(struct evaluation *evaluation, const char *name, int64_t *value) {
    const struct scope *scope = evaluation->scope;
    const struct emu_core *core = scope->core;
    if (strcmp(name, "$pc") == 0 || strcmp(name, ".") == 0) {
        *value = emu_code_address(scope->pc);
        evaluation->space = ISA_SPACE_CODE;
    } else if (strcmp(name, "$cycle") == 0) {
        *value = (int64_t)core->state.timing.cycle;
    } else if (strcmp(name, "$steps") == 0) {
        *value = (int64_t)core->state.steps;
    } else if (strcmp(name, "$on") == 0) {
        *value = pe_is_on(core, evaluation->pe);
        evaluation->used_pe = true;
    } else if (strcmp(name, "$old") == 0 && evaluation->change) {
        *value = evaluation->change->old;
    } else if (strcmp(name, "$new") == 0 && evaluation->change) {
        *value = evaluation->change->new;
    } else {
        return false;
    }
    return true;
}

static bool fail_for_run(const char *name, struct isa_error *error) {
    return isa_fail(error, "`%s` has several elements here; an index is missing", name);
}

static bool read_place(void *context, const char *name, const int64_t *indices, size_t count,
                       int64_t *value, struct isa_error *error) {
    static const int64_t zeros[EPU_MAX_RANK + 1];
    struct evaluation *evaluation = context;
    struct place *place = &evaluation->last_place;
    if (evaluation->is_dry && count <= ISA_COUNT(zeros))
        indices = zeros;
    if (!place_find(evaluation->scope, name, indices, count, place, error))
        return false;
    if (place->count != 1 && (!evaluation->wants_place || evaluation->runs++))
        return fail_for_run(name, error);
    evaluation->used_pe |= place_is_grid(place);
    *value = evaluation->is_dry || place->count != 1
                 ? STAND_IN_VALUE
                 : place_read(evaluation->scope->core, place, evaluation->pe);
    return true;
}

// As in the source, a buffer's name is its address and a tensor's is its number.
static bool read_name(void *context, const char *name, int64_t *value, struct isa_error *error) {
    struct evaluation *evaluation = context;
    const struct scope *scope = evaluation->scope;
    if (find_variable(evaluation, name, value))
        return true;
    if (names_find_register(scope, name))
        return read_place(context, name, NULL, 0, value, error);
    const struct isa_argument *argument = names_find_argument(scope, name);
    if (argument && argument->kind <= ISA_ARGUMENT_INOUT) {
        *value = argument->slot;
        return true;
    }
    const struct isa_symbol *symbol = names_find_symbol(scope, name);
    if (!symbol)
        return read_place(context, name, NULL, 0, value, error);
    if (symbol->space == ISA_SPACE_CONSTANT) {
        *value = (int32_t)symbol->address;
    } else {
        *value = symbol->address;
        evaluation->space = symbol->space;
    }
    return true;
}

static bool read_size(void *context, const char *name, int64_t *value, struct isa_error *error) {
    const struct evaluation *evaluation = context;
    const struct isa_symbol *symbol = names_find_symbol(evaluation->scope, name);
    struct place place = {.count = 1};
    if (symbol && !names_find_argument(evaluation->scope, name))
        *value = symbol->size;
    else if (place_parse_type(name, &place.element) ||
             place_find(evaluation->scope, name, NULL, 0, &place, error))
        *value = (int64_t)(place.count * place_element_bytes(&place));
    else
        return false;
    return true;
}

static bool evaluate_in(struct evaluation *evaluation, uint32_t pe, const char *text,
                        int64_t *value, struct isa_error *error) {
    const struct asm_names names = {read_name, read_place, read_size, evaluation};
    evaluation->pe = pe;
    evaluation->used_pe = false;
    if (asm_evaluate(text, &names, value, error))
        return true;
    if (evaluation->used_pe && pe > 0) {
        struct isa_error cause = *error;
        isa_error_set(error, "in PE %u: %s", pe, cause.message);
    }
    return false;
}

// ---- Reductions, which are replaced by their values before the evaluator sees the text

enum reduction { ANY, ALL, NONE, COUNT, SUM, NO_REDUCTION };

static enum reduction reduction_named(const char *text, size_t length) {
    static const char *const names[] = {"any", "all", "none", "count", "sum"};
    enum reduction reduction = ANY;
    while (reduction < NO_REDUCTION &&
           (strlen(names[reduction]) != length || strncmp(text, names[reduction], length) != 0))
        reduction++;
    return reduction;
}

static bool replace_reductions(struct evaluation *evaluation, const char *text, size_t length,
                               struct isa_buffer *plain, struct isa_error *error);

static bool reduce_plain(struct evaluation *evaluation, enum reduction reduction,
                         struct selection pes, const char *text, int64_t *result,
                         struct isa_error *error) {
    int64_t value = 0;
    *result = reduction == ALL || reduction == NONE;
    for (uint32_t i = 0; i < selection_count(pes); i++) {
        uint32_t pe = selection_pe(pes, evaluation->scope->core->n, i);
        if ((i == 0 || evaluation->used_pe) && !evaluate_in(evaluation, pe, text, &value, error))
            return false;
        if (reduction >= COUNT) {
            if (__builtin_add_overflow(*result, reduction == SUM ? value : value != 0, result))
                return isa_fail(error, "the sum does not fit in 64 bits");
        } else if ((value != 0) != (reduction == ALL)) {
            *result = !*result;
            if (reduction == ANY && evaluation->used_pe)
                evaluation->witness = (int32_t)pe;
            break;
        } else if (!evaluation->used_pe) {
            break;
        }
    }
    return true;
}

static bool reduce(struct evaluation *evaluation, enum reduction reduction, struct selection pes,
                   const char *text, size_t length, int64_t *result, struct isa_error *error) {
    if (evaluation->nesting == MAX_NESTING)
        return isa_fail(error, "reductions nest more than %d deep", MAX_NESTING);
    struct isa_buffer plain = {0};
    evaluation->nesting++;
    bool reduced = replace_reductions(evaluation, text, length, &plain, error) &&
                   reduce_plain(evaluation, reduction, pes, plain.data, result, error);
    evaluation->nesting--;
    isa_buffer_free(&plain);
    return reduced;
}

// The length of the operand that follows a reduction's name, or 0 if the name is not used as one.
// Without parentheses, `any x < 0` takes all the rest.
static size_t operand_length(enum reduction reduction, const char *rest, size_t length,
                             bool is_first) {
    size_t spaces = strspn(rest, " \t");
    const char *operand = rest + spaces;
    if (spaces >= length)
        return 0;
    bool starts_a_value = text_name_length(operand) > (*operand == '%') || *operand == '(' ||
                          (*operand == '!' && operand[1] != '=');
    if (is_first && reduction <= NONE && spaces && starts_a_value)
        return length;
    return *operand == '(' ? spaces + text_piece_length(operand) : 0;
}

static bool replace_reductions(struct evaluation *evaluation, const char *text, size_t length,
                               struct isa_buffer *plain, struct isa_error *error) {
    isa_buffer_append(plain, "", 0);
    for (size_t at = 0; at < length;) {
        size_t name = text_name_length(text + at);
        enum reduction reduction = reduction_named(text + at, name);
        size_t operand = reduction == NO_REDUCTION
                             ? 0
                             : operand_length(reduction, text + at + name, length - at - name, !at);
        int64_t value;
        if (!operand)
            isa_buffer_append(plain, text + at, name ? name : 1);
        else if (reduce(evaluation, reduction, selection_of_all(evaluation->scope->core->n),
                        text + at + name, operand, &value, error))
            isa_buffer_printf(plain, "(%" PRId64 ")", value);
        else
            return false;
        at += name ? name + operand : 1;
    }
    return !plain->failed || isa_fail(error, "out of memory");
}

// ---- Whole expressions

static struct evaluation begin(const struct scope *scope, const struct change *change) {
    return (struct evaluation){
        .scope = scope, .change = change, .witness = PLACE_ANY_PE, .space = ISA_SPACE_CONSTANT};
}

static bool make_plain(struct evaluation *evaluation, const char *text, struct isa_buffer *plain,
                       struct isa_error *error) {
    if (!*text)
        return isa_fail(error, "an expression is missing");
    return replace_reductions(evaluation, text, strlen(text), plain, error);
}

bool expression_values(const struct scope *scope, const char *text, struct values *values,
                       struct isa_error *error) {
    struct evaluation evaluation = begin(scope, NULL);
    struct isa_buffer plain = {0};
    bool is_sound = make_plain(&evaluation, text, &plain, error);
    int64_t value = 0;
    for (uint32_t i = 0; is_sound && i < selection_count(scope->pes); i++) {
        uint32_t pe = selection_pe(scope->pes, scope->core->n, i);
        if (i == 0 || evaluation.used_pe)
            is_sound = evaluate_in(&evaluation, pe, plain.data, &value, error);
        values->each[pe] = value;
    }
    values->is_per_pe = evaluation.used_pe;
    values->space = evaluation.space;
    isa_buffer_free(&plain);
    return is_sound;
}

bool expression_scalar(const struct scope *scope, const char *text, int64_t *value,
                       struct isa_error *error) {
    struct values values = {0};
    if (!expression_values(scope, text, &values, error))
        return false;
    *value = values.each[selection_pe(scope->pes, scope->core->n, 0)];
    for (uint32_t i = 1; i < selection_count(scope->pes); i++)
        if (values.each[selection_pe(scope->pes, scope->core->n, i)] != *value)
            return isa_fail(error, "`%s` differs from PE to PE; select one with `pe`", text);
    return true;
}

// The length of the NAME or NAME[...] that the text starts with.
static size_t reference_length(const char *text) {
    size_t name = text_name_length(text), spaces = strspn(text + name, " \t");
    if (!name || (*text >= '0' && *text <= '9'))
        return 0;
    return name + spaces +
           (text[name + spaces] == '[' ? text_piece_length(text + name + spaces) : 0);
}

// The indices, if any, are evaluated in the given PE.
static bool find_place_in(struct evaluation *evaluation, uint32_t pe, char *text,
                          struct isa_error *error) {
    if (!strchr(text, '['))
        return place_find(evaluation->scope, text_trim(text), NULL, 0, &evaluation->last_place,
                          error);
    int64_t value;
    evaluation->wants_place = true;
    evaluation->runs = 0;
    return evaluate_in(evaluation, pe, text, &value, error) &&
           (!evaluation->runs || evaluation->last_place.count != 1 || fail_for_run(text, error));
}

// `is_common` says whether all the selected PEs mean the same place.
static bool find_place(const struct scope *scope, const char *text, struct place *place,
                       bool *is_common, struct isa_error *error) {
    struct evaluation evaluation = begin(scope, NULL);
    struct isa_buffer plain = {0};
    bool found = replace_reductions(&evaluation, text, reference_length(text), &plain, error);
    *is_common = true;
    for (uint32_t i = 0; found && i < selection_count(scope->pes) && (!i || evaluation.used_pe);
         i++) {
        found = find_place_in(&evaluation, selection_pe(scope->pes, scope->core->n, i), plain.data,
                              error);
        const struct place *own = &evaluation.last_place;
        if (i == 0)
            *place = *own;
        *is_common &=
            own->address == place->address && own->slot == place->slot && own->pe == place->pe;
    }
    isa_buffer_free(&plain);
    return found;
}

static bool has_form_of_place(const char *text) {
    size_t length = reference_length(text);
    return length && (!text[length] || text[length] == '@');
}

bool expression_is_place(const struct scope *scope, const char *text) {
    struct place place;
    struct isa_error ignored;
    bool is_common;
    return has_form_of_place(text) &&
           (text[reference_length(text)] == '@' ||
            (find_place(scope, text, &place, &is_common, &ignored) && is_common));
}

bool expression_place(const struct scope *scope, const char *text, struct place *place,
                      struct isa_error *error) {
    if (!has_form_of_place(text))
        return isa_fail(error, "`%s` is not a register, a buffer or an element of memory", text);
    bool is_common;
    if (!find_place(scope, text, place, &is_common, error))
        return false;
    if (!is_common)
        return isa_fail(error, "`%s` is another place in each PE; select one with `pe`", text);
    const char *at = text + reference_length(text);
    int64_t count;
    if (*at != '@')
        return true;
    if (!expression_scalar(scope, at + 1, &count, error))
        return false;
    if (count < 1 || count > UINT32_MAX)
        return isa_fail(error, "%" PRId64 " is not a number of elements", count);
    place->count = (uint64_t)count;
    return place_check(scope->core, place, error);
}

bool expression_writable_place(const struct scope *scope, const char *text, struct place *place,
                               struct isa_error *error) {
    if (!expression_place(scope, text, place, error))
        return false;
    return place->kind != PLACE_REGISTER || place_is_ordinary_register(place) ||
           isa_fail(error, "`%s` never changes", text);
}

static bool test(struct evaluation *evaluation, const char *text, struct verdict *verdict,
                 struct isa_error *error) {
    int64_t holds;
    if (!*text)
        return isa_fail(error, "a condition is missing");
    if (!reduce(evaluation, ANY, evaluation->scope->pes, text, strlen(text), &holds, error))
        return false;
    *verdict = (struct verdict){holds != 0, evaluation->witness};
    return true;
}

bool expression_test(const struct scope *scope, const char *text, const struct change *change,
                     struct verdict *verdict, struct isa_error *error) {
    struct evaluation evaluation = begin(scope, change);
    return test(&evaluation, text, verdict, error);
}

// A fault that comes both with the present values and with stand-ins is the text's own.
bool expression_check(const struct scope *scope, const char *text, const struct change *change,
                      struct isa_error *error) {
    struct verdict verdict;
    struct evaluation dry = begin(scope, change);
    dry.is_dry = true;
    return expression_test(scope, text, change, &verdict, error) ||
           test(&dry, text, &verdict, error);
}
