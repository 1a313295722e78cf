; Attention. rotate.inc makes a KV head's new keys, values and queries, this file keeps the cache,
; and libc-epu does the rest.
;
; Each core takes every %cores-th KV head, with the query heads that share it. But in decode the
; time goes into reading the cache, so if that is faster the cores share out the blocks of keys
; instead. early.inc says what the cores without a head do meanwhile.
;
; A head's cache is its int8 keys, its int8 values, a scale for each key and a scale for each value.
.once
.include "attention.inc"
.include "early.inc"
.include "plan.inc"
.include "rotate.inc"

.ocm    job, ATTEND_JOB_BYTES

.sreg   next_cache                              ; the offset of this layer's first head

; Writes what is the same in every head's job.
.macro  start_job
        .sreg   head_size, sharers, queries, views, results, work, work_bytes, capacity, word
        recall  head_size, sharers, queries, views, results, work, work_bytes, capacity
        mov     word, CACHE
        .irp    field, ATTEND_K_BUFFER, ATTEND_V_BUFFER, ATTEND_SCALE_BUFFER
        st.i32  ocm[job + field], word
        .endr
        add     word, position, count
        assert.leu word, capacity, "the cache is full"
        st.i32  ocm[job + ATTEND_LENGTH], word
        mul     word, sharers, count
        st.i32  ocm[job + ATTEND_COUNT], word
        st.i32  ocm[job + ATTEND_DEPTH], head_size
        st.i32  ocm[job + ATTEND_QUERIES], queries
        st.i32  ocm[job + ATTEND_VIEWS], views
        st.i32  ocm[job + ATTEND_RESULTS], results
        st.i32  ocm[job + ATTEND_WORK], work
        st.i32  ocm[job + ATTEND_WORK_BYTES], work_bytes
.endm

; bytes = the size of one head's cache.
.macro  measure_cache bytes, capacity, head_size
        add     bytes, head_size, 4
        mul     bytes, bytes, capacity
        shl     bytes, bytes, 1
.endm

; bytes = the size of one head's constants.
.macro  measure_constants bytes, sharers, head_size
        add     bytes, sharers, FIRST_BIAS + 2
        mad     bytes, bytes, head_size, bytes
        shl     bytes, bytes, 2
        add     bytes, bytes, 4
.endm

; Asks for those of the head's constants that the model uses.
.macro  receive_head_constants head
        .sreg   sharers, head_size, qk_norm, biased, from, bytes, used
        recall  sharers, head_size, qk_norm, biased
        measure_constants bytes, sharers, head_size
        mad     from, head, bytes, next_constant
        mov     used, QUERY_GAIN
        sel     used, qk_norm, KEY_OFFSET, used
        mad     used, used, head_size, used
        shl     used, used, 2
        add     used, used, 4
        sel     bytes, biased, bytes, used
        receive_constants from, bytes
.endm

; Asks for the head's keys, values and queries, in that order.
.macro  receive_head head
        .sreg   sharers, head_size, row_bytes, head_inputs, from, bytes, query_bytes, at
        recall  sharers, head_size, row_bytes, head_inputs
        shl     bytes, head_size, 2
        mul     query_bytes, sharers, bytes
        mad     from, bytes, 2, query_bytes
        mul     from, from, head
        add     at, from, query_bytes
        .rept   2
        receive head_inputs, bytes, at, row_bytes, bytes, count
        mad     head_inputs, count, bytes, head_inputs
        add     at, at, bytes
        .endr
        receive head_inputs, query_bytes, from, row_bytes, query_bytes, count
.endm

; Tells the job where the head's four arrays are.
.macro  locate_cache head
        .sreg   capacity, head_size, at
        recall  capacity, head_size
        measure_cache at, capacity, head_size
        mad     at, at, head, next_cache
        st.i32  ocm[job + ATTEND_K_OFFSET], at
        mad     at, capacity, head_size, at
        st.i32  ocm[job + ATTEND_V_OFFSET], at
        mad     at, capacity, head_size, at
        st.i32  ocm[job + ATTEND_K_SCALE_OFFSET], at
        mad     at, capacity, 4, at
        st.i32  ocm[job + ATTEND_V_SCALE_OFFSET], at
.endm

; Sends `count` items of `size` bytes to their places in the array at offset `array` of the cache.
.macro  append array, from, size
        .sreg   cache, bytes
        mov     cache, CACHE
        mul     bytes, count, size
        mad     array, position, size, array
        dma.out cache[array], ocm[from], bytes
.endm

.macro  append_rows
        .sreg   head_size, new_rows, arrays[4]
        recall  head_size, new_rows
        ld.i32  arrays[0], ocm[job + ATTEND_K_OFFSET]
        ld.i32  arrays[1], ocm[job + ATTEND_V_OFFSET]
        ld.i32  arrays[2], ocm[job + ATTEND_K_SCALE_OFFSET]
        ld.i32  arrays[3], ocm[job + ATTEND_V_SCALE_OFFSET]
        append  arrays[0], new_rows, head_size
        mad     new_rows, count, head_size, new_rows
        append  arrays[1], new_rows, head_size
        append  arrays[2], new_scales, 4
        append  arrays[3], new_scales + 4 * MAX_BATCH, 4
.endm

; Makes the job for KV head sa0, from block sa1 on. Unless sa2 is 0, the new rows join the cache.
.func   prepare_head
        .sreg   back, appends
        mov     back, lr
        mov     appends, sa2
        .region "rotate and cache"
        receive_head_constants sa0
        receive_head sa0
        locate_cache sa0
        mov     sa0, job
        mad     sa2, sa1, -ATTEND_BLOCK, position
        call    epu_attend_prefetch_scaled      ; the old keys come while the new are made
        br.eq   appends, 0, queries
        call    make_rows
        append_rows
queries:
        call    make_queries
        dma.wait.out 0
        .endregion
        mov     lr, back
        ret
.endfunc

; options = those for FP32 results, with the values' shift from the head's constants undone.
.macro  choose_options options
        ld.i32  options, ocm[the_plan + plan.vectors]
        ld.i32  options, ocm[options]
        add     options, options, ATTEND_FULL_ROWS + ATTEND_FP32 + ATTEND_MEAN_BITS
.endm

.macro  post_results head
        .sreg   sharers, head_size, results, head_inputs, row_bytes, bytes, at
        recall  sharers, head_size, results, head_inputs, row_bytes
        mul     bytes, sharers, head_size
        shl     bytes, bytes, 2
        mul     at, head, bytes
        dma.out outbox[at], ocm[results], bytes, count, row_bytes, bytes
        cmp.ne  at, results, head_inputs
        dma.wait.out at                         ; only if the next inputs would overwrite them
.endm

.macro  attend_whole_heads head, kv_heads
again:  br.ge   head, kv_heads, done
        mov     sa0, head
        mov     sa1, 0
        mov     sa2, 1
        call    prepare_head
        .region "fused softmax"
        mov     sa0, job
        choose_options sa1
        call    epu_attend_scaled
        .endregion
        post_results head
        add     head, head, %cores
        br      again
done:
.endm

; Tells epu_attend_part or epu_attend_merge where the head's digests are.
.macro  pass_digests head
        .sreg   sharers, head_size, keys
        recall  sharers, head_size
        add     keys, position, 1
        mov     sa3, DIGESTS
        attend_digest_bytes sa4, sharers, keys, head_size
        mul     sa4, sa4, head
.endm

; The core with a head's last block is the one that adds the new row to it.
.macro  digest_own_blocks kv_heads, blocks
        .sreg   at, left, head, first, end
        attend_own_blocks at, left, kv_heads, blocks
again:  attend_next_part head, first, end, at, left, blocks, done
        mov     sa0, head
        mov     sa1, first
        cmp.eq  sa2, end, blocks
        call    prepare_head
        .region "fused softmax"
        mov     sa0, job
        mov     sa1, ATTEND_FULL_ROWS
        mov     sa2, first
        pass_digests head
        mov     sa5, end
        call    epu_attend_part_scaled
        .endregion
        br      again
done:
.endm

; Brings in the first of the head's constants, the values' shift.
.macro  receive_value_shift head
        .sreg   sharers, head_size, from
        recall  sharers, head_size
        measure_constants from, sharers, head_size
        mad     from, head, from, next_constant
        receive_constants from, 4
        dma.wait
.endm

.macro  merge_own_heads head, kv_heads
again:  br.ge   head, kv_heads, done
        .region "fused softmax"
        receive_value_shift head
        mov     sa0, job
        choose_options sa1
        mov     sa2, 0
        pass_digests head
        call    epu_attend_merge
        .endregion
        post_results head
        add     head, head, %cores
        br      again
done:
.endm

; Steps over the layer's heads in the constants and in the cache.
.macro  pass_heads kv_heads
        .sreg   sharers, head_size, capacity, bytes
        recall  sharers, head_size, capacity
        measure_constants bytes, sharers, head_size
        mad     next_constant, bytes, kv_heads, next_constant
        measure_cache bytes, capacity, head_size
        mad     next_cache, bytes, kv_heads, next_cache
.endm

; Jumps to `label` unless the cores are to share the keys. Reading early wins back the time of as
; many blocks as the spare ring could hold, less a third in which the MAC units would catch up.
.macro  unless_sharing_keys kv_heads, blocks, label
        .sreg   results, head_inputs, spare_ring_bytes, head_size, regained
        recall  results, head_inputs, spare_ring_bytes, head_size
        br.eq   results, head_inputs, label     ; there is no room for digests
        measure_cache regained, ATTEND_BLOCK * 3 / 2, head_size
        divu    regained, spare_ring_bytes, regained
        attend_unless_sharing kv_heads, blocks, label, regained
.endm

; Attends in the layer that is sa0 from the end, where the last is 1.
.func   attend_heads
        .sreg   back, kv_heads, layers_left, head
        mov     back, lr
        mov     layers_left, sa0
        recall  kv_heads
        br.ne   count, 1, whole
        .scope
        .sreg   blocks
        add     blocks, position, 1
        attend_blocks blocks, blocks
        unless_sharing_keys kv_heads, blocks, whole
        digest_own_blocks kv_heads, blocks
        .endscope
        .region exchange
        barrier
        .endregion
        choose_team head, kv_heads, layers_left
        br.ge   head, kv_heads, during_merge
        merge_own_heads head, kv_heads
        br      done
whole:  choose_team head, kv_heads, layers_left
        br.ge   head, kv_heads, during_heads
        attend_whole_heads head, kv_heads
        br      done

        ; A core has time to read about as much as the busy ones do.
        .sreg   bytes, sharers, head_size
during_merge:
        recall  sharers, head_size
        attend_digest_bytes bytes, sharers, position, head_size
        br      early
during_heads:
        recall  head_size
        measure_cache bytes, position, head_size
early:  read_early bytes, layers_left
done:   pass_heads kv_heads
        exchange
        mov     lr, back
        ret
.endfunc
