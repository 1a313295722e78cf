set trace-commands on
set cycles off
continue
print shaded[1][56]@8
last-write shaded[1][63]
last-write gain[63]
print ring
last-write ring[63]
backtrace
pe 63
next
print ring > RINGS
finish
