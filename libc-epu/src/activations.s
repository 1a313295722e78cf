; fx_tanh, fx_erf and fx_gelu as functions. They are apart from math.s so that a program which
; calls only those carries no more code than it needs.
.include "functions.inc"
.include "math.inc"

        functions_of "tanh", fx_tanh, 1, 1
        functions_of "erf", fx_erf, 1, 1
        functions_of "gelu", fx_gelu, 1, 1
