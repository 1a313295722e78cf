#include "tools/debug/core/values/evaluation.h"

#include "asm/asm.h"
#include "tools/debug/core/values/convenience.h"

#include <string.h>

enum { STAND_IN_VALUE = 3 };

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

bool evaluation_fail_for_run(const char *name, epu_error *error) {
    return isa_fail(error, "`%s` has several elements here; an index is missing", name);
}

static int64_t read_one(struct evaluation *evaluation, const struct place *place) {
    evaluation->used_pe |= place_is_grid(place);
    return evaluation->is_dry || place->count != 1
               ? STAND_IN_VALUE
               : place_read(evaluation->scope->core, place, evaluation->pe);
}

static bool read_convenience(struct evaluation *evaluation, const char *name, int64_t *value,
                             epu_error *error) {
    const struct values *values = convenience_find(evaluation->scope, name);
    if (!values)
        return isa_fail(error, "nothing is called `%s` here; `set` gives it a value", name);
    if (value_type_is_float(values->type))
        return isa_fail(error, "`%s` is floating point, and only C computes with that", name);
    evaluation->used_pe |= values->is_per_pe;
    *value = evaluation->is_dry ? STAND_IN_VALUE : values->each[evaluation->pe];
    return evaluation->is_dry || !values->states[evaluation->pe] ||
           isa_fail(error, "`%s` is %s", name, value_state_text(values->states[evaluation->pe]));
}

// $name[PE] or $name[ROW, COLUMN].
static bool pick_convenience(struct evaluation *evaluation, const char *name,
                             const int64_t *indices, size_t count, int64_t *value,
                             epu_error *error) {
    struct evaluation in_one = *evaluation;
    struct place picked;
    if (count > 2)
        return isa_fail(error, "`%s` has too many indices", name);
    if (!place_find(evaluation->scope, "%pe", indices, count, &picked, error))
        return false;
    in_one.pe = (uint32_t)picked.pe;
    return read_convenience(&in_one, name, value, error);
}

static bool read_place(void *context, const char *name, const int64_t *indices, size_t count,
                       int64_t *value, epu_error *error) {
    static const int64_t zeros[EPU_MAX_RANK + 1];
    struct evaluation *evaluation = context;
    struct place *place = &evaluation->last_place;
    if (evaluation->is_dry && count <= ISA_COUNT(zeros))
        indices = zeros;
    if (count && convenience_is_name(name))
        return pick_convenience(evaluation, name, indices, count, value, error);
    if (!place_find(evaluation->scope, name, indices, count, place, error))
        return false;
    if (place->count != 1 && (!evaluation->wants_place || evaluation->runs++))
        return evaluation_fail_for_run(name, error);
    *value = read_one(evaluation, place);
    return true;
}

// The names that are read once for each PE or element, and need not be looked up every time.
static bool read_known(struct evaluation *evaluation, const char *name, int64_t *value) {
    unsigned run = *name == '$' && name[1] && !name[2] ? (unsigned)(name[1] - '0') : UINT32_MAX;
    if (run < evaluation->walked_count) {
        struct place element =
            place_element(&evaluation->walked[run], evaluation->element, PLACE_ANY_PE);
        *value = read_one(evaluation, &element);
    } else if (name == evaluation->last_name) {
        evaluation->last_place = evaluation->last_register;
        *value = read_one(evaluation, &evaluation->last_place);
    } else {
        return false;
    }
    return true;
}

// As in the source, a buffer's name is its address and a tensor's is its number.
static bool read_name(void *context, const char *name, int64_t *value, epu_error *error) {
    struct evaluation *evaluation = context;
    const struct scope *scope = evaluation->scope;
    if (read_known(evaluation, name, value) || find_variable(evaluation, name, value))
        return true;
    if (*name == '$' && convenience_is_name(name))
        return read_convenience(evaluation, name, value, error);
    if (names_find_declaration(scope, name) || names_is_nameless(scope, name)) {
        if (!read_place(context, name, NULL, 0, value, error))
            return false;
        evaluation->last_name = name;
        evaluation->last_register = evaluation->last_place;
        return true;
    }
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

static bool read_size(void *context, const char *name, int64_t *value, epu_error *error) {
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

static bool again(void *context, int64_t value) {
    struct evaluation *evaluation = context;
    return evaluation->again && evaluation->again(evaluation, value);
}

bool evaluation_run(struct evaluation *evaluation, uint32_t pe, const char *text, int64_t *value,
                    epu_error *error) {
    const struct asm_names names = {read_name, read_place, read_size, evaluation, again};
    evaluation->pe = pe;
    evaluation->used_pe = false;
    evaluation->last_name = NULL;
    if (asm_evaluate(text, &names, value, error))
        return true;
    if (evaluation->used_pe && evaluation->pe > 0) {
        epu_error cause = *error;
        isa_error_set(error, "in PE %u: %s", evaluation->pe, cause.message);
    }
    return false;
}
