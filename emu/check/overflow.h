// What the parts that look for overflow share. overflow.c explains them.
#ifndef EMU_CHECK_OVERFLOW_H
#define EMU_CHECK_OVERFLOW_H

#include "emu/check/checker.h"

// overflow.c

// Reports what assembly overflows. For compiled code it gives the PEs instead, and true if any.
bool check_find_overflow(const struct inspection *at, struct pe_set *wrapped);
// `use` ends the message.
void check_report_overflow(struct emu_checker *checker, uint32_t index,
                           const struct suspect *suspect, const char *use);

// fixed.c

bool check_start_fixed(struct emu_checker *checker);
void check_free_fixed(struct core_shadow *shadow);
// Before the instruction is looked at.
void check_note_fixed_variables(const struct inspection *at);
// Whether its result is fixed point, or a MAC's sum.
bool check_gives_fixed(const struct inspection *at);
void check_pass_fixed(const struct inspection *at);

// wraps.c

// An `fxmul` that turns an angle into turns, of which the whole ones wrap away.
bool check_makes_turns(const struct isa_instruction *instruction);
bool check_wraps_on_purpose(const struct emu_code *code, uint32_t index);

#endif
