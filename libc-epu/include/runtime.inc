; Start-up and the stack. A kernel needs them only to allocate OCM or to recurse.
.once

; Puts the stack at the top of OCM, and makes the rest above the program's buffers an empty heap.
.macro  startup stack_bytes = 4096
        mov     sa0, stack_bytes
        call    epu_start
.endm

; address = `bytes` bytes from the heap. `alignment` is a power of two. Traps if they do not fit.
.macro  allocate address, bytes, alignment = 4
        .if     is_sreg(alignment) && alignment == sa0
        .sreg   kept
        mov     kept, alignment
        .else
        .equ    kept, alignment
        .endif
        mov     sa0, bytes
        mov     sa1, kept
        call    epu_alloc
        mov     address, sa0
.endm

; Saves scalar and PE registers on the stack. `pop`, with the same list, brings them back.
.macro  push registers...
        .irp    register, registers
        .if     is_vreg(register)
        mad     sp, %pes, -4, sp
        st.tile.u32 ocm[sp], register
        .else
        sub     sp, sp, 4
        st.u32  ocm[sp], register
        .endif
        .endr
.endm

.macro  pop registers...
        .rept   len(registers), i
        .alias  register, registers[len(registers) - 1 - i]
        .if     is_vreg(register)
        ld.tile.u32 register, ocm[sp]
        mad     sp, %pes, 4, sp
        .else
        ld.u32  register, ocm[sp]
        add     sp, sp, 4
        .endif
        .endr
.endm
