// Where each variable is live. From each read, a walk goes backwards until it meets a write.
#include "tools/cc/back/back.h"

#include <stdlib.h>

struct variable *new_variable(struct function *f, struct inst *origin) {
    struct variable *variable = origin->variable = NEW(f->compiler, struct variable, 1);
    *variable = (struct variable){.class = class_of(origin),
                                  .origin = origin,
                                  .name = origin->name,
                                  .index = (unsigned)f->variables.count,
                                  .reg = NO_REGISTER,
                                  .hint = NO_REGISTER};
    PUSH(f->compiler, &f->variables, variable);
    return variable;
}

struct variable *variable_of(const struct inst *value) {
    struct variable *variable = (value->op == OP_NEGATED ? value->args[0] : value)->variable;
    while (variable && variable->merged) {
        if (variable->merged->merged)
            variable->merged = variable->merged->merged;
        variable = variable->merged;
    }
    return variable;
}

unsigned registers_in(enum class class) {
    enum { RESERVED_SCALARS = 4 }; // the scratch register, two stack pointers and lr
    return class == CLASS_PREDICATE ? ISA_PREDICATES
           : class == CLASS_VECTOR  ? ISA_VECTOR_REGISTERS
                                    : ISA_SCALAR_REGISTERS - RESERVED_SCALARS;
}

struct mention {
    struct inst *inst;
    bool writes;
};

typedef ISA_VECTOR(struct mention) mentions;

struct walk {
    struct function *f;
    struct variable *variable;
    struct inst **last_write;             // by the block's order
    struct variable **written, **reached; // the last variable for which that is so
    blocks work;
};

static const struct inst *through_copies(const struct inst *value) {
    while (value->op == OP_COPY && !is_floating(value->args[0]) &&
           class_of(value->args[0]) == class_of(value))
        value = value->args[0];
    return value;
}

// `write` is NULL if the variable comes into the block live.
static void add_range(struct walk *walk, struct block *block, const struct inst *write,
                      unsigned end) {
    struct range range = {write ? write->position + 1 : block->first->position, end,
                          through_copies(write ? write : walk->variable->origin)};
    PUSH(walk->f->compiler, &walk->variable->ranges, range);
    if (!write)
        ISA_EACH (from, &block->predecessors)
            if (walk->reached[(*from)->order] != walk->variable) {
                walk->reached[(*from)->order] = walk->variable;
                PUSH(walk->f->compiler, &walk->work, *from);
            }
}

static int by_start(const void *a, const void *b) {
    unsigned first = ((const struct range *)a)->start, second = ((const struct range *)b)->start;
    return (first > second) - (first < second);
}

static void join_ranges(struct variable *variable) {
    struct range *ranges = variable->ranges.items;
    size_t kept = 0;
    if (variable->ranges.count > 1)
        qsort(ranges, variable->ranges.count, sizeof *ranges, by_start);
    ISA_EACH (range, &variable->ranges) {
        struct range *last = kept ? &ranges[kept - 1] : NULL;
        if (last && (range->start < last->end ||
                     (range->start == last->end && range->value == last->value)))
            last->end = range->end > last->end ? range->end : last->end;
        else
            ranges[kept++] = *range;
    }
    variable->ranges.count = kept;
}

static struct inst *write_in(const struct walk *walk, const struct block *block) {
    return walk->written[block->order] == walk->variable ? walk->last_write[block->order] : NULL;
}

static void walk_variable(struct walk *walk, const mentions *list) {
    walk->variable->ranges.count = 0;
    ISA_EACH (mention, list) {
        struct block *block = mention->inst->block;
        if (mention->writes) {
            walk->written[block->order] = walk->variable;
            walk->last_write[block->order] = mention->inst;
        }
        add_range(walk, block, write_in(walk, block),
                  mention->inst->position + 1 + mention->writes);
    }
    while (walk->work.count) {
        struct block *block = walk->work.items[--walk->work.count];
        add_range(walk, block, write_in(walk, block), block->last->position + 2);
    }
    join_ranges(walk->variable);
}

void find_ranges(struct function *f) {
    struct compiler *compiler = f->compiler;
    mentions *lists = isa_pool_array(&compiler->pool, mentions, f->variables.count + 1);
    f->calls.count = f->positions = 0;
    EACH_BLOCK (block, f)
        EACH_INST (inst, block) {
            inst->position = f->positions;
            f->positions += 2;
            if (inst->op == OP_CALL)
                PUSH(compiler, &f->calls, inst);
            EACH_USE (use, inst)
                if (variable_of(*use))
                    PUSH(compiler, &lists[variable_of(*use)->index], {inst, false});
            if (inst->variable)
                PUSH(compiler, &lists[variable_of(inst)->index], {inst, true});
        }
    size_t count = f->blocks.count;
    struct walk walk = {.f = f,
                        .last_write = NEW(compiler, struct inst *, count),
                        .written = NEW(compiler, struct variable *, count),
                        .reached = NEW(compiler, struct variable *, count)};
    ISA_EACH (variable, &f->variables) {
        walk.variable = *variable;
        walk_variable(&walk, &lists[(*variable)->index]);
        CLEAR(compiler, &lists[(*variable)->index]);
    }
    isa_pool_release(&compiler->pool, lists);
    CLEAR(compiler, &walk.work);
}

// The first range that ends after the position.
static size_t range_reaching(const struct variable *variable, unsigned position) {
    size_t low = 0, high = variable->ranges.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (variable->ranges.items[middle].end <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool is_live_at(const struct variable *variable, unsigned position) {
    size_t at = range_reaching(variable, position);
    return at < variable->ranges.count && variable->ranges.items[at].start <= position;
}

bool ranges_meet(const struct variable *a, const struct variable *b, bool by_value) {
    if (a->ranges.count > b->ranges.count)
        return ranges_meet(b, a, by_value);
    ISA_EACH (range, &a->ranges)
        for (size_t at = range_reaching(b, range->start);
             at < b->ranges.count && b->ranges.items[at].start < range->end; at++)
            if (!by_value || b->ranges.items[at].value != range->value)
                return true;
    return false;
}
