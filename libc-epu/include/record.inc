; Records of words in OCM, in which a function gets more arguments than there are registers for.
.once

; Stores scalar registers and constants as consecutive words.
.macro  store_words address, values...
        .sreg   at, constant
        mov     at, address
        .rept   len(values), i
        .if     is_const(values[i])
        mov     constant, values[i]
        st.u32  ocm[at + 4 * i], constant
        .else
        st.u32  ocm[at + 4 * i], values[i]
        .endif
        .endr
.endm

; Loads consecutive words. `at` is a scalar register, and only the last of the others may be it.
.macro  load_words at, registers...
        .rept   len(registers), i
        ld.u32  registers[i], ocm[at + 4 * i]
        .endr
.endm
