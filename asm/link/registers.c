// Makes calls safe without saving anything. The assembler gave each unit's names the lowest
// registers, as if it were alone. Here, callers first, a unit's names move off the registers that
//   - any of its callers holds at the call, however far up;
//   - it, its callers or its callees mention by number, since those carry values between them;
//   - belong to a name at file level.
// A `.compiled` caller saves its own registers, so all but its stack pointer are free below it.
// A unit that turns out to clash with a later caller is simply placed again. What it must avoid
// only grows, so this ends, and a recursion that holds a register ends by running out.
#include "asm/common/code.h"
#include "asm/link/link.h"

#define NONE UINT32_MAX

enum direction { DOWN, UP }; // to callees, and to callers

struct edge {
    isa_register_set held; // as the assembler numbered the caller's
    uint32_t offset;
    uint32_t ends[2]; // the node that it leads to in each direction
    uint32_t next[2]; // the next that leaves the same node in that direction
};

struct node {
    isa_register_set fixed[2]; // its own, and those that have spread to it in each direction
    isa_register_set outer;    // held by its callers
    isa_register_set placed;   // where its names are now
    struct asm_renaming renaming;
    uint32_t first[2];
    uint32_t waiting; // callers that have not been ordered yet
    bool queued, seen;
};

// There is a node for each unit, and a last one that stands between `call register` and every unit
// whose address is taken.
struct allocator {
    struct asm_linker *linker;
    struct asm_session *session;
    struct isa_object *program;
    struct node *nodes;
    uint32_t count;
    ISA_VECTOR(struct edge) edges;
    ISA_VECTOR(uint32_t) queue;
    isa_register_set shared;
};

#define EACH_EDGE(item, allocator, node, direction)                                                \
    for (struct edge * (item) = edge_at(allocator, (allocator)->nodes[node].first[direction]);     \
         (item); (item) = edge_at(allocator, (item)->next[direction]))

static struct edge *edge_at(const struct allocator *allocator, uint32_t index) {
    return index == NONE ? NULL : &allocator->edges.items[index];
}

static void add_edge(struct allocator *allocator, uint32_t from, uint32_t to,
                     const struct isa_call *call) {
    struct node *caller = &allocator->nodes[from], *callee = &allocator->nodes[to];
    isa_push(&allocator->session->pool, &allocator->edges,
             {call->held, call->offset, {to, from}, {caller->first[DOWN], callee->first[UP]}});
    caller->first[DOWN] = callee->first[UP] = (uint32_t)allocator->edges.count - 1;
    callee->waiting++;
}

static void build_graph(struct allocator *allocator) {
    const struct isa_object *program = allocator->program;
    const struct isa_unit *units = program->units.items;
    uint32_t indirect = allocator->count - 1;
    for (uint32_t i = 0; i < allocator->count; i++) {
        struct node *node = &allocator->nodes[i];
        node->first[DOWN] = node->first[UP] = NONE;
        node->fixed[DOWN] = node->fixed[UP] = i == indirect ? 0 : units[i].fixed;
        if (i != indirect && units[i].compiled)
            node->fixed[DOWN] = isa_set_of(ASM_LRM_STACK_POINTER);
        asm_renaming_reset(&node->renaming);
    }
    ISA_EACH (call, &program->calls) {
        const struct isa_unit *caller = isa_object_unit(program, call->offset), *callee;
        struct isa_instruction instruction;
        uint32_t target;
        if (!asm_decode_at(program, call->offset, &instruction))
            continue;
        if (!asm_target_of(&instruction, &target))
            add_edge(allocator, (uint32_t)(caller - units), indirect, call);
        else if (!asm_is_within(caller, target) && (callee = isa_object_unit(program, target)))
            add_edge(allocator, (uint32_t)(caller - units), (uint32_t)(callee - units), call);
    }
    for (uint32_t i = 0; i + 1 < indirect; i++) {
        struct isa_call last = {.offset = units[i].end - ISA_WORD_BYTES};
        struct isa_instruction instruction;
        if (units[i].end > units[i].start && !units[i].compiled &&
            units[i + 1].kind != ISA_UNIT_KERNEL &&
            asm_decode_at(program, last.offset, &instruction) && asm_goes_on(&instruction))
            add_edge(allocator, i, i + 1, &last); // it may run on into the next
    }
    for (uint32_t i = 0; i < indirect; i++)
        if (allocator->linker->address_taken[i] && units[i].kind != ISA_UNIT_KERNEL)
            add_edge(allocator, indirect, i, &(struct isa_call){.offset = units[i].start});
}

static void enqueue(struct allocator *allocator, uint32_t index) {
    if (!allocator->nodes[index].queued)
        isa_push(&allocator->session->pool, &allocator->queue, index);
    allocator->nodes[index].queued = true;
}

// Queues every node, callers before callees as far as there are no cycles.
static void enqueue_in_order(struct allocator *allocator) {
    for (uint32_t i = 0; i < allocator->count; i++)
        if (!allocator->nodes[i].waiting)
            enqueue(allocator, i);
    for (size_t next = 0, unordered = 0; next < allocator->count; next++) {
        while (next == allocator->queue.count)
            enqueue(allocator, (uint32_t)unordered++);
        EACH_EDGE (edge, allocator, allocator->queue.items[next], DOWN)
            if (!--allocator->nodes[edge->ends[DOWN]].waiting)
                enqueue(allocator, edge->ends[DOWN]);
    }
}

static void spread_fixed(struct allocator *allocator, enum direction direction) {
    for (uint32_t i = 0; i < allocator->count; i++)
        enqueue(allocator, i);
    for (size_t next = 0; next < allocator->queue.count; next++) {
        uint32_t index = allocator->queue.items[next];
        isa_register_set fixed = allocator->nodes[index].fixed[direction];
        allocator->nodes[index].queued = false;
        EACH_EDGE (edge, allocator, index, direction) {
            isa_register_set *theirs = &allocator->nodes[edge->ends[direction]].fixed[direction];
            if (fixed & ~*theirs)
                enqueue(allocator, edge->ends[direction]);
            *theirs |= fixed;
        }
    }
    allocator->queue.count = 0;
}

// ---- When registers run out

static bool calls_itself(struct allocator *allocator, uint32_t start, struct edge **through) {
    EACH_EDGE (first, allocator, start, DOWN) {
        allocator->queue.count = 0;
        if (first->held)
            isa_push(&allocator->session->pool, &allocator->queue, first->ends[DOWN]);
        for (size_t next = 0; next < allocator->queue.count; next++) {
            uint32_t index = allocator->queue.items[next];
            *through = first;
            if (index == start)
                return true;
            if (!allocator->nodes[index].seen)
                EACH_EDGE (edge, allocator, index, DOWN)
                    isa_push(&allocator->session->pool, &allocator->queue, edge->ends[DOWN]);
            allocator->nodes[index].seen = true;
        }
    }
    for (uint32_t i = 0; i < allocator->count; i++)
        allocator->nodes[i].seen = false;
    return false;
}

static const char *names_held(struct allocator *allocator, const struct edge *edge,
                              isa_register_set bank) {
    struct isa_buffer *text = &allocator->session->scratch;
    ISA_EACH (name, &allocator->program->registers)
        if (name->naming == ISA_NAMING_OWN && name->start <= edge->offset &&
            edge->offset < name->end && isa_set_of(name->reg) & edge->held & bank)
            isa_buffer_printf(text, "%s%s", text->size ? ", " : "", name->name);
    return asm_intern_buffer(allocator->session, text)->text;
}

static struct asm_location location_of(struct allocator *allocator, uint32_t offset) {
    return asm_location_of_code(allocator->session, allocator->program, offset);
}

static const char *name_of(const struct allocator *allocator, uint32_t index) {
    const char *name = allocator->program->units.items[index].name;
    return *name ? name : "(code outside any function)";
}

// The call into a node that brings the most registers of a bank with it.
static struct edge *heaviest_caller(struct allocator *allocator, uint32_t index,
                                    isa_register_set bank) {
    struct edge *heaviest = NULL;
    unsigned most = 0;
    EACH_EDGE (edge, allocator, index, UP) {
        unsigned count = isa_set_count(edge->held & bank) +
                         isa_set_count(allocator->nodes[edge->ends[UP]].outer & bank);
        if (count > most) {
            most = count;
            heaviest = edge;
        }
    }
    return heaviest;
}

static void report_shortage(struct allocator *allocator, uint32_t index, unsigned code) {
    enum { LONGEST_CHAIN = 64 };
    struct asm_session *session = allocator->session;
    const struct isa_unit *unit = &allocator->program->units.items[index];
    const struct node *node = &allocator->nodes[index];
    isa_register_set bank = asm_register_bank(code);
    struct edge *edge;
    for (uint32_t up = index, steps = 0; steps < LONGEST_CHAIN; steps++, up = edge->ends[UP]) {
        if (calls_itself(allocator, up, &edge)) {
            asm_error(session, location_of(allocator, edge->offset),
                      "this call leads back to '%s', which would overwrite what it holds: %s",
                      name_of(allocator, up), names_held(allocator, edge, edge->held));
            return;
        }
        if (!(edge = heaviest_caller(allocator, up, bank)))
            break;
    }
    asm_error(
        session, location_of(allocator, unit->start),
        "'%s' needs %u %s%s for its names, but of the %u its callers hold %u, and %u more are "
        "used by number or declared at file level",
        name_of(allocator, index), isa_set_count(unit->named & bank), asm_bank_name(code),
        asm_plural(isa_set_count(unit->named & bank)), isa_set_count(bank),
        isa_set_count(node->outer & bank),
        isa_set_count((node->fixed[DOWN] | node->fixed[UP] | allocator->shared) & bank &
                      ~node->outer));
    for (unsigned steps = 0;
         steps < LONGEST_CHAIN && (edge = heaviest_caller(allocator, index, bank)); steps++) {
        index = edge->ends[UP];
        if (edge->held & bank)
            asm_note(session, location_of(allocator, edge->offset), "at this call '%s' holds %s",
                     name_of(allocator, index), names_held(allocator, edge, bank));
    }
}

// ---- Placing names

// Names keep their order, so those held longest stay lowest and leave callees the most room.
static bool place(struct allocator *allocator, uint32_t index, isa_register_set avoided) {
    struct node *node = &allocator->nodes[index];
    node->placed = 0;
    ISA_EACH_REGISTER (code, allocator->program->units.items[index].named) {
        isa_register_set available = asm_register_bank(code) & ~avoided & ~node->placed;
        if (!available) {
            report_shortage(allocator, index, code);
            return false;
        }
        asm_renaming_add(&node->renaming, code, isa_set_first(available));
        node->placed |= isa_set_of(isa_set_first(available));
    }
    return true;
}

static bool place_all(struct allocator *allocator) {
    enqueue_in_order(allocator);
    for (size_t next = 0; next < allocator->queue.count; next++) {
        uint32_t index = allocator->queue.items[next];
        struct node *node = &allocator->nodes[index];
        isa_register_set avoided =
            node->outer | node->fixed[DOWN] | node->fixed[UP] | allocator->shared;
        node->queued = false;
        if (node->placed & avoided && !place(allocator, index, avoided))
            return false;
        EACH_EDGE (edge, allocator, index, DOWN) {
            isa_register_set outer = node->outer | asm_rename_set(&node->renaming, edge->held);
            if (outer & ~allocator->nodes[edge->ends[DOWN]].outer)
                enqueue(allocator, edge->ends[DOWN]);
            allocator->nodes[edge->ends[DOWN]].outer |= outer;
        }
    }
    return true;
}

// Gives each name at file level one register for the whole program, and each part its renaming.
static bool place_shared(struct allocator *allocator, struct asm_renaming *renamings) {
    struct asm_session *session = allocator->session;
    struct asm_map chosen = {0};
    isa_register_set fixed = 0;
    ISA_EACH (unit, &allocator->program->units)
        fixed |= unit->fixed;
    ISA_EACH (part, &allocator->linker->parts) {
        asm_renaming_reset(renamings);
        for (const struct isa_shared_register *name = part->shared;
             name && name < part->shared + part->shared_count; name++) {
            uint32_t *code = asm_map_at(
                session, &chosen,
                asm_intern_format(session, "%s %s", asm_bank_name(name->reg), name->key));
            if (!*code)
                *code = (uint32_t)(1 + asm_pick_shared(name->reg, fixed | allocator->shared));
            if (!*code)
                return asm_fail(session, ASM_NOWHERE,
                                "no %s is left for the whole program to give to %s",
                                asm_bank_name(name->reg), name->key);
            allocator->shared |= isa_set_of(*code - 1);
            asm_renaming_add(renamings, name->reg, *code - 1);
        }
        renamings++;
    }
    return true;
}

static bool is_identity(const struct asm_renaming *renaming) {
    for (unsigned code = 0; code < ISA_REGISTER_CODES; code++)
        if (renaming->to[code] != code)
            return false;
    return true;
}

static void rewrite_part(struct allocator *allocator, const struct asm_part *part,
                         const struct asm_renaming *shared) {
    struct isa_object *program = allocator->program;
    for (size_t i = part->first_register;
         i < program->registers.count && program->registers.items[i].start < part->end; i++) {
        struct isa_object_register *name = &program->registers.items[i];
        if (name->naming == ISA_NAMING_SHARED)
            name->reg = shared->to[name->reg];
        else if (name->naming != ISA_NAMING_FIXED)
            name->reg =
                allocator->nodes[isa_object_unit(program, name->start) - program->units.items]
                    .renaming.to[name->reg];
    }
    for (size_t i = part->first_unit;
         i < program->units.count && program->units.items[i].start < part->end; i++) {
        struct isa_unit *unit = &program->units.items[i];
        struct asm_renaming *renaming = &allocator->nodes[i].renaming;
        for (size_t k = 0; k < part->shared_count; k++)
            if (!(isa_set_of(part->shared[k].reg) & (unit->named | unit->fixed)))
                asm_renaming_add(renaming, part->shared[k].reg, shared->to[part->shared[k].reg]);
        unit->named = allocator->nodes[i].placed;
        if (!is_identity(renaming))
            asm_rename_code(renaming, program, unit->start, unit->end);
    }
}

void asm_allocate_registers(struct asm_linker *linker) {
    struct isa_pool *pool = &linker->session->pool;
    struct isa_object *program = linker->program;
    struct allocator allocator = {linker, linker->session, program,
                                  .count = (uint32_t)program->units.count + 1};
    struct asm_renaming *shared = isa_pool_array(pool, struct asm_renaming, linker->parts.count);
    allocator.nodes = isa_pool_array(pool, struct node, allocator.count);
    for (size_t i = 0; i < program->units.count; i++)
        allocator.nodes[i].placed = program->units.items[i].named;
    build_graph(&allocator);
    spread_fixed(&allocator, DOWN);
    spread_fixed(&allocator, UP);
    if (!place_shared(&allocator, shared) || !place_all(&allocator))
        return;
    for (size_t i = 0; i < linker->parts.count; i++)
        rewrite_part(&allocator, &linker->parts.items[i], &shared[i]);
    ISA_EACH (kernel, &program->kernels)
        asm_rename_arguments(
            &allocator.nodes[isa_object_unit(program, kernel->entry) - program->units.items]
                 .renaming,
            kernel);
}
