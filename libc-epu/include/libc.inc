; Every macro of libc-epu. Its functions need no include: `call` finds them.
.once
.include "array.inc"
.include "dots.inc"
.include "double.inc"
.include "integer.inc"
.include "math.inc"
.include "print.inc"
.include "runtime.inc"
.include "stream.inc"
