; What the matrix product and the convolution share.
.once
.include "dots.inc"
.include "integer.inc"
.include "stream.inc"

; Cuts the `bytes` of LRM at `from` into two halves of whole banks, so that loading one never stalls
; the products that read the other. `bytes` becomes the size of each.
.macro  halve_lrm halves, from, bytes
        add     bytes, bytes, from
        align_up halves[0], from, 256
        subu.sat bytes, bytes, halves[0]
        shr     bytes, bytes, 9
        shl     bytes, bytes, 8
        assert  bytes, "the LRM for a matrix function must hold two whole banks of 256 bytes"
        add     halves[1], halves[0], bytes
.endm
