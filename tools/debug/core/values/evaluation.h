// The assembler's evaluator at work on the machine's state: what expression.c and reductions.c
// share.
#ifndef TOOLS_DEBUG_CORE_VALUES_EVALUATION_H
#define TOOLS_DEBUG_CORE_VALUES_EVALUATION_H

#include "tools/debug/core/values/expression.h"

enum { EVALUATION_MAX_RUNS = 8 };

struct evaluation {
    const struct scope *scope;
    const struct change *change;
    uint32_t pe;
    bool is_dry;      // every register and memory holds a stand-in value
    bool wants_place; // so the outermost name may be a run of elements
    unsigned nesting;

    // Inside a reduction, the names $0, $1... stand for one element of each of these.
    struct place walked[EVALUATION_MAX_RUNS];
    unsigned walked_count;
    uint64_t element;

    // If it is not NULL, it gets each result, and may choose another PE or element and ask for
    // more.
    bool (*again)(struct evaluation *evaluation, int64_t value);
    void *context;
    const char *last_name; // that was a register, in this parse
    struct place last_register;

    bool used_pe;
    int32_t witness; // the PE that satisfied an any()
    enum isa_space space;
    struct value_type type;
    struct place last_place;
    unsigned runs; // how many places of several elements were met
};

// Evaluates a text that has no reductions.
bool evaluation_run(struct evaluation *evaluation, uint32_t pe, const char *text, int64_t *value,
                    epu_error *error);
bool evaluation_fail_for_run(const char *name, epu_error *error);

// Appends the text with its values in place of any(...), sum(...) and the like.
bool reductions_replace(struct evaluation *evaluation, const char *text, size_t length,
                        struct isa_buffer *plain, epu_error *error);
// Whether a condition holds in any of the selected PEs.
bool reductions_test(struct evaluation *evaluation, const char *text, bool *holds,
                     epu_error *error);

#endif
