; What the host tells the kernel, and what all its operators share. device/plan.h has the same
; two records.
.once

.equ    MAX_BATCH, 192                          ; tokens in one launch
.equ    MAX_HEAD, 256

; The kernel's buffer numbers, for the functions outside it.
.equ    CACHE, 2
.equ    BOTH_MAILBOXES, 3 + 4
.equ    DIGESTS, 5
.equ    CONSTANT_TABLE, 8
.equ    FIRST_BANK, 10

.struct plan
        .field  width, kv_heads, head_size, i32
        .field  sharers, i32                    ; query heads to each KV head
        .field  qk_norm, biased, i32
        .field  capacity, i32                   ; positions in the cache
        .field  finest, epsilon, i32            ; see rms_norm
        .field  embedding_fraction, i32
        .field  row_bytes, i32                  ; of one token in a mailbox
        .field  residual_bytes, i32             ; of one token in `residual`
        .field  row_limit, i32                  ; the longest vector that one row of PEs may take

        ; The rest are places in OCM. These last through the launch.
        .field  matrices, i32
        .field  residual, i32                   ; FP32: this core's channels of each token
        .field  vectors, i32                    ; the constants in use
        .field  spare_rings, spare_ring_bytes, i32      ; two for early.inc, and the size of each

        ; These serve a matrix.
        .field  inputs, i32                     ; FP32 from the mailbox, in two halves
        .field  operands, i32                   ; int16, for the MAC units
        .field  outputs, i32                    ; one tile of results on its way out
        .field  ring, ring_bytes, i32           ; weights, as they stream

        ; These serve a KV head, in the same room.
        .field  head_inputs, i32                ; FP32: the keys, the values, the queries
        .field  new_rows, i32                   ; int8: the keys, then the values
        .field  queries, views, results, i32    ; as attention.inc has them. In little OCM,
                                                ; the results are where the inputs were
        .field  work, work_bytes, i32
.endstruct

; What becomes of a matrix's products.
.equ    POSTED, 0
.equ    ADDED, 1                                ; to the residual, which is then posted
.equ    GATED, 2                                ; there are two for each channel, the gate and up

.struct matrix
        .field  bank, offset, i32               ; where core 0's share is; the others' follow it
        .field  channels, columns, i32
        .field  bits, group, groups, i32        ; 8 or 4; weights to a scale; scales to a channel
        .field  passes, i32                     ; 2 if GATED
        .field  tiles, lanes, i32               ; for each core; channels in each
        .field  normed, i32                     ; whether RMSNorm comes first
        .field  ending, i32                     ; POSTED, ADDED or GATED
        .field  total_shift, i32                ; bits dropped from each dot times its scale
        .field  total_fraction, i32             ; the scales' fraction bits, less those
        .field  early_ring, early_bytes, i32    ; 0, until early.inc reads that much into that ring
.endstruct

.ocm    the_plan, sizeof(plan)
.ocm    the_tokens, 4 * MAX_BATCH
.ocm    frequencies, 4 * MAX_HEAD

.sreg   count, position                         ; the kernel's arguments
.sreg   record                                  ; the next matrix's, in OCM
.sreg   next_constant                           ; a byte offset: the table is in the order of use
.sreg   outbox                                  ; the mailbox being written; the other is being read

; Loads each register from the field of the plan that has its name.
.macro  recall fields...
        .irp    field, fields
        ld.i32  field, ocm[the_plan + plan.{field}]
        .endr
.endm

; The same, from the matrix's record.
.macro  recall_matrix fields...
        .irp    field, fields
        ld.i32  field, ocm[record + matrix.{field}]
        .endr
.endm

; Waits until all cores have posted their parts. With two mailboxes, a core that runs ahead never
; overwrites what another has yet to read.
.macro  exchange
        .region exchange
        barrier
        sub     outbox, BOTH_MAILBOXES, outbox
        .endregion
.endm

; Starts copying `bytes` from each of `tokens` rows of the inbox, which are `row_bytes` apart from
; offset `from` on, to OCM at `to`, where they are `stride` apart.
.macro  receive to, stride, from, row_bytes, bytes, tokens
        .sreg   inbox
        sub     inbox, BOTH_MAILBOXES, outbox
        dma.in  ocm[to], inbox[from], bytes, tokens, stride, row_bytes
.endm

; Starts copying `bytes` of the constants, from offset `from`, to the plan's vectors.
.macro  receive_constants from, bytes
        .sreg   vectors, table
        recall  vectors
        mov     table, CONSTANT_TABLE
        dma.in  ocm[vectors], table[from], bytes
.endm
