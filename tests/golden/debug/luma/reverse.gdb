set trace-commands on
set cycles off
continue
reverse-next
reverse-next 4
print turn
reverse-next 2
print turn
next 2
print turn
reverse-next 100
