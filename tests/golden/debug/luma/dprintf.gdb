set trace-commands on
set cycles off
dprintf again, "turn %d: PE 9 has %d of at most %d\n", turn, light[9], max(light)
dprintf 23, "the last turn\n" if turn == 2
continue
info breakpoints
reverse-continue
ignore 1 2
disable 2
continue
