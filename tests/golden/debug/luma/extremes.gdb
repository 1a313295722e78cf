set trace-commands on
set cycles off
until again
print max(light)
print min(light)
print max(light) - min(light)
print min(max(%row, %col, 3))
print max(image)
print min(image[2])
print max(pixel.u8[0]@3)
print count(light == max(light))
break again if max(light) < 30000
continue
print turn
