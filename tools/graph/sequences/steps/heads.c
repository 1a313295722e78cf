// The members of attention's jobs.
#include "tools/graph/sequences/steps/heads.h"

#include <math.h>

static const char *take(struct job *job, int64_t bytes) {
    if (job->out)
        return take_work(job->out, &job->used, bytes);
    job->used += aligned_bytes(bytes);
    return NULL;
}

void job_buffer(struct job *job, const char *name, int64_t bytes) {
    const char *address = take(job, bytes);
    if (job->out)
        write_line(job->out, "    .%s = (void *)(%s),", name, address);
}

// With one query for each member, the members are the rows of one matrix.
static bool has_one_each(struct shape shape) {
    return shape.size[QUERY] == 1;
}

static void write_heads(struct job *job, const char *name, struct strided x, int64_t stride,
                        const char *buffers, int64_t block_bytes) {
    int64_t bytes = device_bytes(x.tensor->type);
    struct operand first = {name, x.tensor, bytes * x.start, bytes * stride, block_bytes};
    write_line(job->out, "    .%s = {%s, %" PRId64 ", %" PRId64 ", %" PRId64 "},", name,
               matrix_text(job->out, first, buffers), bytes * x.steps.size[BATCH],
               bytes * x.steps.size[HEAD], bytes * x.steps.size[MEMBER]);
}

void job_heads(struct job *job, const char *name, struct strided x, int rows, int buffers,
               int64_t block_bytes) {
    if (!x.tensor)
        return;
    const char *address = take(job, is_in_ddr(x.tensor) * buffers * aligned_bytes(block_bytes));
    rows = rows == QUERY && has_one_each(job->shape) ? MEMBER : rows;
    if (job->out)
        write_heads(job, name, x, x.steps.size[rows], address, block_bytes);
}

static const char *member_of(const struct job *job, const char *name, const char *member) {
    return job->out ? graph_text(job->out->g, "%s.%s", name, member) : NULL;
}

void job_side(struct job *job, const char *name, const struct side *x, int64_t block_elements) {
    int64_t bytes = device_bytes(x->rows.tensor->type);
    int64_t scales_bytes = 4 * job->shape.size[CHANNEL] * (x->has_channels ? CHANNEL_WORDS : 1);
    job_heads(job, member_of(job, name, "rows"), x->rows, KEY, block_elements ? 2 : 0,
              greatest_of(block_elements * bytes, 1));
    job_heads(job, member_of(job, name, "later_rows"), x->later_rows, KEY, 0, 1);
    job_heads(job, member_of(job, name, "scales"), x->scales, KEY, 2, scales_bytes);
    if (job->out)
        write_line(job->out,
                   "    .%s.split = %" PRId64 ", .%s.bytes = %" PRId64 ", .%s.has_channels = %d,",
                   name, x->split, name, bytes, name, x->has_channels);
}

void job_extents(struct job *job, struct strided extents) {
    if (!extents.tensor)
        return;
    extents.steps.size[KEY] = shape_elements(extents.tensor->shape);
    job_heads(job, "mask.extents", extents, KEY, 1, tensor_bytes(extents.tensor));
}

struct job start_job(struct writer *out, const struct call *call, const char *function,
                     const char *type, struct shape shape) {
    const int64_t *size = shape.size;
    write_line(out, "%s(&(const struct %s){", function, type);
    write_line(out,
               "    .shape = {.batches = %" PRId64 ", .heads = %" PRId64 ", .members = %" PRId64
               ", .queries = %" PRId64 ", .keys = %" PRId64 ", .depth = %" PRId64 "},",
               size[BATCH], size[HEAD], has_one_each(shape) ? 1 : size[MEMBER],
               size[has_one_each(shape) ? MEMBER : QUERY], size[KEY], size[CHANNEL]);
    write_line(out, "    .cores = %u,", out->g->request->machine.cores);
    return (struct job){out, shape, start_of_work(out->g, call)};
}

void write_scale(struct writer *out, double scale) {
    write_line(out, "    .scale = {%d, %d},", (int)ldexp(scale, 30 - ilogb(scale)),
               ilogb(scale) - 30);
}

void add_side_inputs(struct graph *g, struct call *call, const struct side *x) {
    isa_push(g->pool, &call->inputs, x->rows.tensor);
    isa_push(g->pool, &call->inputs, x->later_rows.tensor);
    isa_push(g->pool, &call->inputs, x->scales.tensor);
}

struct call call_of_attention(struct graph *g, const struct attention_step *step) {
    struct call call = {.plan = step};
    const struct mask *mask = &step->mask;
    struct tensor *inputs[] = {step->q.tensor, mask->extents.tensor, mask->ranges.tensor,
                               mask->shared.tensor, mask->biases.tensor};
    for (size_t i = 0; i < ISA_COUNT(inputs); i++)
        isa_push(g->pool, &call.inputs, inputs[i]);
    add_side_inputs(g, &call, &step->k);
    add_side_inputs(g, &call, &step->v);
    isa_push(g->pool, &call.outputs, step->out.tensor);
    return call;
}
