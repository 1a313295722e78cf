// A place that holds values: a register, or a run or slice of elements in LRM, OCM or DDR.
#ifndef TOOLS_DEBUG_CORE_VALUES_PLACE_H
#define TOOLS_DEBUG_CORE_VALUES_PLACE_H

#include "tools/debug/core/source/names.h"

// A PLACE_VARIABLE is part of a C variable that has no home. It can only be watched.
enum place_kind { PLACE_REGISTER, PLACE_LRM, PLACE_OCM, PLACE_DDR, PLACE_VARIABLE };

enum { PLACE_ANY_PE = -1 };

struct value_type {
    epu_type type;
    uint32_t fraction_bits;
    bool is_wide; // has 64 bits, where the type has 32
};

struct place_axis {
    uint32_t count, stride; // the second in bytes
};

struct place {
    enum place_kind kind;
    struct value_type element;
    uint32_t slot; // a register's code, or the number of a buffer or variable
    uint32_t address;
    uint64_t count;
    int32_t pe; // of a place that each PE has: one of them, or PLACE_ANY_PE
    const struct isa_register_name *named; // how a register was named, or NULL
    uint32_t rank;                         // of a slice; 0 if the elements are adjacent
    struct place_axis axes[EPU_MAX_RANK];
};

static inline bool value_type_is_float(struct value_type type) {
    return type.type == EPU_F16 || type.type == EPU_F32;
}

static inline uint32_t place_element_bytes(const struct place *place) {
    return (uint32_t)epu_type_bytes(place->element.type) << place->element.is_wide;
}

static inline bool place_is_per_pe(const struct place *place) {
    return place->kind == PLACE_LRM || place->kind == PLACE_VARIABLE ||
           (place->kind == PLACE_REGISTER && isa_is_per_pe(place->slot));
}

// Whether it still stands for a different place in each PE.
static inline bool place_is_grid(const struct place *place) {
    return place_is_per_pe(place) && place->pe == PLACE_ANY_PE;
}

static inline struct place place_of_register(unsigned code, int32_t pe) {
    return (struct place){PLACE_REGISTER, {.type = EPU_I32}, .slot = code, .count = 1, .pe = pe};
}

// Of a register: false for the special ones.
static inline bool place_is_ordinary_register(const struct place *place) {
    return !(isa_register_class(place->slot) & (ISA_CLASS_UNIFORM | ISA_CLASS_POSITION));
}

// Reads a type's name: u8, i32, f16, fx24...
bool place_parse_type(const char *name, struct value_type *type);

// Finds what `name` or `name[indices]` refers to.
bool place_find(const struct scope *scope, const char *name, const int64_t *indices, size_t count,
                struct place *place, epu_error *error);

// How many elements lie between its start and the end of its memory.
uint64_t place_room(const struct emu_core *core, const struct place *place);
// Fails unless all of it lies in its memory.
bool place_check(const struct emu_core *core, const struct place *place, epu_error *error);

// Later elements lie at greater addresses.
uint32_t place_address(const struct place *place, uint64_t element);
// The first element that ends after the address, or the place's count.
uint64_t place_element_at(const struct place *place, uint64_t address);
// One of its elements in one PE.
struct place place_element(const struct place *place, uint64_t element, int32_t pe);

// The value of its first element, extended by its type. Floating-point types give their bits.
// `pe` is for a grid.
int64_t place_read(const struct emu_core *core, const struct place *place, uint32_t pe);
// The same, from the bits of an element.
int64_t place_extend(const struct place *place, uint64_t bits);
// Copies out all of a place in memory.
void place_read_bytes(const struct emu_core *core, const struct place *place, uint32_t pe,
                      void *to);

// Appends an expression for its first element.
void place_print(const struct scope *scope, const struct place *place, struct isa_buffer *text);

// ---- Selections

// The predicate that says which PEs are on: in compiled code those that are at this line, where
// that is known, and otherwise the next instruction's guard.
unsigned pe_mask(const struct emu_core *core);
bool pe_is_in_mask(const struct emu_core *core, unsigned mask, uint32_t pe);
bool pe_is_on(const struct emu_core *core, uint32_t pe);
// Whether any of the selected PEs is.
bool pe_is_any_on(const struct scope *scope);

static inline uint32_t selection_count(struct selection selection) {
    return (selection.rows.end - selection.rows.first) *
           (selection.columns.end - selection.columns.first);
}

// The selected PE with that index among them, row by row.
static inline uint32_t selection_pe(struct selection selection, uint32_t n, uint32_t index) {
    uint32_t width = selection.columns.end - selection.columns.first;
    return (selection.rows.first + index / width) * n + selection.columns.first + index % width;
}

static inline bool selection_holds(struct selection selection, uint32_t n, uint32_t pe) {
    return range_holds(selection.rows, pe / n) && range_holds(selection.columns, pe % n);
}

static inline struct selection selection_of_all(uint32_t n) {
    return (struct selection){{0, n}, {0, n}};
}

static inline struct selection selection_of_one(uint32_t n, uint32_t pe) {
    return (struct selection){{pe / n, pe / n + 1}, {pe % n, pe % n + 1}};
}

// The PEs whose copies the place stands for. A place that they share counts as PE 0's.
static inline struct selection place_pes(const struct scope *scope, const struct place *place) {
    if (place_is_grid(place))
        return scope->pes;
    return selection_of_one(scope->core->n, place_is_per_pe(place) ? (uint32_t)place->pe : 0);
}

#endif
