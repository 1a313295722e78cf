set trace-commands on
set cycles off
define corners
    printf "%d %d %d %d\n", $arg0[0], $arg0[7], $arg0[56], $arg0[63]
end
define halve-until
    set $limit = 10000
    if $argc
        set $limit = $arg0
    end
    while light[63] > $limit
        until again
        corners light
    end
end
corners %pe
until again
halve-until 30000
print turn
help corners
break 26
commands
    if top[0] > 0
        corners top
    else
        echo none
    end
    continue
end
continue
