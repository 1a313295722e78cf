"""Random loops trap exactly when Python would take an index that is negative or too large.

Their checks are proved away, moved before the loops or left until after them, as the compiler sees fit.
"""

import itertools
import os
import random

import epu
import numpy as np
import pytest


def nest(seed):
    pick = random.Random(seed).choice
    names, lines = ["a", "b", "N"], []

    def term():
        u, v = pick(names[-2:]), pick(names)
        plain = (
            u,
            u,
            f"{u} + 1",
            f"{u} - 1",
            f"{u} + {v}",
            f"{v} - {u}",
            f"2 * {u}",
            f"N - 1 - {u}",
        )
        clamped = (
            f"min(max({u} - 1, 0), N - 1)",
            f"max(min({u} + a, N - 1), 0)",
            f"max({u} - 2, 0)",
        )
        return pick((*plain, *plain, *clamped, f"{u} * {v}", f"{u} // 2", f"{u} * b + {v}"))

    def access(indent):
        u = term()
        guard = pick(("", "", "", f"if {u} < N: ", f"if 0 <= {u} < N: ", f"if {term()} > 0: "))
        lines.append(
            f"{indent}{guard}total += {pick((f'x[{u}]',) * 4 + (f'x[x[{u}] + a]', f'x[b:][{u}]'))}"
        )

    depth = pick((1, 2, 2, 3))
    dealt = pick(range(depth + 1))
    for level in range(depth):
        indent = "    " * (level + 1)
        ends = pick(
            (
                "N",
                "b",
                "a, N",
                "1, N - 1",
                "3",
                term(),
                f"0, {term()}, {pick((2, 3))}",
                f"{term()}, 0, -1",
                f"{term()}, -1, -2",
            )
        )
        lines.append(
            f"{indent}for i{level} in {'epu.pe_range' if level == dealt else 'range'}({ends}):"
        )
        names.append(f"i{level}")
        indent += "    "
        if pick(range(5)) == 0:
            lines.append(
                f"{indent}if {term()} > 2: {'continue' if level == dealt else pick(('break', 'continue'))}"
            )
        if pick(range(4)) == 0:
            lines.append(f"{indent}j{level} = {term()}")
            names.append(f"j{level}")
        if level == depth - 1 or (level >= dealt and pick((True, False))):
            access(indent)
    combined = "epu.pe_sum(total)" if dealt < depth else "total"
    head = "def case(x: epu.In[np.int32, 'N'], y: epu.Out[np.int32, 1], a: int, b: int):"
    return "\n".join(
        ["@epu.kernel", head, "    N, total = len(x), 0", *lines, f"    y[0] = {combined}\n"]
    )


class Strict(list):
    def __getitem__(self, index):
        if (index.start if isinstance(index, slice) else index) < 0:
            raise IndexError
        found = super().__getitem__(index)
        return Strict(found) if isinstance(index, slice) else found


@pytest.mark.parametrize("seed", range(*map(int, os.getenv("EPU_PYTHON_SEEDS", "0:4").split(":"))))
def test_an_index_traps_if_and_only_if_it_is_out_of_range(define, seed):
    source = nest(seed)
    case, plain = define(source).case, define(source.replace("epu.pe_sum", "")).case.python
    for size, a, b in itertools.product((1, 2, 5, 9), (-1, 0, 1, 3), (0, 1, 2, 4)):
        x, y = np.arange(size)[::-1], [0]
        try:
            plain(Strict(x.tolist()), y, a, b)
        except IndexError:
            with pytest.raises(epu.Trap):
                case(x, a, b)
        else:
            assert case(x, a, b).tolist() == y, (source, size, a, b)
