"""Random integer kernels, and what Python itself makes of them.

Python runs the same text, with each operator's result wrapped to 32 bits. An index or a division
may fail, and the device must then trap.
"""

import ast
import random

import numpy as np

COUNT, WIDTH = 70, 6
NAMES = "abcde"


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.counters, self.helpers = [], [], []
        self.is_risky = self.random.random() < 0.3
        self.own = "x[i, 0]"

    def pick(self, *choices):
        return self.random.choice(choices)

    def index(self, size, depth):
        if self.is_risky and self.counters and self.random.random() < 0.15:
            return f"{self.pick(*self.counters)} {self.pick('+ 1', '* 2', '+ 3', '* 2 + 1')}"
        return self.pick(
            self.random.randrange(-size, size),
            f"({self.value(depth + 1)}) % {size}",
            f"min(max({self.value(depth + 1)}, 0), {size - 1})",
            *(f"{each} % {size}" for each in self.counters),
        )

    def leaf(self, depth):
        kind = self.random.randrange(10)
        if kind < 2:
            return f"({self.random.randrange(-9, 40)})"
        if kind < 4 and depth < 5:
            return self.pick(f"x[i, {self.index(WIDTH, depth)}]", f"t[{self.index(8, depth)}]")
        return self.pick(*NAMES, *self.counters, "k", "i")

    def value(self, depth=0):
        if depth > 2 or self.random.random() < 0.2:
            return self.leaf(depth)
        a, b = self.value(depth + 1), self.value(depth + 1)
        # Python's constants never wrap, so what could overflow has a side that is not one.
        varying = f"({a} ^ {self.own})"
        constant = self.pick(1, 2, 3, 7, 8, 10, 255, 256, -1, -2, -5, 1000003)
        divisor = b if self.is_risky and self.random.random() < 0.05 else f"({b} | 1)"
        forms = [
            *(f"({a} {sign} {b})" for sign in "+-&|^+-"),
            *(f"({varying} * {b})", f"({varying} * {constant})", f"({varying} ** 3)"),
            *(f"({a} {sign} {by})" for sign in ("//", "%") for by in (constant, divisor)),
            *(f"({a} {sign} ({b} % 50 + 1))" for sign in ("//", "%")),
            *(f"({varying} {sign} ({b} & {self.pick(7, 31, 63)}))" for sign in ("<<", ">>")),
            *(f"({a} >> {self.pick(1, 8, 24, 31, 40)})", f"({varying} << {self.pick(1, 9, 31)})"),
            *(f"(-{a})", f"(~{a})", f"abs({a})", f"min({a}, {b})", f"max({a}, {b})"),
            *(f"({a} if {self.test(depth + 1)} else {b})", f"int({self.test(depth + 1)})"),
            *(f"({a} or {b})", f"({a} and {b})"),
            *(f"{name}(x, t, i, {a}, {b})" for name in self.helpers for _ in range(2)),
        ]
        return self.pick(*forms)

    def test(self, depth=0):
        a, b, sign = (
            self.leaf(depth + 3),
            self.leaf(depth + 3),
            self.pick("<", "<=", ">", ">=", "==", "!="),
        )
        if depth > 1:
            return f"{a} {sign} {b}"
        return self.pick(
            f"{a} {sign} {b}",
            f"{a} {sign} {self.pick(0, 1, 5)}",
            f"{self.value(depth + 1)} {sign} {b}",
            f"0 <= {a} {sign} {b}",
            f"not {a} & 3",
            f"{a} in (0, 1, {b})",
            f"({self.test(depth + 1)} {self.pick('and', 'or')} {self.test(depth + 1)})",
        )

    def add(self, indent, line):
        self.lines.append("    " * indent + line)

    def loop(self, indent, depth):
        name, bound = f"n{len(self.lines)}", f"{self.leaf(4)} & 7"
        if self.random.random() < 0.3:
            self.add(indent, f"{name} = {bound}")
            self.add(indent, f"while {name} > 0 and {self.test(1)}:")
            self.add(indent + 1, f"{name} -= 1")
        else:
            ranges = (
                "3",
                bound,
                "k",
                f"1, {bound}",
                f"{bound}, -1, -1",
                f"0, {bound}, 3",
                "5, 0, -2",
            )
            forms = [f"range({each})" for each in ranges] + [
                f"reversed(range({bound}))",
                "(2, 0, 1)",
            ]
            name = self.pick(name, name, self.pick(*NAMES))
            self.add(indent, f"for {name} in {self.pick(*forms)}:")
        is_counter = name not in NAMES
        self.counters += [name] * is_counter
        self.block(indent + 1, depth + 1, True)
        del self.counters[len(self.counters) - is_counter :]

    def statement(self, indent, depth, in_loop):
        kind, name = self.random.randrange(12 if depth < 3 else 7), self.pick(*NAMES)
        if kind < 2:
            self.add(indent, f"{name} = {self.pick(self.value(), self.random.randrange(4))}")
        elif kind < 4:
            self.add(indent, f"{name} {self.pick('+', '-', '^')}= {self.value(1)}")
        elif kind == 4:
            self.add(indent, f"t[{self.index(8, 1)}] {self.pick('', '+', '^')}= {self.value(1)}")
        elif kind == 5:
            self.add(indent, f"{name}, {self.pick(*NAMES, 't[3]')} = {self.value(2)}, {name}")
        elif kind == 6 and in_loop:
            self.add(indent, f"if {self.test(1)}:")
            self.add(indent + 1, f"{name} = {self.pick(self.leaf(4), 0)}")
            self.add(indent + 1, self.pick("break", "continue"))
        elif kind == 6:
            self.add(indent, f"{name} = {self.value()}")
        else:
            if kind < 9:
                self.add(indent, f"if {self.test()}:")
                self.block(indent + 1, depth + 1, in_loop)
            else:
                self.loop(indent, depth)
            if self.random.random() < 0.35:
                self.add(indent, "else:")
                self.block(indent + 1, depth + 1, in_loop)

    def block(self, indent, depth, in_loop, least=1):
        for _ in range(self.random.randint(least, least + 2)):
            self.statement(indent, depth, in_loop)

    def source(self):
        for name in ("first", "second")[: self.random.randrange(3)]:
            self.lines += [
                "@epu.kernel",
                f"def {name}(x, t, i, a, b):",
                "    c, d, e, k = b, 1, 0, 2",
            ]
            self.block(1, 2, False)
            self.lines += [
                f"    if {self.test(1)}:",
                "        return 7",
                f"    return {self.value(1)}",
            ]
            self.helpers.append(name)
        self.lines += [
            "@epu.kernel",
            f"def case(x: epu.In[np.int32, 'N', {WIDTH}], y: epu.Out[np.int32, 'N', 13], k: int):",
            "    for i in epu.pe_range(len(x)):",
            "        t = [0] * 8",
            "        a, b, c, d, e = x[i, 0], x[i, 1], x[i, 2], 0, k",
        ]
        self.block(2, 0, False, least=4)
        self.add(2, f"y[i, :5] = {', '.join(NAMES)}")
        self.lines += ["        for at, each in enumerate(t):", "            y[i, 5 + at] = each"]
        return "\n".join(self.lines) + "\n"


def _wrap(value):
    return (value + 2**31) % 2**32 - 2**31


class _Wrapping(ast.NodeTransformer):
    def wrapped(self, node):
        return ast.Call(ast.Name("wrap", ast.Load()), [self.generic_visit(node)], [])

    visit_BinOp = visit_Call = wrapped

    def visit_UnaryOp(self, node):
        return self.wrapped(node)

    def visit_AugAssign(self, node):
        """The target is evaluated once, and read before the right side."""
        self.generic_visit(node)
        if isinstance(node.target, ast.Name):
            value = ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value)
            return ast.Assign([node.target], ast.Call(ast.Name("wrap", ast.Load()), [value], []))
        return [node, ast.parse("t[:] = map(wrap, t)").body[0]]

    def visit_FunctionDef(self, node):
        node.decorator_list = []
        for argument in node.args.args:
            argument.annotation = None
        return self.generic_visit(node)


class _Rows:
    """x[i, j] as one of Python's own integers."""

    def __init__(self, array):
        self.array = array

    def __len__(self):
        return len(self.array)

    def __getitem__(self, index):
        return int(self.array[index])


def inputs(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(-(2**31), 2**31, (COUNT, WIDTH)) >> rng.integers(0, 32, (COUNT, WIDTH))
    x[:4] = rng.choice([0, 1, -1, 2**31 - 1, -(2**31)], (4, WIDTH))
    return x, int(rng.integers(0, 6))


def expected(source, x, k, epu):
    """None if Python raises."""
    tree = ast.fix_missing_locations(_Wrapping().visit(ast.parse(source)))
    names = {"epu": epu, "wrap": lambda value: _wrap(value) if type(value) is int else value}
    exec(compile(tree, "<case>", "exec"), names)
    y = np.zeros((len(x), 13), np.int64)
    try:
        names["case"](_Rows(x), y, k)
    except (IndexError, ZeroDivisionError):
        return None
    return y
