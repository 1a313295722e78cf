// Register allocation. Variables take registers in the order in which they start. Where none is
// free, whatever is cheapest is spilled, and the class starts again. Predicates go first, as they
// spill to PE registers.
//
// Calls need no special registers here: back/calls.c moves arguments into place, and saves what the
// callee would change. So that there is little to do, those registers are preferred or avoided.
#include "tools/cc/back/back.h"

#include <math.h>
#include <stdlib.h>

typedef ISA_VECTOR(struct variable *) variables;

enum { TURNS_ASSUMED = 8, DEEPEST_COUNTED = 6 };

static int register_at(enum class class, unsigned index) {
    if (class == CLASS_SCALAR)
        return (int)(index < SCRATCH_REGISTER ? index
                                              : index - SCRATCH_REGISTER + FIRST_SCALAR_ARGUMENT);
    return (int)index + (class == CLASS_VECTOR ? ISA_V0 : ISA_P0);
}

static void add_partners(struct function *f, const struct inst *copy) {
    struct variable *to = variable_of(copy), *from = variable_of(copy->args[0]);
    if (from && from->class == to->class) {
        PUSH(f->compiler, &to->partners, from);
        PUSH(f->compiler, &from->partners, to);
    }
}

static void weigh_mentions(struct function *f, struct inst *inst, double frequency) {
    EACH_USE (use, inst) {
        struct variable *variable = variable_of(*use);
        if (!variable)
            continue;
        variable->weight += frequency;
        if ((inst->op == OP_CALL || inst->op == OP_RETURN) && variable->hint == NO_REGISTER)
            variable->hint = argument_register(f, inst, use);
    }
    if (inst->variable)
        variable_of(inst)->weight += frequency;
    if (inst->op == OP_RESULT)
        variable_of(inst)->hint = result_register(f, inst);
    if (inst->op == OP_COPY)
        add_partners(f, inst);
}

static void weigh(struct function *f) {
    ISA_EACH (variable, &f->variables)
        (*variable)->weight = (double)((*variable)->partners.count = 0);
    EACH_BLOCK (block, f)
        EACH_INST (inst, block)
            weigh_mentions(f, inst, pow(TURNS_ASSUMED, fmin(loop_depth(block), DEEPEST_COUNTED)));
    ISA_EACH (at, &f->variables) {
        struct variable *variable = *at;
        unsigned length = 1;
        ISA_EACH (range, &variable->ranges)
            length += range->end - range->start;
        variable->weight = variable->is_temporary ? INFINITY
                                                  : variable->weight / sqrt(length) /
                                                        (is_cheap_to_remake(variable) ? 4 : 1);
        variable->avoided = changed_during(f, variable);
    }
}

static int by_start(const void *a, const void *b) {
    const struct variable *first = *(struct variable *const *)a,
                          *second = *(struct variable *const *)b;
    int later = (int)first->ranges.items[0].start - (int)second->ranges.items[0].start;
    return later ? later : (int)first->index - (int)second->index;
}

// What it would cost to clear a register for the variable: 0 if it is free.
static double clearing_cost(variables *holders, const struct variable *variable) {
    double cost = 0;
    for (size_t i = holders->count; i--;) {
        struct variable *holder = holders->items[i];
        if (holder->is_spilled ||
            holder->ranges.items[holder->ranges.count - 1].end <= variable->ranges.items[0].start)
            holders->items[i] = holders->items[--holders->count];
        else if (ranges_meet(holder, variable, false))
            cost += holder->weight;
    }
    return cost;
}

static int preference(const struct variable *variable, int reg) {
    int score = !has_register(variable->avoided, (unsigned)reg) * 4 + (variable->hint == reg);
    ISA_EACH (partner, &variable->partners)
        score |= ((*partner)->reg == reg) * 2;
    return score;
}

// False if something had to be spilled.
static bool assign(struct function *f, variables *holders, struct variable *variable) {
    unsigned best = 0;
    int best_score = -1;
    double least = INFINITY;
    for (unsigned index = 0; index < registers_in(variable->class); index++) {
        int score = preference(variable, register_at(variable->class, index));
        double cost =
            least > 0 || score > best_score ? clearing_cost(&holders[index], variable) : INFINITY;
        if (cost < least || (cost == 0 && score > best_score)) {
            best = index;
            best_score = score;
            least = cost;
        }
    }
    if (least > 0 && least >= variable->weight) {
        if (variable->is_temporary)
            fail(f->compiler, variable->origin->place,
                 "this needs more registers at once than the machine has");
        variable->is_spilled = true;
        return false;
    }
    ISA_EACH (holder, &holders[best])
        (*holder)->is_spilled |= least > 0 && ranges_meet(*holder, variable, false);
    variable->reg = register_at(variable->class, best);
    PUSH(f->compiler, &holders[best], variable);
    return least == 0;
}

static bool assign_class(struct function *f, enum class class) {
    variables order = {0}, holders[ISA_SCALAR_REGISTERS] = {0};
    ISA_EACH (variable, &f->variables)
        if ((*variable)->class == class) {
            (*variable)->reg = NO_REGISTER;
            if ((*variable)->ranges.count)
                PUSH(f->compiler, &order, *variable);
        }
    if (order.count)
        qsort(order.items, order.count, sizeof(struct variable *), by_start);
    bool all_fit = true;
    ISA_EACH (variable, &order)
        all_fit &= assign(f, holders, *variable);
    CLEAR(f->compiler, &order);
    for (size_t i = 0; i < ISA_COUNT(holders); i++)
        CLEAR(f->compiler, &holders[i]);
    return all_fit;
}

void allocate_registers(struct function *f) {
    find_ranges(f);
    weigh(f);
    for (enum class class = 0; class < CLASSES; class ++)
        while (!assign_class(f, class)) {
            spill(f);
            find_ranges(f);
            weigh(f);
        }
    plan_saves(f);
}
