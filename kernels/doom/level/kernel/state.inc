; What the phases of a frame share: the cells, the camera, and small macros.
.once
.include "array.inc"
.include "records.inc"

; A cell says where a pixel's colour will come from. It is either a texel's address with a row of
; COLORMAP above it, or, until the planes are resolved, PLANE | cut << 16 | surface.
.equ    SHADE_BIT, 26
.equ    PLANE, 0x80000000
.equ    SKY, 0                              ; in place of a plane
.equ    CELL_BATCH, 4096                    ; at least; whole batches are cleared and shaded

; What the eye sees along one column of the screen.
.struct ray
        .field  secant, cosine, sine, i32
        .field  sky, u32                    ; the cell of the sky's top texel
.endstruct

; A run of a wall that may hide a sprite or be seen through. The newest lies lowest in OCM.
.struct occluder
        .field  columns, from, to, u32
        .field  scale, last_scale, scale_step, i32
        .field  hides_below, hides_above, i32   ; it clips a sprite that reaches past these heights
        .field  openings, u32               ; where column 0 of the screen would have its opening
        .field  see_through, u32            ; the seg's address, or 0
.endstruct

; An opening is a word: the first row and the end row that a wall left open, a byte each, then the
; column of its texture.
.equ    TEXTURE_COLUMN_BITS, 12
.equ    DRAWN, 0x80000000

.struct sprite
        .field  scale, i32                  ; MOST if it is off the screen, or has been drawn
        .field  thing, u32
        .field  left, end, i32              ; columns of an endless screen
.endstruct

.assert sizeof(sprite) == 16, "image.c leaves this much room for each thing"

.ocm    cells, 4 * align(MAX_WIDTH * MAX_HEIGHT + 2, 4 * CELL_BATCH)  ; the largest array's batches
.ocm    rays, MAX_WIDTH * sizeof(ray)
.ocm    open_rows, MAX_WIDTH * 2            ; what nearer walls have left: first row, end row
.lrm    scale_glow, sizeof(tables.scale_glow)
.lrm    distance_glow, sizeof(tables.distance_glow)

.sreg   eye_x, eye_y, eye_z, eye_angle, width, height
.sreg   art, textures, sectors              ; addresses
.sreg   openings_end, occluders, sprites_end    ; lists that grow as the tree is walked

; ---- Records, one to a PE

; PE i loads element i of a dense array. The PEs that are not live go on with 0.
.macro  load_array type, value, at, live
        mov     value, 0
  @live ld.tile.{type} value, at
.endm

; The same for a field of record i, counting from the one at `records`.
.macro  load_field type, value, records, field, bytes, live
        mov     value, 0
        merge_field type, value, records, field, bytes, live
.endm

; The same, but the PEs that are not live keep their value.
.macro  merge_field type, value, records, field, bytes, live
        .sreg   at, row_bytes
        add     at, records, field
        shl     row_bytes, bytes, %log_n
  @live ld.tile.{type} value, ocm[at], row_bytes, bytes
.endm

.macro  store_field type, value, records, field, bytes, live
        .sreg   at, row_bytes
        add     at, records, field
        shl     row_bytes, bytes, %log_n
  @live st.tile.{type} ocm[at], value, row_bytes, bytes
.endm

; Moves on by one record for each PE, and goes to `again` while any are left.
.macro  next_records records, left, bytes, again
        mad     records, %pes, bytes, records
        sub     left, left, %pes
        br.gt   left, 0, again
.endm

; ---- Arithmetic, on scalar or PE registers

.macro  clamp value, least, most
        max     value, value, least
        min     value, value, most
.endm

.macro  unpack low, high, word, bits
        extu    low, word, 0, bits
        extu    high, word, bits, bits
.endm

; offset = the place of an angle in a table of words.
.macro  fine_offset offset, angle
        shr     offset, angle, FINE_SHIFT
        shl     offset, offset, 2
.endm

; Scalar only. `table` is SINE or COSINE.
.macro  look_up value, table, angle
        fine_offset value, angle
        ld.i32  value, ocm[value + table]
.endm

; dx, dy = a point, measured from the eye.
.macro  from_eye dx, dy, point
        shl     dx, point, 16
        and     dy, point, 0xffff0000
        sub     dx, dx, eye_x
        sub     dy, dy, eye_y
.endm

; y = a height of the map, measured from the eye.
.macro  above_eye y, map_height
        shl     y, map_height, 16
        sub     y, y, eye_z
.endm

; ---- Light

; shade = the upper bits of a cell, for a light from 0 to 15 that is `glow` rows brighter.
.macro  shade_of shade, light, glow
        mad     shade, light, 4, glow
        subu.sat shade, 15 * 4, shade
        min     shade, shade, 31
        shl     shade, shade, SHADE_BIT
.endm

; The same for a wall or a sprite, which is brighter the larger it is drawn.
.macro  shade_at_scale shade, light, scale
        shr     shade, scale, 12
        min     shade, shade, sizeof(scale_glow) - 1
        ld.table.u8 shade, lrm[scale_glow], shade, sizeof(scale_glow)
        shade_of shade, light, shade
.endm

; Turns a sector's light into a wall's.
.macro  wall_light light, contrast
        sra     light, light, 4
        add     light, light, contrast
        clamp   light, 0, 15
.endm
