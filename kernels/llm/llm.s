; A language model of the Llama, Qwen2 or Qwen3 family: one launch takes tokens to logits.
;
; A decode step reads every weight once and does little with it, so its whole aim is to keep each
; core's DMA port busy with weights. A prompt goes many tokens to a launch, which then share each
; weight, and the aim is to keep the MAC units busy. The same code does both.
;
;   project.inc   A matrix, with one output channel on each PE. Cores split the channels.
;   heads.inc     Attention. Cores split the KV heads, or their keys. Those that are left over
;                 read weights meanwhile (early.inc).
;
; After every operator the cores leave their parts of the result in a DDR mailbox and meet at a
; barrier. Each core keeps its own channels of the residual, and posts them as it adds to them.
;
; All arithmetic is on integers. A model's activations span a million to one, so each token's vector
; has its own binary point, chosen at run time. Results cross DDR in FP32's format, because the core
; that makes one cannot know where the others' largest will put that point.
;
; reference/ computes the same bits in C. device/ lays out the arguments.

.include "array.inc"
.include "plan.inc"
.include "project.inc"
.include "heads.inc"

; One tile of an embedding row, from int8 to the mailbox's format.
.macro  widen tiles, live, from, to, scale, bits
        .vreg   x
        mov     x, 0
  @live ld.tile.i8 x, ocm[from]
        mul     x, x, scale
        cvt.f32.fx x, x, bits
  @live st.tile.i32 ocm[to], x
        add     from, from, %pes
        mad     to, %pes, 4, to
.endm

; Posts the tokens' embeddings. A row of the table is a word of scale, then int8 values.
.macro  embed table, stride
        .sreg   t, width, bits, row_bytes, inputs, row, from, to, scale, bytes
        recall  width, row_bytes, inputs
        ld.i32  bits, ocm[the_plan + plan.embedding_fraction]
        ld.i32  row, ocm[the_plan + plan.ring]
        mov     t, %core
again:  br.ge   t, count, done
        shl     from, t, 2
        ld.i32  from, ocm[from + the_tokens]
        mul     from, from, stride
        dma.in  ocm[row], table[from], stride
        dma.wait
        ld.i32  scale, ocm[row]
        add     from, row, 4
        mov     to, inputs
        each_tile widen, width, 1, from, to, scale, bits
        mul     to, t, row_bytes
        shl     bytes, width, 2
        dma.out outbox[to], ocm[inputs], bytes
        add     t, t, %cores
        br      again
done:   exchange
.endm

; Starts the residual with this core's channels of the embeddings.
.macro  start_residual
        .sreg   width, residual, residual_bytes, row_bytes, from, bytes
        recall  width, residual, residual_bytes, row_bytes
        mul     from, residual_bytes, %core
        shl     bytes, width, 2
        subu.sat bytes, bytes, from
        br.eq   bytes, 0, done
        min     bytes, bytes, residual_bytes
        receive residual, residual_bytes, from, row_bytes, bytes, count
done:
.endm

; Brings the plan, the tokens, the matrices' records and the rotary frequencies into OCM.
.macro  receive_tables
        .sreg   bytes, at
        mov     at, the_plan
        dma.in  ocm[at], layout[0], sizeof(plan)
        shl     bytes, count, 2
        mov     at, the_tokens
        dma.in  ocm[at], tokens[0], bytes
        dma.wait
        ld.i32  record, ocm[the_plan + plan.matrices]
        ld.i32  next_constant, ocm[the_plan + plan.head_size]
        assert.geu record, __ocm_end, "the plan overlaps the kernel's own buffers"
        mul     bytes, MATRICES, sizeof(matrix)
        dma.in  ocm[record], matrices[0], bytes
        shl     next_constant, next_constant, 2
        mov     at, frequencies
        dma.in  ocm[at], constants[0], next_constant
.endm

.kernel forward
        .in     tokens, i32[BATCH]
        .param  count, i32                      ; how many of them to take
        .param  position, i32                   ; of the first; the cache holds all before it
        .param  wanted, i32                     ; how many, from the last back, get logits
        .inout  logits, f32[BATCH, VOCABULARY]  ; only the first `wanted` rows are written

        .inout  cache, u8[HEADS, HEAD_BYTES]
        .inout  mailbox0, u8[BATCH, ROW_BYTES]
        .inout  mailbox1, u8[BATCH, ROW_BYTES]
        .inout  digests, u8[DIGEST_BYTES]       ; for cores that share a head's keys
        .in     layout, i32[sizeof(plan) / 4]
        .in     matrices, i32[MATRICES, sizeof(matrix) / 4]
        .in     constants, i32[CONSTANTS]
        .in     embedding, u8[VOCABULARY, EMBEDDING_BYTES]
        .in     bank0, u32[BANK_WORDS]          ; the weights may outgrow one buffer
        .in     bank1, u32[BANK_WORDS]
        .in     bank2, u32[BANK_WORDS]
        .in     bank3, u32[BANK_WORDS]
        .in     bank4, u32[BANK_WORDS]
        .in     bank5, u32[BANK_WORDS]
        .in     bank6, u32[BANK_WORDS]
        .in     bank7, u32[BANK_WORDS]
        .assert cache == CACHE && constants == CONSTANT_TABLE && bank0 == FIRST_BANK
        .assert mailbox0 + mailbox1 == BOTH_MAILBOXES && digests == DIGESTS

        assert.ge %lrm_size, 4096, "the language model needs 4 KB of LRM in each PE"
        assert.le BATCH, MAX_BATCH, "too many tokens for one launch"
        assert.gt count, 0, "there must be a token"
        assert.le count, BATCH, "count is more than the tokens given"
        assert.leu wanted, count, "logits are wanted for more tokens than count"
        mov     outbox, mailbox0
        mov     next_cache, 0

        .region embedding
        receive_tables
        embed   embedding, EMBEDDING_BYTES
        start_residual
        start_job
        .endregion
        .free   BATCH, HEADS, HEAD_BYTES, ROW_BYTES, DIGEST_BYTES
        .free   CONSTANTS, EMBEDDING_BYTES, BANK_WORDS

        .sreg   layers
        shr     layers, MATRICES, log2(LAYER_MATRICES)
        .free   MATRICES
layer:  .region qkv
        project_to_mailbox
        .endregion
        .region attention
        mov     sa0, layers
        call    attend_heads
        .endregion
        .region out
        project_to_mailbox
        .endregion
        .region "gate and up"
        project_to_mailbox
        .endregion
        .region down
        project_to_mailbox
        .endregion
        sub     layers, layers, 1
        br.gt   layers, 0, layer

        br.eq   wanted, 0, done
        .region "output head"
        mov     sa0, logits
        shl     sa1, VOCABULARY, 2
        sub     sa2, count, wanted
        mov     count, wanted
        call    project
        .endregion
done:   halt
.endkernel
