# Bash completion for epu, epu-doom and epu-llm. It asks the program for its --help, so it knows
# the commands and options of whichever version is installed.

_epu_commands() {
    "$1" --help 2>/dev/null |
        sed -nE 's/^(Usage:| +) epu-[a-z]+ ([a-z]+) .*/\2/p; s/^  ([a-z]+)  +[a-z].*/\1/p'
}

_epu_options() {
    "$1" "$2" --help 2>/dev/null | sed -nE '/^Example/,/^$/d; s/^  (-([^ ]| [^ ])*).*/ \1/p
        s/^(Usage:| +) epu[^ ]* '"$2"' //p' | grep -oE -- '[ []--?[A-Za-z][A-Za-z-]*' | tr -d ' ['
}

# The words that an option takes, if its help is "a|b" or a list such as "a (remark), b or c".
_epu_choices() {
    "$1" "$2" --help 2>/dev/null | sed -nE 's/ \([^)]*\)//g
        s/^  '"$3"' ([a-z0-9]+(\|[a-z0-9]+)+)( .*|$)/\1/p
        s/^  '"$3"' [A-Z]+  +([a-z0-9-]+((,| or) [a-z0-9-]+)+)$/\1/p' | sed -E 's/[|,]| or / /g'
}

_epu_mnemonics() {
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    "$1" isa --markdown 2>/dev/null |
        sed -nE 's/^\| `([a-z][a-z0-9.]*[a-z0-9])[^|]*\| [0-9a-f]{3}[ +<].*/\1/p'
}

# Offers nothing where a file belongs, and bash then completes file names.
_epu() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 command=${COMP_WORDS[1]} words=
    if ((COMP_CWORD == 1)); then
        words="$(_epu_commands "$program") --help --version"
    elif [[ ! $command =~ ^[a-z]+$ ]]; then
        words=
    elif [[ $word == -* ]]; then
        words="$(_epu_options "$program" "$command") --help"
    elif [[ $previous =~ ^--[a-z-]+$ ]]; then
        words=$(_epu_choices "$program" "$command" "$previous")
        [[ $words || $program != *epu ]] || words=$(_epu_choices "$program" run "$previous")
    elif [[ $command == isa ]]; then
        words=$(_epu_mnemonics "$program")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word" | sort -u)
}

complete -o default -F _epu epu epu-doom epu-llm
