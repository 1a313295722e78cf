// Packs the constants that the device reads into the binary's block of weights. All get their
// places first, so that each can then be made where it will stay.
//
// The generated C counts a buffer's bytes in an int, so the block is cut into banks of under 2 GiB,
// each of which is a tensor of the kernel.
#include "isa/elf/object.h"
#include "isa/support/pages.h"
#include "tools/graph/plan/plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BANK_BYTES = INT32_MAX / ISA_CONTENTS_ALIGNMENT * ISA_CONTENTS_ALIGNMENT, MOST_BANKS = 30 };

struct packer {
    struct graph *g;
    ISA_VECTOR(struct placed {
        struct tensor *tensor;
        struct layer *layer;
        size_t start; // in the block
    })
    constants;
    size_t bank_start, end;
};

static void add_bank(struct packer *packer) {
    struct graph *g = packer->g;
    size_t banks = g->program->bank_bytes.count + 1;
    REQUIRE(g, banks <= MOST_BANKS,
            "the weights take more than %d buffers of 2 GiB, which is the limit", MOST_BANKS);
    REQUIRE(g, g->arguments.count + banks < ISA_MAX_BUFFERS,
            "its %zu inputs and outputs leave too few of a kernel's %d buffers for the weights",
            g->arguments.count, ISA_MAX_BUFFERS);
    isa_push(g->pool, &g->program->bank_bytes, 0);
    packer->bank_start = packer->end += -packer->end % ISA_CONTENTS_ALIGNMENT;
}

static void place_constant(struct packer *packer, struct tensor *x) {
    struct graph *g = packer->g;
    if (!x || x->place || !x->is_constant)
        return;
    size_t bytes = (size_t)aligned_bytes(tensor_bytes(x));
    REQUIRE(g, bytes <= BANK_BYTES, "a constant of shape %s is over the limit of 2 GiB",
            shape_text(g, x->shape));
    if (packer->end - packer->bank_start + bytes > BANK_BYTES)
        add_bank(packer);
    x->place = PLACE_WEIGHTS;
    x->bank = (int)g->program->bank_bytes.count - 1;
    x->offset = (int64_t)(packer->end - packer->bank_start);
    isa_push(g->pool, &packer->constants, {x, g->layer, packer->end});
    packer->end += bytes;
    g->program->bank_bytes.items[x->bank] += bytes;
}

static void place_operands(struct packer *packer, const struct stage *stage) {
    expr_list parts = stage_parts(packer->g, stage);
    ISA_EACH (part, &parts)
        place_constant(packer, (*part)->tensor);
    isa_clear(packer->g->pool, &parts);
    for (size_t i = 0; stage->call && i < stage->call->inputs.count; i++)
        place_constant(packer, stage->call->inputs.items[i]);
}

// The spare room is for the rest of the binary, and takes no memory until that is written.
static char *allocate_block(struct graph *g, size_t bytes) {
    size_t capacity = bytes + bytes / 8 + 1;
    char *block = calloc(capacity, 1);
    if (!block)
        isa_pool_exhausted(g->pool);
    isa_prefer_large_pages(block, capacity);
    g->program->weights = (struct isa_buffer){.data = block, .size = bytes, .capacity = capacity};
    return block;
}

static void narrow_elements(struct graph *g, struct tensor *x, void *to) {
    const void *data = fold(g, x);
    const struct type_facts *facts = type_facts(x->type);
    for (int64_t i = 0, count = shape_elements(x->shape); i < count; i++) {
        union number value = read_element(x->type, data, i);
        REQUIRE(g,
                facts->kind == KIND_REAL ||
                    (value.integer >= facts->least && value.integer <= facts->greatest),
                "the constant %" PRId64 " does not fit the 32 bits in which int64 is computed",
                value.integer);
        write_element(facts->kind == KIND_REAL ? TYPE_F32 : TYPE_I32, to, i, value);
    }
}

void place_constants(struct graph *g) {
    struct packer packer = {.g = g};
    add_bank(&packer);
    ISA_EACH (stage, &g->stages) {
        g->layer = (*stage)->layer;
        place_operands(&packer, *stage);
    }
    char *block = allocate_block(g, packer.end);
    ISA_EACH (each, &packer.constants) {
        struct tensor *x = each->tensor;
        report_progress(g, "rounding weights", each->start, packer.end);
        g->layer = each->layer;
        if (type_facts(x->type)->bytes > device_bytes(x->type))
            narrow_elements(g, x, block + each->start);
        else if (tensor_bytes(x))
            fold_into(g, x, block + each->start);
        forget_data(g, x);
    }
    g->layer = NULL;
    isa_clear(g->pool, &packer.constants);
}
