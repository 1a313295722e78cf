// Finds mistakes that do not trap. docs/guide/checker.md says what counts as one.
//
// A checker observes every launch on its device. It remembers which OCM bytes earlier launches
// wrote, so make it before the first.
#ifndef EMU_CHECK_CHECK_H
#define EMU_CHECK_CHECK_H

#include <epu.h>

enum emu_finding_kind {
    EMU_FINDING_UNWRITTEN_REGISTER,
    EMU_FINDING_UNWRITTEN_LRM,
    EMU_FINDING_UNWRITTEN_OCM,
    EMU_FINDING_OUTSIDE_BUFFER,
    EMU_FINDING_SCATTER_CONFLICT,
    EMU_FINDING_UNWRITTEN_OUTPUT,
    EMU_FINDING_DDR_RACE,
    EMU_FINDING_OVERFLOW,
    EMU_FINDING_KINDS,
};

enum { EMU_MAX_FINDINGS = 100 };

// One for each kind and instruction. `place` describes the first time, and its `kind` is unused.
struct emu_finding {
    enum emu_finding_kind kind;
    epu_trap place;
    uint64_t times;
    uint32_t lr; // at that time, or 0
};

struct emu_checker;

// NULL when memory runs out. Free it before closing the device.
struct emu_checker *emu_checker_new(epu_device *device);
void emu_checker_free(struct emu_checker *checker);

// Which results must fit in a signed word.
enum emu_overflows {
    EMU_OVERFLOWS_NONE,
    EMU_OVERFLOWS_FIXED, // fixed-point numbers and the MAC units' sums
    EMU_OVERFLOWS_ALL,
};

// Call it between launches. A new checker looks for none.
void emu_checker_find_overflows(struct emu_checker *checker, enum emu_overflows which);

// The last launch's findings in the order found, and NULL past the last.
const struct emu_finding *emu_checker_finding(const struct emu_checker *checker, size_t index);

// False if memory ran out, so that the last launch was not wholly checked.
bool emu_checker_is_complete(const struct emu_checker *checker);

// Such as "unwritten-lrm".
const char *emu_finding_name(enum emu_finding_kind kind);

#endif
