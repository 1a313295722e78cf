// Writes the plan as C: a function for each distinct stage, and a kernel that calls them.
#ifndef TOOLS_GRAPH_EMIT_EMIT_H
#define TOOLS_GRAPH_EMIT_EMIT_H

#include "tools/graph/plan/plan.h"

#include <inttypes.h>

struct named {
    const struct expr *x;
    const char *name;
};

// A tensor, from that many bytes on.
struct parameter {
    struct tensor *tensor;
    int64_t start;
};

struct writer {
    struct graph *g;
    isa_bytes text;
    int depth, name_count;
    ISA_VECTOR(struct named) names; // the values that C variables in scope hold
    size_t scope_starts[64];
    expr_list shared; // the values that are used more than once
    const char **window_names;
    ISA_VECTOR(struct parameter) parameters; // of the function, in order
};

// writer.c
void write_line(struct writer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Writes the line, followed by a brace, and indents.
void open_block(struct writer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
void close_block(struct writer *out);
const char *written_text(struct writer *out);
// The name by which the function knows a tensor. It has NAME_at, and if it is in DDR NAME_buffer.
const char *operand_name(struct writer *out, struct tensor *x);
// C for the struct epu_place of a tensor, which may be NULL.
const char *place_of(struct writer *out, struct tensor *x);
// The same for a place inside it. Steps that differ only in `start` can share a function.
const char *place_within(struct writer *out, struct tensor *x, int64_t start);
// Takes that much of `work` after the `*used` bytes that the step has already, and returns C for
// its address. It refuses if work_room() is too small.
const char *take_work(struct writer *out, int64_t *used, int64_t bytes);

// expressions.c
// Writes the statements that `x` needs, and returns C for its value.
const char *write_value(struct writer *out, struct expr *x);
// The same, without outer parentheses.
const char *write_bare_value(struct writer *out, struct expr *x);
// The same as write_value, but it never makes a variable for `x` itself.
const char *write_operation(struct writer *out, struct expr *x);
const char *c_type_of(const struct expr *x);
void give_name(struct writer *out, const struct expr *x, const char *name);
// Notes which parts of these get a variable, rather than being written out twice.
void find_shared(struct writer *out, expr_list roots);
// Computes here the parts of `x` that depend on none of those variables.
void write_invariants(struct writer *out, struct expr *x, uint64_t variables);
const char *operation_text(struct graph *g, const struct expr *form, const char *a, const char *b);

// transfers.c
void write_transfer(struct writer *out, const struct tile_window *window, const char *name,
                    bool is_inward);
// The window's offset in its tensor, in bytes.
struct expr *window_start(struct graph *g, const struct tile_window *window);

// elements.c
bool reads_memory(const struct expr *x);
void write_elements(struct writer *out, const struct tiling *tiling);

// stages.c and calls.c write a function's body.
void write_stage(struct writer *out, const struct stage *stage);
void write_call(struct writer *out, const struct call *call);

// kernel.c
const char *write_program(struct graph *g);

#endif
