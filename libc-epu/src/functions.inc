; Makes functions of the macros that serve both the PEs and the scalar unit.
.once

; The argument registers that hold a value of one word, or of two.
.macro  call_on_words operation, registers, result, first, second
        .if     result == 1
        .alias  y, registers[0]
        .else
        .alias  y, slice(registers, 0, 2)
        .endif
        .if     first == 1 && second == 0
        {operation} y, registers[0]
        .elif   first == 1
        {operation} y, registers[0], registers[1]
        .elif   second == 0
        {operation} y, slice(registers, 0, 2)
        .elif   result == 4
        {operation} y, slice(registers, 2, 2), slice(registers, 0, 2), slice(registers, 2, 2)
        .else
        {operation} y, slice(registers, 0, 2), slice(registers, 2, 2)
        .endif
.endm

; Defines epu_NAME on va0 up and epu_NAME_scalar on sa0 up. The numbers are the words of the result
; and of each argument.
.macro  functions_of name, operation, result, first, second = 0
.weak   epu_{name}
.func   epu_{name}
        call_on_words operation, [va0, va1, va2, va3], result, first, second
        ret
.endfunc
.weak   epu_{name}_scalar
.func   epu_{name}_scalar
        call_on_words operation, [sa0, sa1, sa2, sa3], result, first, second
        ret
.endfunc
.endm

; The same for macros whose names serve as they are.
.macro  same_functions result, first, second, operations...
        .irp    operation, operations
        functions_of operation, operation, result, first, second
        .endr
.endm
