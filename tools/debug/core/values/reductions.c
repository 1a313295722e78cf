// any(), all(), none(), count(), sum(), min() and max(). Each is replaced by its value before the
// evaluator sees the text. Its operand is evaluated in every PE, or for every element of the runs
// that it names.
#include "tools/debug/core/text.h"
#include "tools/debug/core/values/evaluation.h"
#include "tools/debug/core/values/format.h"
#include "tools/debug/core/values/slices.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_NESTING = 16, LONGEST_PLACE = 512 };

struct fold {
    enum reduction reduction;
    struct selection pes;
    uint32_t turn;     // which of them is being evaluated
    uint64_t elements; // in each run, if there is one
    struct value_type type;
    int64_t result;
    double real_sum;
    bool has_overflowed, has_value;
};

// ---- Folding

// A NaN wins, so that it is seen.
static bool is_new_extreme(const struct fold *fold, int64_t value) {
    if (!value_type_is_float(fold->type))
        return fold->reduction == REDUCTION_MIN ? value < fold->result : value > fold->result;
    struct format format = format_for((struct format){0}, fold->type);
    double next = format_magnitude(&format, value), kept = format_magnitude(&format, fold->result);
    return isnan(next) || (fold->reduction == REDUCTION_MIN ? next < kept : next > kept);
}

// False once the result is settled.
static bool fold_in(struct fold *fold, int64_t value) {
    if (fold->reduction >= REDUCTION_MIN) {
        fold->result = !fold->has_value || is_new_extreme(fold, value) ? value : fold->result;
        return fold->has_value = true;
    }
    if (value_type_is_float(fold->type)) {
        struct format format = format_for((struct format){0}, fold->type);
        fold->real_sum += format_magnitude(&format, value);
        value = format_magnitude(&format, value) != 0;
    }
    if (fold->reduction >= REDUCTION_COUNT) {
        fold->has_overflowed = __builtin_add_overflow(
            fold->result, fold->reduction == REDUCTION_SUM ? value : value != 0, &fold->result);
        return !fold->has_overflowed;
    }
    if ((value != 0) == (fold->reduction == REDUCTION_ALL))
        return true;
    fold->result = !fold->result;
    return false;
}

static bool take_turn(struct evaluation *evaluation, int64_t value) {
    struct fold *fold = evaluation->context;
    if (!fold_in(fold, value)) {
        if (fold->reduction == REDUCTION_ANY && evaluation->used_pe)
            evaluation->witness = (int32_t)evaluation->pe;
        return false;
    }
    if (++evaluation->element < fold->elements)
        return true;
    evaluation->element = 0;
    // A value that all PEs share counts in each, but an element that they share counts once.
    bool is_done =
        !evaluation->used_pe && (evaluation->walked_count || fold->reduction < REDUCTION_COUNT);
    if (is_done || ++fold->turn == selection_count(fold->pes))
        return false;
    evaluation->pe = selection_pe(fold->pes, evaluation->scope->core->n, fold->turn);
    return true;
}

static bool fold_over(struct evaluation *evaluation, struct fold *fold, const char *text,
                      epu_error *error) {
    int64_t last;
    fold->result = fold->reduction == REDUCTION_ALL || fold->reduction == REDUCTION_NONE;
    evaluation->again = take_turn;
    evaluation->context = fold;
    evaluation->element = 0;
    bool is_sound =
        !fold->elements ||
        evaluation_run(evaluation, selection_pe(fold->pes, evaluation->scope->core->n, 0), text,
                       &last, error);
    evaluation->again = NULL;
    evaluation->context = NULL;
    evaluation->walked_count = 0;
    if (is_sound && fold->reduction >= REDUCTION_MIN && !fold->has_value)
        return isa_fail(error, "there are no elements to choose from");
    return is_sound &&
           (!fold->has_overflowed || isa_fail(error, "the sum does not fit in 64 bits"));
}

// ---- Runs

// The length of the place, with any @COUNT, that the text starts with.
static size_t place_length(const char *text) {
    size_t length = text_reference_length(text);
    if (slice_length(text))
        return slice_length(text);
    if (!length || text[length] != '@')
        return length;
    const char *count = text + length + 1;
    return length + 1 + (*count == '(' ? text_piece_length(count) : text_name_length(count));
}

// A buffer's bare name may also be its address, and is taken so unless `walks_buffers`.
static bool is_run(const struct scope *scope, const char *text, size_t length, bool walks_buffers,
                   struct place *place) {
    char copy[LONGEST_PLACE];
    snprintf(copy, sizeof copy, "%.*s", (int)length, text);
    if (text[length] == '(' || !expression_place(scope, text_trim(copy), place, &(epu_error){0}) ||
        place->kind == PLACE_REGISTER)
        return false;
    if (strchr(copy, '['))
        return place->count != 1 || place->rank || strchr(copy, '@');
    return place->kind == PLACE_DDR || walks_buffers || strchr(copy, '.');
}

// Says what is wrong with a slice that was not taken as a run.
static bool fail_for_slice(const struct scope *scope, const char *text, size_t length,
                           epu_error *error) {
    char copy[LONGEST_PLACE];
    snprintf(copy, sizeof copy, "%.*s", (int)length, text);
    return expression_place(scope, copy, &(struct place){0}, error) &&
           isa_fail(error, "expected an operator after `%s`", copy);
}

static bool add_run(struct evaluation *evaluation, struct fold *fold, const struct place *run,
                    epu_error *error) {
    if (evaluation->walked_count == EVALUATION_MAX_RUNS)
        return isa_fail(error, "a reduction takes at most %d tensors or buffers",
                        EVALUATION_MAX_RUNS);
    if (evaluation->walked_count && run->count != fold->elements)
        return isa_fail(error, "runs of %" PRIu64 " and of %" PRIu64 " elements cannot be combined",
                        fold->elements, run->count);
    fold->elements = run->count;
    evaluation->walked[evaluation->walked_count++] = *run;
    return true;
}

// Appends the text with $0, $1... in place of its runs. What stands in an index is never one.
static bool name_runs(struct evaluation *evaluation, struct fold *fold, const char *text,
                      bool walks_buffers, struct isa_buffer *named, epu_error *error) {
    isa_buffer_append(named, "", 0);
    for (size_t length; *text; text += length) {
        struct place run;
        length = place_length(text);
        if (length && is_run(evaluation->scope, text, length, walks_buffers, &run)) {
            isa_buffer_printf(named, "$%u ", evaluation->walked_count);
            if (!add_run(evaluation, fold, &run, error))
                return false;
            continue;
        }
        if (slice_length(text))
            return fail_for_slice(evaluation->scope, text, length, error);
        length = length ? length : text_name_length(text);
        if (strncmp(text, "sizeof(", strlen("sizeof(")) == 0)
            length += text_piece_length(text + length);
        length += !length;
        isa_buffer_append(named, text, length);
    }
    return !named->failed || isa_fail(error, "out of memory");
}

// Floating-point elements read as their bits, so arithmetic on them would be silently wrong.
static bool find_type(const struct evaluation *evaluation, struct fold *fold, const char *named,
                      epu_error *error) {
    const char *first = named + strspn(named, "( \t");
    bool is_alone = strncmp(first, "$0", 2) == 0 && !first[2 + strspn(first + 2, ") \t")];
    for (unsigned i = 0; i < evaluation->walked_count; i++) {
        struct value_type type = evaluation->walked[i].element;
        if (value_type_is_float(type) && !is_alone)
            return isa_fail(error, "floating-point elements can be reduced only as they are");
        if (is_alone && type.type >= EPU_F16)
            fold->type = type;
    }
    return true;
}

static bool is_per_pe(struct evaluation *evaluation, const char *text) {
    int64_t value;
    evaluation_run(evaluation, 0, text, &value, &(epu_error){0});
    return evaluation->used_pe;
}

// Beside a value of each PE, as in any(to >= tile + 64), a buffer's name is its address.
static bool fold_operand(struct evaluation *evaluation, struct fold *fold, const char *text,
                         epu_error *error) {
    struct isa_buffer named = {0};
    bool is_sound =
        name_runs(evaluation, fold, text, !is_per_pe(evaluation, text), &named, error) &&
        find_type(evaluation, fold, named.data, error) &&
        fold_over(evaluation, fold, named.data, error);
    evaluation->walked_count = 0;
    isa_buffer_free(&named);
    return is_sound;
}

// ---- Reductions in a text

enum reduction reduction_named(const char *text, size_t length) {
    static const char *const names[] = {"any", "all", "none", "count", "sum", "min", "max"};
    enum reduction reduction = REDUCTION_ANY;
    while (reduction < NO_REDUCTION &&
           (strlen(names[reduction]) != length || strncmp(text, names[reduction], length) != 0))
        reduction++;
    return reduction;
}

static bool reduce(struct evaluation *evaluation, struct fold *fold, const char *text,
                   size_t length, epu_error *error) {
    if (evaluation->nesting == MAX_NESTING)
        return isa_fail(error, "reductions nest more than %d deep", MAX_NESTING);
    struct isa_buffer plain = {0};
    evaluation->nesting++;
    bool reduced = reductions_replace(evaluation, text, length, &plain, error) &&
                   fold_operand(evaluation, fold, plain.data, error);
    evaluation->nesting--;
    isa_buffer_free(&plain);
    return reduced;
}

static bool has_one_argument(const char *parenthesis) {
    const char *end = parenthesis + text_piece_length(parenthesis);
    for (const char *at = parenthesis + 1; at < end; at += text_piece_length(at))
        if (*at == ',')
            return false;
    return true;
}

// The length of the operand that follows a reduction's name, or 0 if the name is not used as one.
// Without parentheses, `any x < 0` takes all the rest. max(a, b) is the assembler's.
static size_t operand_length(enum reduction reduction, const char *rest, size_t length,
                             bool is_first) {
    size_t spaces = strspn(rest, " \t");
    const char *operand = rest + spaces;
    if (reduction == NO_REDUCTION || spaces >= length)
        return 0;
    bool starts_a_value = text_name_length(operand) > (*operand == '%') || *operand == '(' ||
                          (*operand == '!' && operand[1] != '=');
    if (is_first && reduction <= REDUCTION_NONE && spaces && starts_a_value)
        return length;
    bool is_call = *operand == '(' && (reduction < REDUCTION_MIN || has_one_argument(operand));
    return is_call ? spaces + text_piece_length(operand) : 0;
}

// A sum or extreme that is the whole expression keeps the type of its elements.
static bool give_type(struct evaluation *evaluation, struct fold *fold, bool is_whole,
                      epu_error *error) {
    if (fold->reduction < REDUCTION_SUM)
        return true;
    if (fold->reduction == REDUCTION_SUM && value_type_is_float(fold->type)) {
        uint32_t bits;
        memcpy(&bits, &(float){(float)fold->real_sum}, sizeof bits);
        fold->result = bits;
        fold->type = (struct value_type){.type = EPU_F32};
    }
    if (is_whole)
        evaluation->type = fold->type;
    return is_whole || !value_type_is_float(fold->type) ||
           isa_fail(error, "a %s of floating-point elements can only be printed",
                    fold->reduction == REDUCTION_SUM ? "sum" : "min or max");
}

bool reductions_replace(struct evaluation *evaluation, const char *text, size_t length,
                        struct isa_buffer *plain, epu_error *error) {
    isa_buffer_append(plain, "", 0);
    for (size_t at = 0; at < length;) {
        size_t name = text_name_length(text + at);
        struct fold fold = {reduction_named(text + at, name),
                            selection_of_all(evaluation->scope->core->n), .elements = 1,
                            .type = {.type = EPU_I32}};
        size_t operand = operand_length(fold.reduction, text + at + name, length - at - name, !at);
        if (!operand)
            isa_buffer_append(plain, text + at, name ? name : 1);
        else if (reduce(evaluation, &fold, text + at + name, operand, error) &&
                 give_type(evaluation, &fold, !evaluation->nesting && name + operand == length,
                           error))
            isa_buffer_printf(plain, "(%" PRId64 ")", fold.result);
        else
            return false;
        at += name ? name + operand : 1;
    }
    return !plain->failed || isa_fail(error, "out of memory");
}

bool reductions_test(struct evaluation *evaluation, const char *text, bool *holds,
                     epu_error *error) {
    struct fold fold = {REDUCTION_ANY, evaluation->scope->pes, .elements = 1,
                        .type = {.type = EPU_I32}};
    struct isa_buffer plain = {0};
    evaluation->nesting++;
    bool is_sound = reductions_replace(evaluation, text, strlen(text), &plain, error) &&
                    fold_over(evaluation, &fold, plain.data, error);
    evaluation->nesting--;
    isa_buffer_free(&plain);
    *holds = fold.result;
    return is_sound;
}
