; Every form once, and every suffix of each set once. It is not meant to be run.
.kernel forms
        .inout  tensor, u8[4]
start:
        mov     s9, 305419896
  @!p2  mov     v9, 305419896
        add     s9, s32, 305419896
        add     v9, v2, 305419896
        sub     s9, s32, 305419896
        sub     v9, v2, 305419896
        neg     s9, 305419896
        neg     v9, 305419896
        abs     s9, 305419896
        abs     v9, 305419896
        min     s9, s32, 305419896
  @!p2  min     v9, v2, 305419896
        max     s9, s32, 305419896
        max     v9, v2, 305419896
        minu    s9, s32, 305419896
        minu    v9, v2, 305419896
        maxu    s9, s32, 305419896
        maxu    v9, v2, 305419896
        carry   s9, s32, 305419896
        carry   v9, v2, 305419896
        add.sat s9, s32, 305419896
  @!p2  add.sat v9, v2, 305419896
        sub.sat s9, s32, 305419896
        sub.sat v9, v2, 305419896
        addu.sat s9, s32, 305419896
        addu.sat v9, v2, 305419896
        subu.sat s9, s32, 305419896
        subu.sat v9, v2, 305419896
        and     s9, s32, 305419896
        and     v9, v2, 305419896
        or      s9, s32, 305419896
  @!p2  or      v9, v2, 305419896
        xor     s9, s32, 305419896
        xor     v9, v2, 305419896
        andn    s9, s32, 305419896
        andn    v9, v2, 305419896
        not     s9, 305419896
        not     v9, 305419896
        clz     s9, 305419896
        clz     v9, 305419896
        popcount s9, 305419896
  @!p2  popcount v9, 305419896
        shl     s9, s32, 305419896
        shl     v9, v2, 305419896
        shr     s9, s32, 305419896
        shr     v9, v2, 305419896
        sra     s9, s32, 305419896
        sra     v9, v2, 305419896
        shl.sat s9, s32, 305419896
        shl.sat v9, v2, 305419896
        shr.round s9, s32, 305419896
  @!p2  shr.round v9, v2, 305419896
        sra.round s9, s32, 305419896
        sra.round v9, v2, 305419896
        sat     s9, s32, 305419896
        sat     v9, v2, 305419896
        satu    s9, s32, 305419896
        satu    v9, v2, 305419896
        pack8   s9, s32, 305419896
        pack8   v9, v2, 305419896
        pack16  s9, s32, 305419896
  @!p2  pack16  v9, v2, 305419896
        ext     s9, s22, 5, 7
        ext     v9, v22, 5, 7
        extu    s9, s22, 5, 7
        extu    v9, v22, 5, 7
        sel     s9, s22, s33, 305419896
        sel     v9, !p2, v3, 305419896
        mul     s9, s32, 305419896
        mul     v9, v2, 305419896
        mulh    s9, s32, 305419896
  @!p2  mulh    v9, v2, 305419896
        mulhu   s9, s32, 305419896
        mulhu   v9, v2, 305419896
        mad     s9, s22, s23, s24
        mad     v9, v22, v23, v24
        mad     s9, s22, -100000, s24
        mad     v9, v22, -100000, v24
        mad     s9, s22, s23, -100000
        mad     v9, v22, v23, -100000
        fxmul   s9, s32, 305419896, 24
  @!p2  fxmul   v9, v2, 305419896, 24
        fxmul   s9, s22, s23, s24
        fxmul   v9, v22, v23, v24
        div     s9, s32, 305419896
        div     v9, v2, 305419896
        rem     s9, s32, 305419896
        rem     v9, v2, 305419896
        divu    s9, s32, 305419896
        divu    v9, v2, 305419896
        remu    s9, s32, 305419896
  @!p2  remu    v9, v2, 305419896
        fxdiv   s9, s32, 305419896, 24
        fxdiv   v9, v2, 305419896, 24
        fxdiv   s9, s22, s23, s24
        fxdiv   v9, v22, v23, v24
        cvt.f32.f16 s9, 305419896
        cvt.f32.f16 v9, 305419896
        cvt.f16.f32 s9, 305419896
        cvt.f16.f32 v9, 305419896
        cvt.f32.fx s9, s32, 305419896
  @!p2  cvt.f32.fx v9, v2, 305419896
        cvt.fx.f32 s9, s32, 305419896
        cvt.fx.f32 v9, v2, 305419896
        cmp.eq  s9, s32, 305419896
        cmp.ne  s9, s32, 305419896
        cmp.lt  s9, s32, 305419896
        cmp.le  s9, s32, 305419896
        cmp.gt  s9, s32, 305419896
        cmp.ge  s9, s32, 305419896
        cmp.ltu s9, s32, 305419896
        cmp.leu s9, s32, 305419896
        cmp.gtu s9, s32, 305419896
        cmp.geu s9, s32, 305419896
        cmp.eq  v9, v2, 305419896
        cmp.ne  v9, v2, 305419896
  @!p2  cmp.lt  v9, v2, 305419896
        cmp.le  v9, v2, 305419896
        cmp.gt  v9, v2, 305419896
        cmp.ge  v9, v2, 305419896
        cmp.ltu v9, v2, 305419896
  @!p2  cmp.leu v9, v2, 305419896
        cmp.gtu v9, v2, 305419896
        cmp.geu v9, v2, 305419896
        cmp.eq  p5, v2, 305419896
        cmp.ne  p5, v2, 305419896
        cmp.lt  p5, v2, 305419896
        cmp.le  p5, v2, 305419896
        cmp.gt  p5, v2, 305419896
        cmp.ge  p5, v2, 305419896
        cmp.ltu p5, v2, 305419896
        cmp.leu p5, v2, 305419896
        cmp.gtu p5, v2, 305419896
        cmp.geu p5, v2, 305419896
        mov     p5, !p2
        mov     p5, 1
        not     p5, !p2
        and     p5, !p2, !p3
        or      p5, !p2, !p3
        xor     p5, !p2, !p3
        nop
        br      start
        br      s11
        br.eq   s21, s22, start
        br.ne   s21, s22, start
        br.lt   s21, s22, start
        br.le   s21, s22, start
        br.gt   s21, s22, start
        br.ge   s21, s22, start
        br.ltu  s21, s22, start
        br.leu  s21, s22, start
        br.gtu  s21, s22, start
        br.geu  s21, s22, start
        br.eq   s21, -100000, start
        br.ne   s21, -100000, start
        br.lt   s21, -100000, start
        br.le   s21, -100000, start
        br.gt   s21, -100000, start
        br.ge   s21, -100000, start
        br.ltu  s21, -100000, start
        br.leu  s21, -100000, start
        br.gtu  s21, -100000, start
        br.geu  s21, -100000, start
        br.any  !p1, start
        br.all  !p1, start
        br.none !p1, start
        call    start
        call    s11
        ret
        loop    305419896
        endloop
        barrier
        halt
        vote.any s9, !p2
        pick    s9, v12, 305419896
        nbr.north v9, v12, 305419896
  @!p2  nbr.south v9, v12, 305419896
        nbr.west v9, v12, 305419896
        nbr.east v9, v12, 305419896
        wrap.east v9, v12
        reduce.add.row v9, v12
  @!p2  reduce.add.col v9, v12
        reduce.min.row v9, v12
        reduce.min.col v9, v12
        reduce.max.row v9, v12
        reduce.max.col v9, v12
  @!p2  reduce.minu.row v9, v12
        reduce.minu.col v9, v12
        reduce.maxu.row v9, v12
        reduce.maxu.col v9, v12
        reduce.and.row v9, v12
  @!p2  reduce.and.col v9, v12
        reduce.or.row v9, v12
        reduce.or.col v9, v12
        reduce.xor.row v9, v12
        reduce.xor.col v9, v12
  @!p2  spread.row v9, v12, 305419896
        spread.col v9, v12, 305419896
        mac.i8.i8 v9, lrm[s23 + 12], ocm[s26], 107
        mac.i8.u8 v9, lrm[s23 + 12], ocm[s26], 107
        mac.i8.i16 v9, lrm[s23 + 12], ocm[s26], 107
  @!p2  mac.i8.i4 v9, lrm[s23 + 12], ocm[s26], 107
        mac.u8.i8 v9, lrm[s23 + 12], ocm[s26], 107
        mac.u8.u8 v9, lrm[s23 + 12], ocm[s26], 107
        mac.u8.i16 v9, lrm[s23 + 12], ocm[s26], 107
        mac.u8.i4 v9, lrm[s23 + 12], ocm[s26], 107
  @!p2  mac.i16.i8 v9, lrm[s23 + 12], ocm[s26], 107
        mac.i16.u8 v9, lrm[s23 + 12], ocm[s26], 107
        mac.i16.i16 v9, lrm[s23 + 12], ocm[s26], 107
        mac.i16.i4 v9, lrm[s23 + 12], ocm[s26], 107
        mac.i4.i8 v9, lrm[s23 + 12], ocm[s26], 107
  @!p2  mac.i4.u8 v9, lrm[s23 + 12], ocm[s26], 107
        mac.i4.i16 v9, lrm[s23 + 12], ocm[s26], 107
        mac.f16.f16 v9, lrm[s23 + 12], ocm[s26], 107
        mac.i16.i16 v9, lrm[48], lrm[80], 106
        dot.i16.i4 v9, lrm[s23 + 12], ocm[s26], 107
  @!p2  dot.i4.i8 v9, lrm[48], lrm[80], 106
        ld.u8   s9, ocm[s23 + 305419896]
        ld.i8   s9, ocm[s23 + 305419896]
        ld.u16  s9, ocm[s23 + 305419896]
        ld.i16  s9, ocm[s23 + 305419896]
        ld.u32  s9, ocm[s23 + 305419896]
        ld.i32  s9, ocm[s23 + 305419896]
        st.i32  ocm[s22 + s33], 305419896
        st.i16  ocm[s22 - 1193046], -1000
        ld.u8   v9, lrm[s23 + 12]
        st.i8   lrm[s22 + 12], -1000
  @!p2  ld.table.u16 v9, lrm[48], v14, 105
        st.table.i16 lrm[32], v13, 104, v25
        ld.tile.u32 v9, ocm[s23 + 305419896]
        ld.tile.i32 v9, ocm[s23], 305419896
        ld.tile.u8 v9, ocm[s23], 104, 105
        ld.tile.i8 lrm[32], ocm[s24], 105, 106
        ld.tile.u16 lrm[32], ocm[s24], s25, s26, s27, s28
        ld.tile.i16 lrm[s22], ocm[s24], s25, s26, s27, s28, s19
        st.tile.u32 ocm[s22 + 305419896], v24
        st.tile.i32 ocm[s22], v23, 305419896
        st.tile.u8 ocm[s22], v23, 104, 105
        st.tile.i8 ocm[s22], lrm[64], 105, 106
        st.tile.u16 ocm[s22], lrm[64], s25, s26, s27, s28
        st.tile.i16 ocm[s22], lrm[s24], s25, s26, s27, s28, s19
        bcast.u32 v9, ocm[s23 + 305419896]
        bcast.i32 lrm[s22 + 12], ocm[s25], 106
        gather.u8 v9, ocm[v13 + 305419896]
        gather.i8 lrm[s22 + 12], ocm[v15 + s26]
        scatter.u16 ocm[v12 + 305419896], v24
        scatter.i16 ocm[v12 + s23], lrm[s25 + 12]
        dma.in  ocm[s32], tensor[s34], 305419896
        dma.in  ocm[s22], tensor[s24], s25, s26, s27, s28
        dma.out tensor[s32], ocm[s34], 305419896
        dma.out tensor[s22], ocm[s24], s25, s26, s27, s28
        dma.wait
        dma.wait.in 305419896
        dma.wait.out 305419896
        dma.in  ocm[1193046], tensor[s24], 74565
        dma.out tensor[s22], ocm[1193046], 74565
        print   305419896
        print   !p1
        print   ""
        print   "%d", 305419896
        print   "%d %d", v22, v23
        print   "%d %d %d", v22, v23, v24
        print   "%d %d %d %d", v22, v23, v24, v25
        assert  -1000, "text"
        assert  !p1, "text"
        assert.eq v21, -1000, "text"
        assert.ne v21, -1000, "text"
        assert.lt v21, -1000, "text"
        assert.le v21, -1000, "text"
        assert.gt v21, -1000, "text"
        assert.ge v21, -1000, "text"
        assert.ltu v21, -1000, "text"
        assert.leu v21, -1000, "text"
        assert.gtu v21, -1000, "text"
        assert.geu v21, -1000, "text"
        region  "text"
        endregion "text"
        mov     v0, %pe
        mov     v0, %row
        mov     v0, %col
        mov     v0, %zero
        mov     v0, %n
        mov     v0, %pes
        mov     v0, %log_n
        mov     v0, %log_pes
        mov     v0, %m
        mov     v0, %ocm_size
        mov     v0, %core
        mov     v0, %cores
        halt
.endkernel
