#include "tools/debug/core/values/expression.h"

#include "tools/debug/core/c/evaluate.h"
#include "tools/debug/core/text.h"
#include "tools/debug/core/values/convenience.h"
#include "tools/debug/core/values/evaluation.h"
#include "tools/debug/core/values/slices.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// ---- Whole expressions

static struct evaluation begin(const struct scope *scope, const struct change *change) {
    return (struct evaluation){.scope = scope,
                               .change = change,
                               .witness = PLACE_ANY_PE,
                               .space = ISA_SPACE_CONSTANT,
                               .type = {.type = EPU_I32}};
}

static bool make_plain(struct evaluation *evaluation, const char *text, struct isa_buffer *plain,
                       epu_error *error) {
    if (!*text)
        return isa_fail(error, "an expression is missing");
    return reductions_replace(evaluation, text, strlen(text), plain, error);
}

bool expression_machine_values(const struct scope *scope, const char *text, struct values *values,
                               epu_error *error) {
    struct evaluation evaluation = begin(scope, NULL);
    const struct values *kept = convenience_find(scope, text);
    if (kept)
        return *values = *kept, true;
    if (slice_is_all_of(text))
        return isa_fail(error, "`%s` is a slice; print it, or reduce it with sum, max or the like",
                        text);
    struct isa_buffer plain = {0};
    bool is_sound = make_plain(&evaluation, text, &plain, error);
    int64_t value = 0;
    for (uint32_t i = 0; is_sound && i < selection_count(scope->pes); i++) {
        uint32_t pe = selection_pe(scope->pes, scope->core->n, i);
        if (i == 0 || evaluation.used_pe)
            is_sound = evaluation_run(&evaluation, pe, plain.data, &value, error);
        values->each[pe] = value;
        values->states[pe] = VALUE_KNOWN;
    }
    values->is_per_pe = evaluation.used_pe;
    values->space = evaluation.space;
    values->type = evaluation.type;
    isa_buffer_free(&plain);
    return is_sound;
}

bool expression_values(const struct scope *scope, const char *text, struct values *values,
                       epu_error *error) {
    return (c_applies(scope, text) ? c_values : expression_machine_values)(scope, text, values,
                                                                           error);
}

const char *value_state_text(enum value_state state) {
    static const char *const texts[] = {"known", "optimised out", "outside memory",
                                        "divided by zero"};
    return texts[state];
}

bool values_agree(const struct scope *scope, const struct values *values, const char *what,
                  int64_t *value, epu_error *error) {
    bool skips_off = map_is_c(scope->core->code, scope->pc) && pe_is_any_on(scope),
         has_value = false;
    for (uint32_t i = 0; i < selection_count(scope->pes); i++) {
        uint32_t pe = selection_pe(scope->pes, scope->core->n, i);
        if (skips_off && !pe_is_on(scope->core, pe))
            continue;
        if (values->states[pe])
            return isa_fail(error, "%s is %s", what, value_state_text(values->states[pe]));
        if (has_value && values->each[pe] != *value)
            return isa_fail(error, "%s differs from PE to PE; select one with `pe`", what);
        *value = values->each[pe];
        has_value = true;
    }
    return true;
}

bool expression_scalar(const struct scope *scope, const char *text, int64_t *value,
                       epu_error *error) {
    struct values values = {0};
    char what[256];
    snprintf(what, sizeof what, "`%.250s`", text);
    return expression_values(scope, text, &values, error) &&
           values_agree(scope, &values, what, value, error) &&
           (!value_type_is_float(values.type) || isa_fail(error, "%s is not an integer", what));
}

// The indices, if any, are evaluated in the given PE.
static bool find_place_in(struct evaluation *evaluation, uint32_t pe, char *text,
                          epu_error *error) {
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)text_name_length(text), text);
    if (convenience_is_name(name))
        return isa_fail(error, "`%s` is your own variable, and no place in the machine", name);
    if (!strchr(text, '['))
        return place_find(evaluation->scope, text_trim(text), NULL, 0, &evaluation->last_place,
                          error);
    int64_t value;
    evaluation->wants_place = true;
    evaluation->runs = 0;
    return evaluation_run(evaluation, pe, text, &value, error) &&
           (!evaluation->runs || evaluation->last_place.count != 1 ||
            evaluation_fail_for_run(text, error));
}

// `is_common` says whether all the selected PEs mean the same place.
static bool find_place(const struct scope *scope, const char *text, struct place *place,
                       bool *is_common, epu_error *error) {
    struct evaluation evaluation = begin(scope, NULL);
    struct isa_buffer plain = {0};
    bool found = reductions_replace(&evaluation, text, text_reference_length(text), &plain, error);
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
    size_t length = text_reference_length(text);
    return length && (!text[length] || text[length] == '@');
}

bool expression_is_place(const struct scope *scope, const char *text) {
    struct place place;
    epu_error ignored;
    bool is_common;
    if (slice_is_all_of(text))
        return true;
    return has_form_of_place(text) &&
           (text[text_reference_length(text)] == '@' ||
            (find_place(scope, text, &place, &is_common, &ignored) && is_common));
}

bool expression_place(const struct scope *scope, const char *text, struct place *place,
                      epu_error *error) {
    if (slice_is_all_of(text))
        return slice_find(scope, text, place, error);
    if (c_applies(scope, text))
        return c_place(scope, text, place, error) &&
               (place->kind != PLACE_VARIABLE || isa_fail(error, "`%s` is not in memory", text));
    if (!has_form_of_place(text))
        return isa_fail(error, "`%s` is not a register, a buffer or an element of memory", text);
    bool is_common;
    if (!find_place(scope, text, place, &is_common, error))
        return false;
    if (!is_common)
        return isa_fail(error, "`%s` is another place in each PE; select one with `pe`", text);
    const char *at = text + text_reference_length(text);
    int64_t count = 0;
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
                               epu_error *error) {
    if (c_applies(scope, text) && !slice_is_all_of(text))
        return c_place(scope, text, place, error);
    if (!expression_place(scope, text, place, error))
        return false;
    return place->kind != PLACE_REGISTER || place_is_ordinary_register(place) ||
           isa_fail(error, "`%s` never changes", text);
}

static bool test(struct evaluation *evaluation, const char *text, struct verdict *verdict,
                 epu_error *error) {
    bool holds;
    if (!*text)
        return isa_fail(error, "a condition is missing");
    if (!reductions_test(evaluation, text, &holds, error))
        return false;
    *verdict = (struct verdict){holds, evaluation->witness};
    return true;
}

static bool is_c_condition(const struct scope *scope, const char *text,
                           const struct change *change) {
    return (change && change->type) || c_applies(scope, text);
}

bool expression_test(const struct scope *scope, const char *text, const struct change *change,
                     struct verdict *verdict, epu_error *error) {
    if (is_c_condition(scope, text, change))
        return c_test(scope, text, change, true, verdict, error);
    struct evaluation evaluation = begin(scope, change);
    return test(&evaluation, text, verdict, error);
}

// A fault that comes both with the present values and with stand-ins is the text's own.
bool expression_check(const struct scope *scope, const char *text, const struct change *change,
                      epu_error *error) {
    struct verdict verdict;
    if (is_c_condition(scope, text, change))
        return c_test(scope, text, change, false, &verdict, error);
    struct evaluation dry = begin(scope, change);
    dry.is_dry = true;
    return expression_test(scope, text, change, &verdict, error) ||
           test(&dry, text, &verdict, error);
}
