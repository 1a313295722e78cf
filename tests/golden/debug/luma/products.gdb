set trace-commands on
set cycles off
continue
last-write below[3, 2]
last-write
last-write
last-write top[26]
last-write
last-write
last-write
last-write
last-write
last-write
last-write
last-write
