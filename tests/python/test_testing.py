"""The aid for pytest."""

import epu
import numpy as np
import pytest


@epu.kernel
def row_sums(x: epu.In[np.int16, "H", "W"], sums: epu.Out[np.int32, "H"], bias: int = 0):
    for y in range(len(x)):
        own = 0
        for i in epu.pe_range(x.shape[1]):
            own = x[y, i] + (own if y < 2 else 0)  # wrong once a PE has two elements
        sums[y] = epu.pe_sum(own) + bias
    assert bias < 5 or len(x) < 7


def model(x, bias=0):
    return x.sum(1) + bias


def test_a_kernel_that_is_right_for_the_sizes_passes():
    sizes = {"H": [1, 2, 5], "W": range(1, 65)}
    assert (
        epu.testing.check(row_sums, model, sizes, arguments={"bias": (-3, 3)}, cores=[1, 2]) == 80
    )


def test_it_gives_the_smallest_failing_shape():
    with pytest.raises(
        epu.testing.Mismatch, match=r"(?s)H=3, W=65, target='nano'.*sums\[2\] is .*No smaller"
    ) as caught:
        epu.testing.check(row_sums, model, targets=["perform", "nano"])
    x = caught.value.arguments["x"]
    assert x.shape == (3, 65) and row_sums(x)[2] != model(x)[2]


def test_a_trap_is_a_failure_too():
    with pytest.raises(AssertionError, match="(?s)H=7, W=1:.*trap"):
        epu.testing.check(row_sums, model, {"W": [1, 9]}, arguments={"bias": 5})


def test_a_check_of_nothing_is_refused():
    for wrong in (
        {"targets": []},
        {"sizes": {"N": 3}},
        {"sizes": {"H": []}},
        {"arguments": {"b": 1}},
    ):
        with pytest.raises(epu.Error):
            epu.testing.check(row_sums, model, **wrong)
    with pytest.raises(epu.Error, match="must return sums"):
        epu.testing.check(row_sums, lambda x: None)
