"""Checks the variables that the debugger shows in compiled code.

Usage: values.py EPU [COUNT [FIRST]]

Each seed makes a kernel of assignments, branches and loops that part the PEs, with calls of probe()
among them. The same statements run here as Python. At each probe that a PE comes to, the debugger
must show every variable's true value: always at -O0, and at -O2 unless it says "optimised out".
"""

import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

NAMES = ("a", "b", "c", "u")
LEVELS = ("-O0", "-O2")
PES = (0, 13, 38)
HEAD = """#include <epu/kernel.h>
volatile int seen;
__attribute__((noinline)) static void probe(int mark) { seen = mark; }
EPU_KERNEL void k(int n, EPU_OUT(unsigned, out, [64])) {
unsigned a = pe_index() * 7 + n, b = pe_index() ^ 5, c = 3, u = n;
"""
TAIL = "out[pe_index()] = a + b + c + u;\n}\n"
SCRIPT = (
    "break probe\ncommands\nup\necho <\ninfo locals\necho >\ncontinue\nend\ncontinue\n"
)


class Maker:
    """Writes each statement twice: as C, and as Python."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.c, self.python = [], []
        self.serial = 0

    def value(self, names):
        first, second = self.random.choice(names), self.random.choice(names)
        number = self.random.randrange(1, 9)
        forms = [
            f"{first} + {second}",
            f"{first} * {number} + {second}",
            f"{first} ^ {number}",
        ]
        return self.random.choice(
            [*forms, f"{first} >> 1", f"{first} + {number}", first, "4"]
        )

    def add(self, depth, c, python):
        self.c.append(c)
        self.python.append("    " * depth + python)

    def block(self, depth, names):
        for _ in range(self.random.randrange(2, 5)):
            names = self.statement(depth, names)

    def nest(self, depth, c, python, names):
        self.add(depth, c + " {", python + ":")
        self.block(depth + 1, names)
        self.c.append("}")

    def statement(self, depth, names):
        self.serial += 1
        kind = self.random.randrange(8 if depth < 3 else 5)
        fresh, value = f"t{self.serial}", self.value(names)
        if kind < 2:
            target = self.random.choice(NAMES)
            self.add(depth, f"{target} = {value};", f"{target} = ({value}) % 2**32")
        elif kind == 2:
            self.add(
                depth, f"unsigned {fresh} = {value};", f"{fresh} = ({value}) % 2**32"
            )
            return (*names, fresh)
        elif kind < 5:
            seen = ", ".join(f"{name}={name}" for name in names)
            self.add(depth, f"probe({self.serial});", f"probe(dict({seen}))")
        elif kind < 7:
            self.nest(depth, f"if (({value}) & 2)", f"if ({value}) & 2", names)
            if kind == 6:
                self.nest(depth, "else", "else", names)
        else:
            head = f"for (unsigned {fresh} = 0, end = ({value}) & 3; {fresh} < end; {fresh}++)"
            self.nest(
                depth, head, f"for {fresh} in range(({value}) & 3)", (*names, fresh)
            )
        return names


def expected(maker, pe):
    probes = []
    start = {"a": pe * 7 + 6, "b": pe ^ 5, "c": 3, "u": 6, "probe": probes.append}
    exec("\n".join(maker.python), start)
    return probes


def shown(epu, binary, pe):
    commands = f"pe {pe}\n{SCRIPT}"
    result = subprocess.run(
        [epu, "debug", binary, "n=6"],
        input=commands,
        capture_output=True,
        text=True,
        check=True,
    )
    return [
        dict(re.findall(r"^(\w+) +unsigned int +(.*)$", part, re.MULTILINE))
        for part in re.findall(r"^<\n(.*?)^>", result.stdout, re.MULTILINE | re.DOTALL)
    ]


def compare(truth, seen, level, tally):
    if len(truth) != len(seen):
        yield f"{len(seen)} stops, and not {len(truth)}"
        return
    for stop, (values, texts) in enumerate(zip(truth, seen)):
        for name, value in values.items():
            text = texts.get(name)
            tally[level, text == str(value)] += 1
            if text != str(value) and (level == "-O0" or text != "<optimised out>"):
                yield f"at stop {stop}, {name} is {text}, and not {value}"


def check(epu, folder, seed, tally):
    maker = Maker(seed)
    for _ in range(3):
        maker.block(0, NAMES)
    maker.add(0, "probe(0);", "probe(dict(a=a, b=b, c=c, u=u))")
    source, binary = folder / "k.c", folder / "k.epu"
    source.write_text(HEAD + "\n".join(maker.c) + "\n" + TAIL)
    for level in LEVELS:
        subprocess.run([epu, "cc", "-w", level, source, "-o", binary], check=True)
        for pe in PES:
            for fault in compare(
                expected(maker, pe), shown(epu, binary, pe), level, tally
            ):
                print(f"{source.read_text()}seed {seed}, {level}, PE {pe}: {fault}")
                return False
    return True


def main():
    count, first = (
        int(word) for word in [*sys.argv[2:], *("6", "1")[len(sys.argv) - 2 :]]
    )
    tally = Counter()
    with tempfile.TemporaryDirectory() as folder:
        results = [
            check(sys.argv[1], Path(folder), first + i, tally) for i in range(count)
        ]
    for level in LEVELS:
        total = tally[level, True] + tally[level, False]
        print(f"The debugger at {level} showed {tally[level, True]} of {total} values")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
