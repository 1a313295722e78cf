"""EPU_PYTHON_SEEDS=FIRST:END chooses other programs."""

import os

import epu
import generator
import numpy as np
import pytest


@pytest.mark.parametrize("seed", range(*map(int, os.getenv("EPU_PYTHON_SEEDS", "0:4").split(":"))))
def test_a_random_kernel_gives_what_python_does(define, seed):
    source = generator.Writer(seed).source()
    x, k = generator.inputs(seed)
    expected = generator.expected(source, x, k, epu)
    case = define(source).case
    if expected is None:
        with pytest.raises(epu.Trap, match="out of range|division by zero"):
            case(x, k)
    else:
        np.testing.assert_array_equal(case(x, k), expected, source)
