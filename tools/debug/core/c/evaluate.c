#include "tools/debug/core/c/evaluate.h"

#include "tools/debug/core/values/convenience.h"

#include <string.h>

// The names that a compiler gives to registers do not count, since it reuses the registers.
static bool is_machines(const struct scope *scope, const char *name) {
    const struct values *kept = convenience_find(scope, name);
    if (c_knows_name(scope, name) || names_find_declaration(scope, name) ||
        (kept && value_type_is_float(kept->type)))
        return false;
    return *name == '$' || names_parse_register(name) >= 0 || names_find_symbol(scope, name) ||
           names_find_argument(scope, name);
}

bool c_applies(const struct scope *scope, const char *text) {
    if (c_scope_of(scope) == ISA_NO_INDEX)
        return false;
    char name[C_LONGEST_NAME];
    while ((text = c_next_word(text, name))) {
        if (strcmp(name, "ocm") == 0 || strcmp(name, "lrm") == 0)
            return c_knows_name(scope, name);
        if (*text != '(' && !is_machines(scope, name))
            return true;
    }
    return false;
}

struct job {
    struct c_machine machine;
    const char *text;
    const struct isa_type *type;
    struct c_value *value;
};

static void run_job(void *context) {
    struct job *job = context;
    *job->value = c_parse(&job->machine, job->text);
    if (job->type)
        *job->value = c_convert(&job->machine, *job->value, job->type);
}

static bool evaluate(struct job *job, struct c_result *result) {
    *result = (struct c_result){0};
    job->machine.pool = &result->pool;
    job->machine.witness = PLACE_ANY_PE;
    job->value = &result->value;
    if (isa_pool_run(&result->pool, run_job, job))
        return true;
    return result->pool.out_of_memory && isa_fail(job->machine.error, "out of memory");
}

bool c_evaluate(const struct scope *scope, const char *text, const struct isa_type *type,
                struct c_result *result, epu_error *error) {
    return evaluate(&(struct job){{.scope = scope, .error = error}, text, .type = type}, result);
}

void c_result_free(struct c_result *result) {
    isa_pool_free(&result->pool);
}

bool c_values(const struct scope *scope, const char *text, struct values *values,
              epu_error *error) {
    struct c_result result;
    bool is_sound =
        c_evaluate(scope, text, NULL, &result, error) &&
        (c_is_scalar(result.value.part.type) || isa_fail(error, "`%s` is not a number", text));
    if (is_sound)
        c_read_all(scope, &result.value, result.value.part, values);
    c_result_free(&result);
    return is_sound;
}

// ---- Places

// An array of numbers is a run of them, and a struct a run of words or else of bytes.
static struct value_type element_of(const struct c_part *part) {
    const struct isa_type *type = part->type;
    while (type->kind == ISA_TYPE_ARRAY)
        type = type->of;
    if (c_is_scalar(type) && !part->bits)
        return c_machine_type(type);
    return (struct value_type){.type =
                                   part->bits || type->bytes % sizeof(uint32_t) ? EPU_U8 : EPU_I32};
}

static bool find_address(const struct scope *scope, const struct c_value *value, const char *text,
                         uint64_t *address, epu_error *error) {
    struct values addresses = {.is_per_pe = true};
    for (uint32_t pe = 0; pe < scope->core->pes; pe++) {
        struct c_lane lane = c_lane_of(value, value->pe == PLACE_ANY_PE ? pe : (uint32_t)value->pe);
        addresses.each[pe] = (int64_t)lane.each;
        addresses.states[pe] = (uint8_t)lane.state;
    }
    char what[128];
    snprintf(what, sizeof what, "the place of `%.100s`", text);
    return values_agree(scope, &addresses, what, (int64_t *)address, error);
}

static bool place_of(const struct scope *scope, const struct c_value *value, const char *text,
                     struct place *place, epu_error *error) {
    const struct c_part *part = &value->part;
    uint32_t bytes = part->bits ? (part->first_bit + part->bits + 7) / 8 : part->type->bytes;
    uint64_t address;
    if (value->form == C_NUMBER || !bytes)
        return isa_fail(error, "`%s` is not a variable or memory of a known size", text);
    if (!find_address(scope, value, text, &address, error))
        return false;
    *place = c_place_at(address, bytes, value->pe);
    if (value->form == C_VARIABLE)
        *place = (struct place){PLACE_VARIABLE, .slot = (uint32_t)value->variable,
                                .address = (uint32_t)address, .pe = value->pe};
    place->element = element_of(part);
    place->count = bytes / place_element_bytes(place);
    if (value->form == C_VARIABLE && !value->bytes)
        return isa_fail(error, "`%s` is optimised out", text);
    return place_check(scope->core, place, error);
}

bool c_place(const struct scope *scope, const char *text, struct place *place, epu_error *error) {
    struct c_result result;
    bool is_sound = c_evaluate(scope, text, NULL, &result, error) &&
                    place_of(scope, &result.value, text, place, error);
    c_result_free(&result);
    return is_sound;
}

bool c_shape(const struct scope *scope, const char *text, epu_layout *layout, epu_error *error) {
    struct c_result result;
    bool is_sound = c_evaluate(scope, text, NULL, &result, error);
    const struct isa_type *type = result.value.part.type;
    for (*layout = (epu_layout){0};
         is_sound && type->kind == ISA_TYPE_ARRAY && layout->rank < EPU_MAX_RANK; type = type->of)
        layout->shape[layout->rank++] = c_array_length(type);
    is_sound = is_sound && ((layout->rank && c_is_scalar(type)) ||
                            isa_fail(error, "`%s` is not an array of numbers", text));
    if (is_sound) {
        layout->type = c_machine_type(type).type;
        layout->fraction_bits = c_machine_type(type).fraction_bits;
    }
    c_result_free(&result);
    return is_sound;
}

// ---- Conditions

// Returns why it has no value, unless it has one in some PE that is on.
static enum value_state judge(const struct scope *scope, const struct c_value *truth,
                              struct verdict *verdict) {
    enum value_state reason = VALUE_KNOWN;
    bool has_value = false;
    for (uint32_t i = 0; i < selection_count(scope->pes) && !verdict->holds; i++) {
        uint32_t pe = selection_pe(scope->pes, scope->core->n, i);
        struct c_lane lane = c_lane_of(truth, pe);
        if (scope->has_own_pes || pe_is_on(scope->core, pe)) {
            reason = lane.state;
            has_value |= !lane.state;
            verdict->holds = !lane.state && lane.each;
            verdict->pe = verdict->holds && truth->is_per_pe ? (int32_t)pe : verdict->pe;
        }
    }
    return has_value ? VALUE_KNOWN : reason;
}

bool c_test(const struct scope *scope, const char *text, const struct change *change,
            bool is_strict, struct verdict *verdict, epu_error *error) {
    static const struct isa_type truth = {"bool", ISA_TYPE_BOOL, .bytes = 1};
    struct job job = {{.scope = scope, .change = change, .error = error}, text, .type = &truth};
    struct c_result result;
    bool is_sound = evaluate(&job, &result);
    *verdict = (struct verdict){false, job.machine.witness};
    enum value_state reason = is_sound ? judge(scope, &result.value, verdict) : VALUE_KNOWN;
    c_result_free(&result);
    return is_sound &&
           (!reason || !is_strict || isa_fail(error, "it is %s", value_state_text(reason)));
}
