#!/bin/sh
# Fuzzes one target, and prints a line about the run. The corpus grows from one run to the next.
# Usage: run.sh BUILD TARGET SECONDS [LIBFUZZER_OPTION...]
set -eu
build=$1 target=$2 seconds=$3
shift 3
work=$build/runs/$target
mkdir -p "$work/corpus" "$work/findings"

dictionary=tests/fuzz/dictionaries/$target.dict
[ ! -f "$dictionary" ] || set -- "-dict=$dictionary" "$@"
case $target in
binary | wad) longest=8192 ;;
npy | ppm | debugger) longest=512 ;;
engines) longest=1032 ;;
*) longest=2048 ;;
esac

# A request for gigabytes fails, as it would on a small machine, and must be refused cleanly.
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=256:quarantine_size_mb=32
# Recording who allocated each block is slow, and repeating a finding shows it.
ASAN_OPTIONS=$ASAN_OPTIONS:malloc_context_size=2
export UBSAN_OPTIONS=print_stacktrace=1 EPU_FUZZ_TARGET="$target"
# Most targets write each input to a file, and would spend their time waiting for a disk.
[ -n "${TMPDIR:-}" ] || [ ! -w /dev/shm ] || export TMPDIR=/dev/shm
status=0
started=$(date +%s)
# Quick inputs are mutated most. The low threshold keeps libFuzzer's own bookkeeping cheap.
"$build/bin/fuzzer" -max_total_time="$seconds" -max_len=$longest -timeout=120 -close_fd_mask=3 \
    -rss_limit_mb=3072 -malloc_limit_mb=1000000 \
    -entropic_scale_per_exec_time=1 -entropic_feature_frequency_threshold=2 \
    -print_funcs=0 -print_final_stats=1 \
    -artifact_prefix="$work/findings/" "$@" "$work/corpus" "tests/fuzz/seeds/$target" \
    </dev/null >"$work/log" 2>&1 || status=$?
times >"$work/times"

cpu=$(awk -F '[ms ]+' 'NR == 2 { printf "%d", 60 * ($1 + $3) + $2 + $4 }' "$work/times")
runs=$(sed -n 's/^stat::number_of_executed_units: *//p' "$work/log")
edges=$(sed -n 's/^#.* cov: \([0-9]*\) .*/\1/p' "$work/log" | tail -n 1)
# libFuzzer stops at its first finding.
findings="0 findings"
[ $status -eq 0 ] || findings="1 finding, see $work/log"
printf '%-12s %4d s, %4d s of CPU, %9d inputs, %5d edges, %s\n' "$target" \
    $(($(date +%s) - started)) "$cpu" "${runs:-0}" "${edges:-0}" "$findings" | tee "$work/summary"
exit $status
