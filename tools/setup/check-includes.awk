# The work of check-includes.sh, which has the table.

function complain(message) {
    print message >"/dev/stderr"
    failed = 1
}

function part_of(path, names) {
    if (path ~ /^emu\/include\//)
        return "epu"
    if (path ~ /^tools\/host\/include\//)
        return "epu-host"
    split(path, names, "/")
    return names[1] == "tools" ? "tools/" names[2] : names[1]
}

function exists(path, line, status) {
    status = (getline line <path)
    close(path)
    return status >= 0
}

# Empty for a system header, one that the build makes, and one beside the file.
function resolve(name) {
    if (exists("emu/include/" name))
        return "emu/include/" name
    if (exists("tools/host/include/" name))
        return "tools/host/include/" name
    return exists(name) ? name : ""
}

# Since a row names only earlier ones, the table cannot describe a circle.
BEGIN {
    rows = split(ENVIRON["LAYERS"], row, "\n")
    for (i = 1; i <= rows; i++) {
        count = split(row[i], names, " ")
        for (j = 2; j <= count; j++) {
            if (!(part_of(names[j]) in known))
                complain("the row of " names[1] " names " names[j] ", which does not come before it")
            allowed[names[1], names[j]] = 1
        }
        known[names[1]] = 1
    }
}

FNR == 1 {
    part = part_of(FILENAME)
    if (!(part in known))
        complain(FILENAME ": " part " has no row in check-includes.sh")
}

/^[ \t]*#[ \t]*include[ \t]*["<]/ {
    split($0, pieces, /["<>]/)
    path = resolve(pieces[2])
    other = part_of(path)
    if (pieces[2] ~ /\.\.\//)
        complain(FILENAME ":" FNR ": name " pieces[2] " from the top of the tree")
    else if (path != "" && other != part && !((part, other) in allowed) && !((part, path) in allowed))
        complain(FILENAME ":" FNR ": " part " may not include " pieces[2])
}

END {
    exit failed
}
