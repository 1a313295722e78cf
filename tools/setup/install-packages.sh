#!/bin/sh
# Installs the missing packages of the named groups of packages.txt. An optional one that cannot be
# installed is left out.
# Usage: install-packages.sh GROUP...
set -eu

[ -z "${EPU_SKIP_SETUP:-}" ] || exit 0
groups=" $* "

# $1 is "optional", or empty for the others.
listed() {
    awk -v groups="$groups" -v kind="$1" \
        'index(groups, " " $1 " ") && $3 == kind && !seen[$2]++ { printf " %s", $2 }' \
        "$(dirname "$0")/packages.txt"
}

missing() {
    for package in $(listed "$1"); do
        # shellcheck disable=SC2016 # dpkg-query expands the field
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            printf ' %s' "$package"
    done
}

can_be_root() {
    [ "$(id -u)" -eq 0 ] || command -v sudo >/dev/null
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
    echo "Installing missing packages: $*" >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

is_on_offer() {
    LC_ALL=C apt-cache policy "$1" 2>/dev/null | grep -q 'Candidate: [0-9]'
}

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    optional=$(listed optional)
    echo "This is not Debian or Ubuntu. Install your system's equivalents of these packages:" >&2
    echo " $(listed '')${optional:+, and if it has them$optional}" >&2
    echo "Then run the same command with EPU_SKIP_SETUP=1." >&2
    exit 1
fi

needed=$(missing '')
if [ -n "$needed" ]; then
    if ! can_be_root; then
        echo "Packages are missing, and so is sudo. As root, run: apt-get install$needed" >&2
        exit 1
    fi
    as_root apt-get update -qq
    # shellcheck disable=SC2086 # one word for each package
    install_packages $needed
fi

for package in $(missing optional); do
    { can_be_root && is_on_offer "$package" && install_packages "$package"; } ||
        echo "Going on without the optional package $package." >&2
done
