; Draws a run of columns of one seg. model/walls.c does the same in C.
;
; The scalar unit works out where the wall lies, which sprites it can hide and which textures it
; shows. Then each PE takes one column of the screen, and divides the rows that nearer walls have
; left open in it:
;
;   was_first   ---------------
;               ceiling
;   top         ---------------  the front sector's ceiling
;               upper texture
;   open_first  ---------------  the back sector's ceiling
;               opening, which stays free for farther walls
;   open_end    ---------------  the back sector's floor
;               lower texture
;   bottom      ---------------  the front sector's floor
;               floor
;   was_end     ---------------
;
; A one-sided wall is drawn as an upper texture that reaches the floor. Loads and divides are
; started well before their results are needed, so the steps of two sums are often interleaved.
.once
.include "paint.inc"
.include "planes.inc"

.equ    LEAST_SCALE, 256                    ; a scale is the rows that a map unit covers, in 16.16
.equ    GREATEST_SCALE, 64.0
.equ    ROW_BITS, 12                        ; fraction bits in the row of a horizontal edge

.equ    FRONT, 0                            ; indices of the sectors before and behind the wall
.equ    BACK, 1
.equ    LEFT, 0                             ; indices of the run's first and last column
.equ    RIGHT, 1

.equ    INVISIBLE, 0                        ; kinds of wall
.equ    SOLID, 1
.equ    OPEN, 2

; Why a wall has no opening, as with a closed door. A one-sided wall has both bits.
.equ    SHUT_FROM_BELOW, 1                  ; the back ceiling is no higher than the front floor
.equ    SHUT_FROM_ABOVE, 2                  ; the back floor is no lower than the front ceiling

.sreg   front, floor_plane, ceiling_plane   ; the sector and planes of the leaf being drawn
.sreg   wall_seg, wall_first, wall_end      ; the seg's address, and the run of columns

; sa0 = the kind of wall_seg. It is invisible if it has no middle texture, and both of its sectors
; have the same floor and ceiling.
.func   classify_wall
        .alias  kind, sa0
        .sreg   back_number, back, middle, floor[2], ceiling[2], surfaces[2], differs
        ld.u16  back_number, ocm[wall_seg + seg.back]
        ld.u16  middle, ocm[wall_seg + seg.middle]
        mov     kind, SOLID
        br.eq   back_number, NO_SECTOR, done
        mad     back, back_number, sizeof(sector), sectors
        .rept   2, i
        ld.i16  floor[i], ocm[[front, back][i] + sector.floor]
        ld.i16  ceiling[i], ocm[[front, back][i] + sector.ceiling]
        ld.u32  surfaces[i], ocm[[front, back][i] + sector.floor_surface]   ; and the ceiling's
        .endr
        br.le   ceiling[BACK], floor[FRONT], done
        br.ge   floor[BACK], ceiling[FRONT], done
        xor     differs, surfaces[FRONT], surfaces[BACK]
        or      differs, differs, middle
        sel     kind, differs, OPEN, INVISIBLE
done:   ret
.endfunc

; ---- Where the wall lies

; distance = from the eye to a point. As in the game, it is the longer of dx and dy divided by the
; cosine of the angle to that axis, and anything from 16,384 units on counts as endless.
.macro  distance_to distance, point
        .sreg   dx, dy, longer, shorter, slope, angle, cosine, too_far
        from_eye dx, dy, point
        abs     dx, dx
        abs     dy, dy
        maxu    longer, dx, dy
        minu    shorter, dx, dy
        fxdiv   slope, shorter, longer
        sra     slope, slope, 16 - log2(SLOPES)
        clamp   slope, 0, SLOPES
        shl     slope, slope, 2
        ld.u32  angle, ocm[slope + TABLES + tables.arctangent]
        cosine_of cosine, angle
        fxdiv   distance, longer, cosine
        cmp.ge  too_far, distance, 16384.0
        sel     distance, too_far, MOST, distance
.endm

; Scalar only. The angle wraps round before the look-up, as the game's does.
.macro  cosine_of cosine, angle
        add     cosine, angle, QUARTER_TURN
        look_up cosine, SINE, cosine
.endm

; scale = the wall's scale in one column, within the limits:
;       (width / 2 * incidence) / (distance * centrality)
; `incidence` is the sine of the angle between the column's ray and the wall. `centrality` is the
; cosine of that between the ray and straight ahead.
.macro  scale_from scale, incidence, centrality, distance
        .sreg   focal_length, numerator, denominator, least_denominator, overflows
        shl     focal_length, width, 15
        fxmul   numerator, incidence, focal_length
        fxmul   denominator, centrality, distance
        fxdiv   scale, numerator, denominator
        sra     least_denominator, numerator, 16
        cmp.le  overflows, denominator, least_denominator
        clamp   scale, LEAST_SCALE, GREATEST_SCALE
        sel     scale, overflows, GREATEST_SCALE, scale
.endm

; Drops a perpendicular from the eye to the wall's line, and gives:
;   facing      the angle between straight ahead and the wall
;   distance    the perpendicular's length
;   offset      the column of the texture at the perpendicular's foot, in 16.16
;   scale[2]    the scale in the run's first and last column
.macro  locate facing, distance, offset, scale
        .sreg   start, start_bearing, direction, column_angle[2], to_start
        ld.u32  start, ocm[wall_seg + seg.from]
        ld.u16  direction, ocm[wall_seg + seg.angle]
        ld.u32  start_bearing, ocm[wall_seg + seg.bearing]
        ld.i16  offset, ocm[wall_seg + seg.x_offset]
        .scope
        .sreg   entry[2]
        shl     entry[LEFT], wall_first, 2
        shl     entry[RIGHT], wall_end, 2
        ld.u32  column_angle[LEFT], ocm[entry[LEFT] + TABLES + tables.column_angle]
        ld.u32  column_angle[RIGHT], ocm[entry[RIGHT] + TABLES + tables.column_angle - 4]
        .endscope
        distance_to to_start, start

        ; The eye, the seg's start and the foot make a right triangle, with `slant` at the eye.
        .sreg   turn, slant, complement, slant_sine, slant_cosine
        shl     direction, direction, 16
        sub     turn, direction, start_bearing
        add     turn, turn, QUARTER_TURN    ; from the start's bearing to the perpendicular's
        sub     facing, eye_angle, direction
        .free   start, start_bearing, direction
        abs     slant, turn
        minu    slant, slant, QUARTER_TURN
        look_up slant_sine, SINE, slant
        sub     complement, QUARTER_TURN, slant
        look_up slant_cosine, SINE, complement
        .free   slant, complement

        .sreg   incidence[2], centrality[2]
        .rept   2, i
        .sreg   ray_to_wall
        add     ray_to_wall, column_angle[i], facing
        look_up incidence[i], SINE, ray_to_wall
        cosine_of centrality[i], column_angle[i]
        .endr
        .free   column_angle

        .scope
        .sreg   along, backwards, foot_is_before_start
        fxmul   along, slant_sine, to_start ; from the start to the foot
        fxmul   distance, slant_cosine, to_start
        shl     offset, offset, 16
        neg     backwards, along
        cmp.ltu foot_is_before_start, turn, HALF_TURN
        sel     along, foot_is_before_start, backwards, along
        add     offset, offset, along
        .endscope
        scale_from scale[LEFT], incidence[LEFT], centrality[LEFT], distance
        scale_from scale[RIGHT], incidence[RIGHT], centrality[RIGHT], distance
.endm

; ---- Which sprites it can hide

; Adds an occluder for the wall, which sprites.inc will clip sprites against, and takes room for the
; opening of each column. openings = where column 0 of the screen would have its opening.
.macro  add_occluder openings, scale, scale_step
        .sreg   from, to, columns
        ld.u32  from, ocm[wall_seg + seg.from]
        ld.u32  to, ocm[wall_seg + seg.to]
        mad     openings, wall_first, -4, openings_end
        mad     openings_end, wall_end, 4, openings
        sub     occluders, occluders, sizeof(occluder)
        assert.leu openings_end, occluders, "this view has more walls than there is OCM left for"
        pack16  columns, wall_first, wall_end
        st.u32  ocm[occluders + occluder.columns], columns
        st.i32  ocm[occluders + occluder.scale], scale[LEFT]
        st.i32  ocm[occluders + occluder.last_scale], scale[RIGHT]
        st.u32  ocm[occluders + occluder.openings], openings
        st.u32  ocm[occluders + occluder.from], from
        st.u32  ocm[occluders + occluder.to], to
        st.i32  ocm[occluders + occluder.scale_step], scale_step
.endm

; Sets the new occluder's `hides_below`: the wall clips the feet of a sprite behind it if they are
; lower than this. The first row that applies gives the value:
;
;   the wall is `shut`                                              `always`
;   the floor drops behind the wall                                 the front floor's height
;   the back floor is above the eye, or there is a middle texture   `always`
;   otherwise                                                       `never`
;
; `heights` are the two floors, and `beyond` is `gt`. With the ceilings and `lt`, the same rules
; give `hides_above`. Changes sa0.
.macro  set_limit field, always, never, heights, beyond, shut, middle
        .alias  back_z, sa0
        .sreg   blocks_view
        shl     back_z, heights[BACK], 16
        cmp.{beyond} blocks_view, back_z, eye_z
        or      blocks_view, blocks_view, middle
        .alias  limit, sa0
        mov     limit, never
        sel     limit, blocks_view, always, limit
        .free   blocks_view
        .sreg   drops
        cmp.{beyond} drops, heights[FRONT], heights[BACK]
        sel     limit, drops, heights[FRONT], limit
        sel     limit, shut, always, limit
        st.i32  ocm[occluders + field], limit
.endm

; ---- What it shows

; Places a texture on the wall. Its top edge is at the height `anchor`, or its bottom edge if
; `stands` is not 0. address = that of its record, or 0 if `number` is 0. horizon = the row of the
; texture that is at eye level, in 16.16.
.macro  place_texture address, horizon, number, anchor, stands
        .sreg   record, y_offset, tallness, top_edge, rise
        mad     record, number, sizeof(texture), textures
        ld.i16  y_offset, ocm[wall_seg + seg.y_offset]
        ld.i16  tallness, ocm[record + texture.height]
        sel     address, number, record, 0
        add     top_edge, y_offset, anchor
        sel     rise, stands, tallness, 0
        add     top_edge, top_edge, rise
        above_eye horizon, top_edge
.endm

; The next two macros are parts of draw_wall. They fill in the registers that it declares under
; "What it shows", and the rest of the occluder.
.macro  choose_one_sided flags
        .sreg   middle, stands, anchor, limit
        ld.u16  middle, ocm[wall_seg + seg.middle]
        mov     lower, 0
        mov     lower_horizon, 0
        mov     ceiling[BACK], floor[FRONT] ; so the upper texture reaches the floor
        mov     floor[BACK], floor[FRONT]
        and     stands, flags, LOWER_UNPEGGED
        sel     anchor, stands, floor[FRONT], ceiling[FRONT]
        place_texture upper, upper_horizon, middle, anchor, stands
        mov     shows_floor, 1
        mov     shows_ceiling, 1
        mov     shut, SHUT_FROM_ABOVE | SHUT_FROM_BELOW
        mov     limit, MOST
        st.i32  ocm[occluders + occluder.hides_below], limit
        mov     limit, LEAST
        st.i32  ocm[occluders + occluder.hides_above], limit
        st.u32  ocm[occluders + occluder.see_through], 0
.endm

.macro  choose_two_sided flags, back_number, front_light
        .sreg   upper_number, lower_number, surfaces[2], back_light
        .alias  back_has_sky, sa3
        .scope
        .sreg   back, middle
        mad     back, back_number, sizeof(sector), sectors
        ld.i16  floor[BACK], ocm[back + sector.floor]
        ld.i16  ceiling[BACK], ocm[back + sector.ceiling]
        ld.u16  upper_number, ocm[wall_seg + seg.upper]
        ld.u16  lower_number, ocm[wall_seg + seg.lower]
        ld.u8   back_has_sky, ocm[back + sector.sky_ceiling]
        ld.u16  middle, ocm[wall_seg + seg.middle]
        ld.u32  surfaces[BACK], ocm[back + sector.floor_surface]    ; and the ceiling's above it
        ld.u32  surfaces[FRONT], ocm[front + sector.floor_surface]
        ld.i16  back_light, ocm[back + sector.light]
        .free   back

        .sreg   too_low, too_high
        cmp.le  too_low, ceiling[BACK], floor[FRONT]
        cmp.ge  too_high, floor[BACK], ceiling[FRONT]
        mad     shut, too_high, SHUT_FROM_ABOVE, too_low
        set_limit occluder.hides_below, MOST, LEAST, floor, gt, too_low, middle
        set_limit occluder.hides_above, LEAST, MOST, ceiling, lt, too_high, middle
        .sreg   see_through
        sel     see_through, middle, wall_seg, 0
        st.u32  ocm[occluders + occluder.see_through], see_through
        .endscope

        ; The front floor is drawn up to this wall if the back floor differs from it. If not, it
        ; runs on, and a farther wall draws it. The same goes for the ceiling.
        .sreg   differences, outdoors, light_differs
        xor     differences, surfaces[FRONT], surfaces[BACK]
        unpack  shows_floor, shows_ceiling, differences, 16
        .free   surfaces, differences

        ; With sky on both sides, the game draws no upper texture: the sky comes down in its place.
        sel     outdoors, ceiling_plane, 0, back_has_sky        ; the plane SKY is 0
        sel     ceiling[FRONT], outdoors, ceiling[BACK], ceiling[FRONT]
        xor     light_differs, back_light, front_light
        sel     shows_ceiling, outdoors, light_differs, shows_ceiling
        or      shows_floor, shows_floor, shut
        or      shows_ceiling, shows_ceiling, shut
        sel     upper_number, outdoors, 0, upper_number
        .free   back_light, outdoors, light_differs

        ; No heights are compared here: the loader gives 0 for a texture that has no room to show.
        .sreg   upper_stands, anchor
        andn    upper_stands, UPPER_UNPEGGED, flags
        sel     anchor, upper_stands, ceiling[BACK], ceiling[FRONT]
        place_texture upper, upper_horizon, upper_number, anchor, upper_stands
        .free   upper_number, upper_stands
        .sreg   lower_is_unpegged
        and     lower_is_unpegged, flags, LOWER_UNPEGGED
        sel     anchor, lower_is_unpegged, ceiling[FRONT], floor[BACK]
        place_texture lower, lower_horizon, lower_number, anchor, stands = 0
.endm

; A floor is seen only from above it, and a ceiling only from below. The sky is always seen.
.macro  hide_planes_that_face_away
        .sreg   z, in_view
        shl     z, floor[FRONT], 16
        cmp.lt  in_view, z, eye_z
        sel     shows_floor, in_view, shows_floor, 0
        shl     z, ceiling[FRONT], 16
        cmp.gt  in_view, z, eye_z
        sel     in_view, ceiling_plane, in_view, 1
        sel     shows_ceiling, in_view, shows_ceiling, 0
.endm

; ---- Its columns, one to a PE

; y = the row where the wall's edge at `map_height` crosses each column. If the edge lies exactly on
; a row, that is the row itself, or with `after` the next. `steps` counts columns from wall_first.
; Changes sa0 to sa3.
.macro  edge_row y, map_height, steps, scale, scale_step, after
        .alias  above, sa0                  ; the edge's height over the eye
        .alias  first_rise, sa1             ; its rows over the horizon, in the first column
        .alias  rise_step, sa2
        .alias  horizon_row, sa3
        .vreg   rise
        above_eye above, map_height
        sra     above, above, 16 - ROW_BITS
        fxmul   first_rise, above, scale
        fxmul   rise_step, above, scale_step
        mad     rise, steps, rise_step, first_rise
        shl     horizon_row, height, ROW_BITS - 1
        sub     y, horizon_row, rise
        .if     after
        sra     y, y, ROW_BITS
        add     y, y, 1
        .else
        add     y, y, (1 << ROW_BITS) - 1
        sra     y, y, ROW_BITS
        .endif
.endm

; Starts a gather of strip_cell = where each PE's column of a texture lies in the art.
.macro  fetch_columns address, column, live
        .sreg   list, last_column
        .alias  entry, strip_cell           ; in place, so that PEs that are not live get a value too
        ld.u32  list, ocm[address + texture.columns]
        ld.u16  last_column, ocm[address + texture.last_column]
        and     entry, column, last_column
        add     list, list, art
        shl     entry, entry, 2
  @live gather.u32 strip_cell, ocm[entry + list]
.endm

; Paints the rows from `first` to `end` with a texture.
.macro  paint_texture address, horizon, first, end, column, shade, live
        fetch_columns address, column, live
        mov     strip_horizon, horizon
        add     strip_cell, strip_cell, art
        or      strip_cell, strip_cell, shade
        paint_rows first, end, live
.endm

; Notes the rows that stay open: in open_rows for farther walls, and in `openings` for sprites. A
; shut wall leaves sprites no row, even where a missing texture leaves some to farther walls.
.macro  save_opening openings, first, end, column, shut, live
        .sreg   at, is_shut, bound
        .vreg   rows, opening
        pack8   rows, first, end
        shl     at, strip_x, 1
  @live st.tile.u16 ocm[at + open_rows], rows
        br.eq   shut, 0, 1f
        and     is_shut, shut, SHUT_FROM_ABOVE
        sel     bound, is_shut, height, 0
        max     first, first, bound
        and     is_shut, shut, SHUT_FROM_BELOW
        sel     bound, is_shut, 0, height
        min     end, end, bound
        pack8   rows, first, end
1:      pack16  opening, rows, column
        mad     at, strip_x, 4, openings
  @live st.tile.u32 ocm[at], opening
.endm

; A part of draw_wall: draws the live columns from strip_x on.
.macro  draw_columns live
        .vreg   was_first, was_end, top, bottom, open_first, open_end   ; see the picture above
        .vreg   steps, column, shade
        .scope
        .vreg   column_angle, was_open, column_scale, tangent, along
        .sreg   angles_at, rows_at, steps_before
        shl     angles_at, strip_x, 2
        shl     rows_at, strip_x, 1
        load_array u32, column_angle, ocm[angles_at + TABLES + tables.column_angle], live
        load_array u16, was_open, ocm[rows_at + open_rows], live
        sub     steps_before, strip_x, wall_first
        add     steps, %pe, steps_before
        mad     column_scale, steps, scale_step, scale
        divu    strip_step, -1, column_scale
        shade_at_scale shade, light, column_scale
        edge_row top, ceiling[FRONT], steps, scale, scale_step, after = 0

        ; The tangent of the angle between a ray and the perpendicular says where the ray hits.
        .alias  entry, tangent              ; in place, as in fetch_columns
        add     entry, column_angle, facing
        extu    entry, entry, FINE_SHIFT, log2(FINE_ANGLES / 2)
        shl     entry, entry, 2
  @live gather.i32 tangent, ocm[entry + TABLES + tables.tangent]
        edge_row bottom, floor[FRONT], steps, scale, scale_step, after = 1
        unpack  was_first, was_end, was_open, 8
        clamp   top, was_first, height
        clamp   bottom, 0, was_end
        mov     open_first, was_first
        mov     open_end, was_end
        br.eq   shows_ceiling, 0, 1f
        mov     open_first, top
1:      br.eq   shows_floor, 0, 1f
        mov     open_end, bottom
1:      fxmul   along, tangent, distance    ; from the hit to the perpendicular's foot
        sub     column, offset, along
        extu    column, column, 16, TEXTURE_COLUMN_BITS
        .endscope

        br.eq   upper, 0, 1f
        edge_row open_first, ceiling[BACK], steps, scale, scale_step, after = 1
        min     open_first, open_first, was_end
        max     open_first, open_first, top
        paint_texture upper, upper_horizon, top, open_first, column, shade, live
1:      br.eq   lower, 0, 1f
        edge_row open_end, floor[BACK], steps, scale, scale_step, after = 0
        max     open_end, open_end, open_first
        min     open_end, open_end, bottom
        paint_texture lower, lower_horizon, open_end, bottom, column, shade, live
1:      min     top, top, was_end
        max     bottom, bottom, was_first
        mark_plane ceiling_plane, shows_ceiling, was_first, top, live
        mark_plane floor_plane, shows_floor, bottom, was_end, live
        save_opening openings, open_first, open_end, column, shut, live
.endm

; Draws wall_seg from wall_first to wall_end.
.func   draw_wall
        .sreg   back_to, facing, distance, offset, scale, scale_step, openings
        mov     back_to, lr
        .scope
        .sreg   last_scale
        locate  facing, distance, offset, [scale, last_scale]
        .sreg   growth, steps
        sub     growth, last_scale, scale
        sub     steps, wall_end, wall_first
        sub     steps, steps, 1
        max     steps, steps, 1
        div     scale_step, growth, steps
        add_occluder openings, [scale, last_scale], scale_step
        .endscope

        ; What it shows
        .sreg   floor[2], ceiling[2]        ; heights, by FRONT and BACK
        .sreg   upper, lower                ; textures' records, or 0
        .sreg   upper_horizon, lower_horizon, light
        .sreg   shows_floor, shows_ceiling  ; not 0 if the front sector's plane ends at this wall
        .sreg   shut                        ; SHUT_ bits
        .scope
        .alias  back_number, sa0
        .alias  flags, sa1
        .alias  contrast, sa2
        ld.u16  back_number, ocm[wall_seg + seg.back]
        ld.u16  flags, ocm[wall_seg + seg.flags]
        ld.i16  contrast, ocm[wall_seg + seg.contrast]
        ld.i16  floor[FRONT], ocm[front + sector.floor]
        ld.i16  ceiling[FRONT], ocm[front + sector.ceiling]
        ld.i16  light, ocm[front + sector.light]
        br.ne   back_number, NO_SECTOR, two_sided
        choose_one_sided flags
        br      chosen
two_sided:
        choose_two_sided flags, back_number, light
chosen: wall_light light, contrast
        .endscope
        hide_planes_that_face_away
        extend_plane ceiling_plane, shows_ceiling, wall_first, wall_end
        extend_plane floor_plane, shows_floor, wall_first, wall_end

        .preg   live
        first_strips wall_first, wall_end, live
again:  draw_columns live
        next_strips wall_end, live, again
        mov     lr, back_to
        ret
.endfunc
