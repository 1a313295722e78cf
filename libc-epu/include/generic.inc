; Lets one macro serve both the scalar unit and the PEs, with registers of its result's kind.
.once

; Declares `name` as a scalar or PE register, whichever `model` is. A predicate belongs to the PEs.
.macro  register_like model, name
        .if     is_vreg(model) || is_preg(model)
        .vreg   name
        .else
        .sreg   name
        .endif
.endm

; Declares `name` as what `cmp` writes and `sel` reads when working on `model`.
.macro  condition_like model, name
        .if     is_vreg(model) || is_preg(model)
        .preg   name
        .else
        .sreg   name
        .endif
.endm

; Declares `name` as the two registers of a 64-bit value, low word first.
.macro  pair_like model, name
        .if     is_vreg(model) || is_preg(model)
        .vreg   name[2]
        .else
        .sreg   name[2]
        .endif
.endm

; Runs `op y, operands...` only where the condition holds. Scalars have no guards, and select.
.macro  only_where condition, op, y, operands...
        .if     is_vreg(y)
 @condition {op} y, operands...
        .else
        .sreg   changed
        {op}    changed, operands...
        sel     y, condition, changed, y
        .endif
.endm
