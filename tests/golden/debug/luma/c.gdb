set trace-commands on
set cycles off
break 30 if tile == 1
dprintf 28, "tile %d: rings %d to %d\n", tile, min(ring), max(ring)
continue
print min(max(pixel, 150))
print min(table.gains)
print table.gains[1..3]
print shaded[*, 60:]
print sum(shaded[0][0..3]) + tile
set $before = pixel
set $half = gain[0] / 2.0f
print $half + 1
print max(pixel - $before)
