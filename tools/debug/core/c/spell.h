// Values and places, spelled as C has them.
#ifndef TOOLS_DEBUG_CORE_C_SPELL_H
#define TOOLS_DEBUG_CORE_C_SPELL_H

#include "tools/debug/core/c/evaluate.h"
#include "tools/debug/core/values/format.h"

// Appends a part of a value in one PE: "7", "GREEN", "{x = 1, y = {2, 3}}", "<optimised out>".
void c_spell_value(const struct scope *scope, const struct c_value *value, struct c_part part,
                   uint32_t pe, struct format format, struct isa_buffer *text);

// The type of the number that lies just at the place's first element, in a variable that the frame
// can see, or NULL. Its name, such as "rays[2].depth", is appended unless `text` is NULL.
const struct isa_type *c_name_place(const struct scope *scope, const struct place *place,
                                    struct isa_buffer *text);

#endif
