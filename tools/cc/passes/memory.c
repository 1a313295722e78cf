// Chooses an instruction for each load and store, by its memory and the shape of its address.
//
//               uniform             uniform + k x %pe, %row or %col     anything else
//     OCM       scalar access       tile                                gather or scatter
//     LRM       plain access        table look-up                       table look-up
//
// A pointer that may be into either gets both instructions, each under a test of the tag.
#include "tools/cc/passes/passes.h"

struct access {
    struct function *f;
    const struct inst *source;
    struct inst *guard, *address;
    struct inst *value; // to store, or for a load to keep where the guard is false
    bool stores;
    uint32_t size;
};

static struct inst *begin(const struct access *access, unsigned load, unsigned store) {
    struct inst *inst =
        new_machine(access->f, form_at(access->stores ? store : load), access->source->suffix);
    inst->is_volatile = access->source->is_volatile;
    inst->region = inst->local_region = access->source->region;
    inst->name = access->source->name;
    inst->is_indexed = memory_operand(inst->form, SPACE_OCM) >= 0;
    if (inst->form->simd) {
        GUARD(inst) = access->guard;
        KEPT(inst) = access->stores ? NULL : access->value;
    }
    return inst;
}

// Most forms have the address and the value as their first two operands.
static struct inst *build_access(const struct access *access, unsigned load, unsigned store,
                                 struct inst *address) {
    struct inst *inst = begin(access, load, store);
    OPERAND(inst, !access->stores) = address;
    if (access->stores)
        OPERAND(inst, 1) = access->value;
    return insert(access->f, inst);
}

static struct inst *build_tile(const struct access *access) {
    struct function *f = access->f;
    struct affine shape = build_affine(f, access->address);
    if (equals(shape.per_pe, access->size) && equals(shape.per_row, 0) &&
        equals(shape.per_column, 0))
        return build_access(access, OPCODE_DENSE_LOAD, OPCODE_DENSE_STORE, shape.base);
    struct inst *row_stride =
        OP2(f, add, shape.per_row, OP2(f, mul, special(f, ISA_N), shape.per_pe));
    struct inst *column_stride = OP2(f, add, shape.per_column, shape.per_pe);
    struct inst *tile = build_access(access, OPCODE_STRIDED_LOAD, OPCODE_STRIDED_STORE, shape.base);
    OPERAND(tile, 2) = row_stride;
    OPERAND(tile, 3) = column_stride;
    return tile;
}

static struct inst *lower_shared(const struct access *access) {
    struct function *f = access->f;
    if (!access->address->varying && !access->stores)
        return build_access(access, access->source->varying ? OPCODE_BROADCAST : OPCODE_SCALAR_LOAD,
                            0, access->address);
    if (!access->address->varying && !access->value->varying &&
        (!access->guard || access->guard->op == OP_SOME))
        return build_access(access, 0, OPCODE_SCALAR_STORE, access->address);
    if (is_affine(access->address))
        return build_tile(access);
    if (f->block->loop)
        remark(f->compiler, f->place,
               access->stores ? "this store is a scatter, not a tile: its address is not a uniform "
                                "one plus a multiple of the PE's index"
                              : "this load is a gather, not a tile: its address is not a uniform "
                                "one plus a multiple of the PE's index");
    return build_access(access, OPCODE_GATHER, OPCODE_SCATTER, access->address);
}

static struct inst *lower_local(const struct access *access) {
    struct function *f = access->f;
    if (!access->address->varying)
        return build_access(access, OPCODE_LOCAL_LOAD, OPCODE_LOCAL_STORE,
                            OPN(f, sub, access->address, LRM_TAG));
    // The table is the whole of LRM unless the object is known, and then the look-up checks the
    // index.
    const struct region *region = &access->source->region;
    bool is_known = region->start && region->size >= access->size;
    struct inst *start = is_known ? resolve(region->start) : constant(f, LRM_TAG);
    struct inst *bytes = is_known ? constant(f, region->size) : special(f, ISA_LRM_SIZE);
    struct inst *inst = begin(access, OPCODE_TABLE_LOAD, OPCODE_TABLE_STORE);
    unsigned first = !access->stores;
    OPERAND(inst, first) = OPN(f, sub, start, LRM_TAG);
    OPERAND(inst, first + 1) = element_index(f, access->address, start, access->size);
    OPERAND(inst, first + 2) = OPN(f, divu, bytes, access->size);
    if (access->stores)
        OPERAND(inst, 3) = access->value;
    return insert(f, inst);
}

static struct inst *lower_either(struct access access) {
    struct function *f = access.f;
    struct inst *guard = access.guard ? access.guard : truth(f, true);
    struct inst *is_local = OPN(f, geu, access.address, LRM_TAG);
    access.guard = OP2(f, and, guard, is_local);
    struct inst *local = lower_local(&access);
    access.guard = OP2(f, and, guard, OP1(f, not, is_local));
    access.value = access.stores ? access.value : local;
    return lower_shared(&access);
}

// A narrow store keeps only the low bits anyway.
static struct inst *without_extension(struct inst *value, uint32_t size) {
    uint32_t kept = size == 4 ? UINT32_MAX : (1u << 8 * size) - 1;
    bool is_idle =
        (IS(value, and) && is_number(value->args[1]) && (value->args[1]->number & kept) == kept) ||
        (IS(value, ext) && equals(value->args[1], 0) && value->args[2]->number >= 8 * size);
    return is_idle ? value->args[0] : value;
}

static void lower_access(struct function *f, struct inst *inst) {
    struct access access = {f,
                            inst,
                            GUARD(inst),
                            inst->args[0],
                            NULL,
                            inst->op == OP_STORE,
                            isa_element_bits(inst->suffix) / 8};
    if (access.stores)
        access.value = without_extension(inst->args[1], access.size);
    replace(inst, inst->region.space == SPACE_OCM   ? lower_shared(&access)
                  : inst->region.space == SPACE_LRM ? lower_local(&access)
                                                    : lower_either(access));
}

static struct inst *build_pick(struct function *f, struct inst *value, struct inst *pe) {
    struct inst *pick = new_machine(f, form_at(OPCODE_PICK), 0);
    OPERAND(pick, 1) = value;
    OPERAND(pick, 2) = pe;
    return insert(f, pick);
}

static struct inst *least_along(struct function *f, struct inst *value, enum isa_axis axis) {
    const struct isa_suffix *suffixes = isa_suffix_sets[ISA_SUFFIXES_REDUCTION].list;
    unsigned suffix = 0;
    while (suffixes[suffix].first != axis || suffixes[suffix].second != ISA_FUNCTION_minu)
        suffix++;
    struct inst *reduction = new_machine(f, form_at(OPCODE_REDUCE), suffix);
    OPERAND(reduction, 1) = value;
    return insert(f, reduction);
}

static struct inst *lower_first(struct function *f, struct inst *inst) {
    if (!inst->args[0]->varying)
        return inst->args[0];
    struct inst *pe = constant(f, 0);
    if (GUARD(inst) && GUARD(inst)->varying) {
        pe = OP3(f, sel, GUARD(inst), special(f, ISA_PE), constant(f, UINT32_MAX));
        pe = build_pick(f, least_along(f, least_along(f, pe, ISA_ALONG_ROW), ISA_ALONG_COLUMN),
                        constant(f, 0));
    }
    return build_pick(f, inst->args[0], pe);
}

// `for (i = pe_index(); i < n; i += pe_count())` counts on the scalar unit too, so that x[i] is a
// tile.
static void share_counters(struct function *f, struct loop *loop) {
    EACH_PHI (phi, loop->header) {
        struct counter counter;
        if (!phi->varying || !read_counter(loop, phi, &counter) || !is_affine(counter.start))
            continue;
        struct inst *shared = new_counter(f, loop, constant(f, 0), counter.step), *first = phi;
        while (first->op == OP_PHI)
            first = first->next;
        build_before(f, first);
        replace(phi, OP2(f, add, counter.start, shared));
    }
}

void lower_memory(struct function *f) {
    ISA_EACH (loop, &f->loops)
        if (is_simple(*loop))
            share_counters(f, *loop);
    resolve_uses(f);
    EACH_BLOCK (block, f)
        EACH_INST (inst, block) {
            resolve_operands(inst);
            build_before(f, inst);
            if (inst->op == OP_LOAD || inst->op == OP_STORE)
                lower_access(f, inst);
            else if (inst->op == OP_FIRST)
                replace(inst, lower_first(f, inst));
            else if (inst->op == OP_ANY && !inst->args[0]->varying)
                replace(inst, inst->args[0]);
        }
    EACH_BLOCK (block, f)
        EACH_INST (inst, block)
            if (inst->op == OP_SOME)
                replace(inst, inst->args[0]);
    resolve_uses(f);
}
