; The matrix product and the 3x3 convolution, from int8 to int32, as functions that a kernel calls.
;
;       epu_matmul job, lrm, lrm_bytes          c[R][C] = a[R][K] times b[C][K] transposed
;       epu_conv3x3 job, lrm, lrm_bytes         result[H][W][K] = image[H][W][C] by filters[K][3][3][C]
;
; The operands are in DDR. The job is a record in OCM that says where, and is not changed. The
; function works in the job's area of OCM and in the LRM that it is given, which must hold two whole
; banks of 256 bytes. It does one of `parts` even shares of the work and has no barrier, so the cores
; can share one product or each take its own. All of its transfers have ended when it returns.
.once
.include "record.inc"

.struct matrix_place
        .field  buffer, offset, u32
.endstruct

.struct matrix_share
        .field  work, work_bytes, u32           ; in OCM, aligned to 4
        .field  part, parts, u32
.endstruct

.struct matmul_job
        .field  share, matrix_share
        .field  a, b, c, matrix_place
        .field  rows, columns, depth, u32       ; R, C and K
        .field  a_pitch, b_pitch, c_pitch, u32  ; bytes from one row to the next
.endstruct

.struct conv3x3_job
        .field  share, matrix_share
        .field  image, filters, result, matrix_place
        .field  height, width, channels, count, u32     ; H, W, C and K
.endstruct

.equ    MATMUL_LRM_BYTES, 4096                  ; more than these is of no use, if aligned to 256
.equ    CONV3X3_LRM_BYTES, 2560

; Each fills in a job for whole tensors, which all the cores share, working in all of OCM after
; `__ocm_end`. Store to its fields afterwards for anything else.
.macro  matmul_describe job, c, a, b, rows, columns, depth
        .sreg   c_pitch
        shl     c_pitch, columns, 2
        matrix_describe job, a, 0, b, 0, c, 0, rows, columns, depth, depth, depth, c_pitch
.endm

.macro  conv3x3_describe job, result, image, filters, height, width, channels, count
        matrix_describe job, image, 0, filters, 0, result, 0, height, width, channels, count
.endm

.macro  matrix_describe job, fields...
        .sreg   room
        subu.sat room, %ocm_size, align(__ocm_end, 4)
        store_words job, align(__ocm_end, 4), room, %core, %cores, fields...
.endm

; Calls either function, with a whole `.lrm` buffer.
.macro  matrix_call function, job, buffer
        mov     sa0, job
        mov     sa1, buffer
        mov     sa2, sizeof(buffer)
        call    function
.endm
