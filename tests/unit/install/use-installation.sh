#!/bin/sh
# Uses an installation as a stranger would, in an empty folder and with nothing from the checkout:
# their own kernel against libc-epu, a frame, and host programs built with pkg-config.
# Usage: use-installation.sh PREFIX        CC may hold flags, and LIBDIR is as for make install
set -eu

prefix=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export PATH="$prefix/bin:$PATH"
if [ "$prefix" != /usr ]; then
    export LD_LIBRARY_PATH="${LIBDIR:-$prefix/lib}"
    export PKG_CONFIG_PATH="$LD_LIBRARY_PATH/pkgconfig"
fi

# expect TEXT COMMAND...
expect() {
    text=$1
    shift
    if ! "$@" >printed 2>&1 || ! grep -qF -- "$text" printed; then
        printf '%s\n' "$*: expected success and \"$text\" in:" "$(cat printed)" >&2
        exit 1
    fi
}

cat >roots.s <<'END'
.include "math.inc"
.kernel roots
        .sreg   root
        fx_sqrt root, 6.25
        mov     sa0, 0.25
        call    epu_sqrt_scalar
        print   "%.2f and %.2f", root, sa0
        halt
.endkernel
END
expect "$prefix/bin/epu" command -v epu
epu as roots.s -o roots.epu
expect "2.50 and 0.50" epu run roots.epu
expect "fx_sqrt" epu debug roots.epu --batch -ex 'break epu_sqrt_scalar' -ex continue -ex list

cat >halves.c <<'END'
#include <epu/kernel.h>
#include <math.h>

EPU_KERNEL void halves(int N, EPU_IN(float, x, [N]), EPU_OUT(float, y, [N])) {
    pe_for(i, N)
        y[i] = sqrtf(x[i]) / 2;
}
END
epu cc halves.c
expect "[0.5, 1.5, 2.5]" epu run halves.epu 'x=[1,9,25]' y=- --check
expect "sqrtf(x[i])" epu run halves.c 'x=[4]' --profile
expect "i[2] = 2" epu debug halves.c -O0 'x=[1,9,25]' --batch -ex continue -ex 'break halves.c:6' \
    -ex reverse-continue -ex 'print i[2]'

kernels=$prefix/share/epu/kernels
expect "[[32]]" epu run "$kernels/matmul/matmul.s" 'a=[[1,2,3]]' 'b=[[4,5,6]]' c=-

# The profile quotes the source of the kernel that is built into the program.
expect "gather" epu-doom render -o frame.png --size 224x168 --profile
epu-doom render -o model.png --size 224x168 --reference
cmp frame.png model.png

cat >host.c <<'END'
#include <epu_host.h>

int main(int argc, char **argv) {
    epu_error error;
    epu_host *host = epu_host_new("host", &argc, argv, &error);
    epu_device *device = host ? epu_host_open(host, &error) : NULL;
    epu_program *program = device ? epu_load_source(device, argv[1], NULL, &error) : NULL;
    epu_kernel *kernel = program ? epu_find_kernel(program, NULL, &error) : NULL;
    bool ran = kernel && epu_host_launch(host, kernel, &error) && epu_host_finish(host, &error);
    int status = ran ? 0 : epu_host_report(host, &error);
    epu_host_free(host);
    return status;
}
END
# shellcheck disable=SC2046,SC2086 # these are lists of words
{
    ${CC:-cc} host.c $(pkg-config --cflags --libs epu-host) -o host
    ${CC:-cc} "$kernels/grayscale/example.c" $(pkg-config --cflags --libs epu) -o shared
    ${CC:-cc} "$kernels/grayscale/example.c" \
        $(pkg-config --cflags --static --libs epu | sed 's/-lepu /-l:libepu.a /') -o static
}
expect "2.50 and 0.50" ./host roots.s --check
printf '%s\n' '#include <cstdio>' 'int main() { std::printf("from %s\n", "C++"); }' >hello.cpp
expect "from C++" ./host hello.cpp
epu as "$kernels/grayscale/grayscale.s" -o grayscale.epu
expect "cycles" ./shared grayscale.epu
expect "cycles" ./static grayscale.epu
echo "The installation under $prefix works."
