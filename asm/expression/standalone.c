// asm_evaluate: the evaluator for callers outside the assembler, whose names are plain integers.
#include "asm/expression/value.h"

#include <string.h>

enum { MOST_INDICES = 8 };

struct standalone {
    struct asm_evaluator evaluator; // first, so that each leads to the other
    struct asm_names names;
    const char *text;
    int64_t *result;
    epu_error *error;
};

static struct asm_names *names_of(struct asm_evaluator *evaluator) {
    return &((struct standalone *)evaluator)->names;
}

static struct asm_value look_up(struct asm_evaluator *evaluator,
                                const struct asm_expression *node) {
    struct asm_names *names = names_of(evaluator);
    const char *name = node->kind == ASM_EXPRESSION_HERE ? "." : node->name->text;
    epu_error error;
    int64_t value;
    if (!names->value)
        return asm_failed(evaluator, node, "unknown name '%s'", name);
    if (!names->value(names->context, name, &value, &error))
        return asm_failed(evaluator, node, "%s", error.message);
    return asm_number(value);
}

static bool knows(struct asm_evaluator *evaluator, struct asm_name *name) {
    struct asm_names *names = names_of(evaluator);
    return names->value && names->value(names->context, name->text, &(int64_t){0}, &(epu_error){0});
}

static struct asm_value element(struct asm_evaluator *evaluator,
                                const struct asm_expression *node) {
    struct asm_names *names = names_of(evaluator);
    int64_t indices[MOST_INDICES], value;
    size_t count = 0;
    epu_error error;
    for (const struct asm_expression *index = node->second; index; index = index->next) {
        if (count == MOST_INDICES)
            return asm_failed(evaluator, index, "more than %d indices", MOST_INDICES);
        if (!asm_integer_of(evaluator, index, &indices[count++]))
            return ASM_FAILED;
    }
    if (!names->index(names->context, node->first->name->text, indices, count, &value, &error))
        return asm_failed(evaluator, node, "%s", error.message);
    return asm_number(value);
}

static struct asm_value size_of(struct asm_evaluator *evaluator,
                                const struct asm_expression *call) {
    struct asm_names *names = names_of(evaluator);
    epu_error error;
    int64_t size;
    if (!asm_check_arguments(evaluator, call, 1, 1))
        return ASM_FAILED;
    if (!names->size || call->second->kind != ASM_EXPRESSION_NAME)
        return asm_failed(evaluator, call, "sizeof() needs the name of a buffer");
    if (!names->size(names->context, call->second->name->text, &size, &error))
        return asm_failed(evaluator, call, "%s", error.message);
    return asm_number(size);
}

static bool special(struct asm_evaluator *evaluator, const struct asm_expression *node,
                    struct asm_value *value) {
    if (node->first->kind != ASM_EXPRESSION_NAME)
        return false;
    if (node->kind == ASM_EXPRESSION_INDEX && names_of(evaluator)->index)
        *value = element(evaluator, node);
    else if (node->kind == ASM_EXPRESSION_CALL && strcmp(node->first->name->text, "sizeof") == 0)
        *value = size_of(evaluator, node);
    else
        return false;
    return true;
}

static void *allocate(struct asm_evaluator *evaluator, size_t size) {
    return isa_pool_resize(&evaluator->session->pool, NULL, size);
}

static void evaluate(struct asm_session *session, void *context) {
    struct standalone *job = context;
    session->plain = job->error;
    job->evaluator = (struct asm_evaluator){session, look_up, special, knows, allocate, NULL};
    const struct asm_expression *expression = asm_parse_expression(session, 0, job->text);
    bool goes_on = expression;
    while (goes_on)
        goes_on = asm_integer_of(&job->evaluator, expression, job->result) && job->names.again &&
                  job->names.again(job->names.context, *job->result);
}

bool asm_evaluate(const char *text, const struct asm_names *names, int64_t *value,
                  epu_error *error) {
    epu_error cause = {EPU_NO_MEMORY, "out of memory"};
    struct standalone job = {.text = text, .result = value, .error = &cause};
    if (names)
        job.names = *names;
    struct asm_output output;
    asm_session_run(NULL, &output, evaluate, &job);
    asm_output_free(&output);
    return !output.errors || isa_fail(error, "%s", cause.message);
}
