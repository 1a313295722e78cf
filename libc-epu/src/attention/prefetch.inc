; The body of epu_attend_prefetch: asks for the first sa2 rows of K in block sa1.

        .allow  unused                      ; the registers of a whole job
        .include "job.inc"
        .include "blocks.inc"
        .sreg   to, keys, buffer, from, bytes

        ld.i32  depth, ocm[job + ATTEND_DEPTH]
        ld.i32  buffer, ocm[job + ATTEND_K_BUFFER]
        ld.i32  from, ocm[job + ATTEND_K_OFFSET]
        count_slots
        locate  to, keys, sa1
        minu    keys, keys, sa2
        mul     bytes, sa1, depth
        mad     from, bytes, BLOCK, from
        mul     bytes, keys, depth
        dma.in  ocm[to], buffer[from], bytes
        mad     keys, sa1, BLOCK, keys
        or      keys, keys, PREFETCHED
        st.i32  ocm[job + ATTEND_RESIDENT], keys
        ret
