#!/bin/sh
# Checks that includes point one way. Run it at the top of the tree.
# Usage: check-includes.sh FILE...
set -eu

# A row is a part and what it may include besides itself: parts of earlier rows, or single files.
# `epu` and `epu-host` are the installed headers, which are included as <NAME>.
layers='
isa
libc-epu
epu
epu-host         epu
asm              isa
emu              isa epu
kernels          epu epu-host libc-epu/model.h
tools/base       isa epu epu-host
tools/cc         isa asm tools/base
tools/tensor     isa epu epu-host emu/inspect.h tools/base
tools/source     isa asm tools/base
tools/reference  isa tools/base
tools/protocol   isa tools/base
tools/lsp        isa asm epu epu-host tools/base tools/reference tools/protocol
tools/graph      isa asm epu epu-host tools/base tools/tensor
tools/golden     isa epu epu-host tools/base tools/tensor
tools/profile    isa epu epu-host emu/inspect.h tools/base tools/source
tools/debug      isa asm epu epu-host emu/inspect.h tools/base tools/source tools/protocol
tools/host       isa asm epu epu-host emu/inspect.h tools/base tools/tensor tools/source tools/profile tools/debug
tools/driver     isa asm epu epu-host tools/base tools/graph tools/host
tools/python     isa epu epu-host emu/inspect.h tools/base tools/profile tools/host tools/driver
tools/cli        isa asm epu epu-host emu/inspect.h tools/base tools/tensor tools/source tools/reference tools/graph tools/golden tools/profile/profile.h tools/host tools/driver tools/debug tools/lsp
tools/bench      isa asm epu epu-host emu/inspect.h kernels tools/base tools/debug tools/protocol
'

LAYERS=$layers awk -f "$(dirname "$0")/check-includes.awk" "$@" </dev/null
