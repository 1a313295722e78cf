; The raycaster's data, as layout.h describes it, and the constants that it shares with model.c.

.equ MAP_SIDE, 16
.equ MAP_CELLS, MAP_SIDE * MAP_SIDE
.equ WALL_SIDE, 128
.equ FLAT_SIDE, 64
.equ FLAT_BIT, log2(FLAT_SIDE * FLAT_SIDE)   ; flat i starts at i << FLAT_BIT
.equ COLORS, 256
.equ SPRITE_TEXELS, 572 * 256               ; the palette follows them in the atlas
.equ TRANSPARENT, 247

.equ MAX_WIDTH, 320
.equ MAX_HEIGHT, 200
.equ BLOCK, 8
.equ BLOCK_SPRITES, 4
.equ MAX_BLOCKS, (MAX_WIDTH / BLOCK) * (MAX_HEIGHT / BLOCK)

; light = min(FULL_LIGHT, the cell's light + flash + GLOW / (depth + GLOW_OFFSET))
.equ FULL_LIGHT, 248
.equ GLOW, 400
.equ GLOW_OFFSET, 2.0
.equ Y_SIDE_LIGHT, 0.75                     ; walls that face north or south are dimmer

.equ FAR, 256.0                             ; a wall this far away covers no pixel

; The bytes of a map cell, by their first bits.
.equ CELL_WALL, 0
.equ CELL_LIGHT, 8
.equ CELL_CEILING, 16
.equ CELL_FLOOR, 24

.struct view
        .field  x, y, forward_x, forward_y, right_x, right_y, eye, fx16
        .field  flash, i32
.endstruct

.struct sprite
        .field  left, top, width, height, i32
        .field  depth, u, u_step, v, v_step, fx16
        .field  texels, pitch, light, i32
.endstruct

.equ BLOCK_BYTES, BLOCK_SPRITES * sizeof(sprite)

; The atlases of flats and walls share a buffer, so that one gather serves both.
.struct surface
        .field  flats, u8[384 * 256]
        .field  walls, u8[1024 * 512]
.endstruct

; What the column prepass leaves in LRM for each ray.
.struct column
        .field  ray, i16[2]                 ; x and y, with 14 fraction bits
        .field  depth, fx16
        .field  wall, i32                   ; light << 24 | its texture column's offset in the atlas
.endstruct
