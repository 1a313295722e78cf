"""languages.py EPU: checks the features of C17 and C++20, and what must be refused.

Each file of programs/ runs as a plain program and as a kernel, at both levels, against the host.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import diverge
import runs

KERNEL = "#include <epu/kernel.h>\nEPU_KERNEL void k(EPU_INOUT(int, a, [64])) {\n%s\n}"
MAIN = "%s\nint main(void) {\n%s\n}"
# A file's suffix, its text, and a part of the message. The fault is on the line marked /**/.
REFUSALS = [
    ("c", MAIN % ("int absent(int);", "/**/ return absent(1);"), "absent"),
    ("c", MAIN % ("extern int absent;", "/**/ return absent;"), "absent"),
    ("c", MAIN % ("", "/**/ volatile __int128 wide = 1; return wide;"), "__int128"),
    ("c", "/**/ #include <setjmp.h>", "setjmp.h"),
    ("c", MAIN % ("", '/**/ __asm__ volatile("ecall");'), "ecall"),
    ("c", MAIN % ("", "/**/ return (int)__builtin_return_address(0);"), ""),
    (
        "c",
        "#include <epu/kernel.h>\n/**/ EPU_KERNEL void k(int *bare) { *bare = 1; }",
        "bare",
    ),
    ("c", MAIN % ("_Atomic int count;", "/**/ return count++;"), "atomics"),
    (
        "c",
        MAIN
        % (
            "typedef int four __attribute__((vector_size(16))); volatile four all;",
            "/**/ all = all * all;",
        ),
        "vector",
    ),
    ("cpp", MAIN % ("", "/**/ throw 1;"), "exceptions"),
    (
        "cpp",
        MAIN
        % (
            "struct A { virtual ~A(); } *a; struct B : A {};",
            "/**/ return !dynamic_cast<B *>(a);",
        ),
        "rtti",
    ),
]
# These compile, and must stop the launch, at the marked line if there is one.
TRAPS = [
    (KERNEL % "/**/ a[0] = pe_pick(a[pe_index()], pe_index());", "same"),
    (KERNEL % "static int b[64];\n/**/ dma_in(b, a, 4 * pe_index());", "same"),
    (
        KERNEL % "volatile int b[40 * pe_index() + 1]; a[0] = b[0] = 1;",
        "LRM stack",
    ),
    (
        "/**/ static int down(int n) { volatile int own = n; return n ? down(n - 1) + own : 0; }\n"
        + KERNEL % "a[pe_index()] = down(pe_index() == 9 ? 5000 : 1);",
        "LRM stack",
    ),
]


def wrong_cases(epu, source, scratch):
    host = scratch / "host"
    compiler = ["gcc", "-std=c17"] if source.suffix == ".c" else ["g++", "-std=c++20"]
    runs.run(*compiler, "-fsigned-char", "-ffp-contract=off", source, "-o", host, "-lm")
    expected = [line.split() for line in runs.run(host).splitlines()]
    for level in runs.LEVELS:
        for form, words in ("plain", []), ("kernel", ["-DAS_KERNEL", "results=-"]):
            try:
                ours = diverge.numbers(
                    runs.run(
                        epu, "run", "-q", "--max-cycles", "1G", level, source, *words
                    )
                )
            except runs.Failed as failure:
                yield f"{form} at {level}: {failure}"
                continue
            pairs = zip(expected, ours + [None] * len(expected))
            for name in sorted(
                {name for (name, value), own in pairs if int(value) != own}
            ):
                yield f"{form} at {level}: {name} differs"


def wrong_ending(words, status, source, text, message):
    source.write_text(text + "\n")
    before, mark, _ = text.partition("/**/")
    line = before.count("\n") + 1
    place = rf"{source.name}:{line}\b" if mark else ""
    done = subprocess.run(words, capture_output=True, text=True)
    named = re.search(place, done.stderr) and message in done.stderr
    if done.returncode == status and named:
        return None
    return (
        f"not stopped as it should be:\n{text}\nstatus {done.returncode}: {done.stderr}"
    )


def wrong_endings(epu, scratch):
    for suffix, *case in REFUSALS:
        source = scratch / f"bad.{suffix}"
        yield wrong_ending([epu, "cc", source, "-o", scratch / "out"], 1, source, *case)
    for case in TRAPS:
        source = scratch / "bad.c"
        words = [epu, "run", source, "a=zeros:64", "--out", "a=-"]
        yield wrong_ending(words, 3, source, *case)


def main(epu):
    programs = sorted((runs.HERE / "programs").glob("*.c*"))
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        faults = [
            f"{source.name}, {fault}"
            for source in programs
            for fault in wrong_cases(epu, source, scratch)
        ]
        faults += filter(None, wrong_endings(epu, scratch))
    for fault in faults:
        print("FAIL", fault)
    print(
        f"{len(programs)} programs, {len(REFUSALS)} refusals, {len(TRAPS)} traps: {len(faults)} faults"
    )
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
