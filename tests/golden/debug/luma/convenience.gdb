set trace-commands on
set cycles off
until again
set $start = light
set $turns = 3
set $corner = light[63]
continue
reverse-next 4
print $corner
print $start[7, 7] >> $turns == light[63]
print all($start >> $turns == light)
set $turns = $turns + 1
pe 0, 0..3
print $start
info values
print image[$turns..$turns + 1, 0, 0]
