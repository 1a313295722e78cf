// The listing: each instruction's address, encoding, source, and the stall that it is known to
// meet.
#ifndef ASM_PRINT_LISTING_H
#define ASM_PRINT_LISTING_H

#include "asm/common/session.h"
#include "isa/elf/object.h"

void asm_write_listing(struct asm_session *session, const struct isa_object *object,
                       struct isa_buffer *text);
// The same stalls as data, in session->stalls.
void asm_find_stalls(struct asm_session *session, const struct isa_object *object);

#endif
