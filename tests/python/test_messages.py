"""Errors, traps, the profile and the debugger point at the Python line."""

import linecache
import textwrap

import epu
import numpy as np
import pytest

HEAD = """\
def plain(a): return a
@epu.kernel
def k(x: epu.In[np.int32, "N"], y: epu.Out[np.int32, "N"], n: int = 3):
"""


@pytest.mark.parametrize(
    "body, message",
    [
        ("y[0] = [a for a in x]", "a list comprehension cannot be compiled"),
        ("try: pass\nfinally: pass", "`try` cannot be compiled"),
        ("y[0] = {1: 2}[n]", "a dict cannot be compiled"),
        ("y[0] = np.sort(x)", "`np.sort` cannot be called on the device"),
        ("y[0] = plain(n)", "`plain` cannot be called on the device; mark it @epu.kernel"),
        ("y[0] = epu.pe_summ(n)", "did you mean `pe_sum`"),
        ("y[0] = epu.pe_sum()", "`epu.pe_sum`: missing a required argument"),
        ("y[0] = nn", "`nn` is not defined; did you mean `n`"),
        ("y[0] = x + 1", "a whole array cannot be used as a number"),
        ("y[0] = x.sum()", "`.sum` cannot be compiled for a 1-D array of i32"),
        ("y[0] = 'a'", "a number is needed here, not text"),
        ("x[0] = 1", "`x` is an epu.In"),
        ("y[n / 2] = 1", "an integer is needed here, not a float32"),
        ("y[0, 0] = 1", "`y` has 1 dimension, but 2 indices"),
        ("y[0] = 1.5 & n", "`&` takes integers"),
        ("a = np.zeros(n)", "must be a constant"),
        ("a = [0] * 2; a[2] = 1", "index 2 is out of range"),
        ("a = [0] * 2; a[1] = n / 2", "this list holds int32"),
        ("a = epu.Fixed[8](n) + epu.Fixed[9](n)", "different formats"),
        ("a = epu.Fixed[30](n) + 5", "5 does not fit Fixed[30]"),
        ("a = a + 1", "`a` has no value yet"),
        ("a, b = 1, 2, 3", "cannot be unpacked into 2"),
        ("for i in epu.pe_range(9): y[n] += i", "all PEs would update this element"),
        ("y[0] = 2 * n\0for i in epu.pe_range(9): n += i", "each PE has its own `n`"),
        ("return n", "through epu.Out"),
        ("epu.dma_in(y, x)", "`to` must be an array from epu.shared"),
        ("y[0] = a" "\0a = x\nif n: a = 1", "`a` may be"),
        (
            "    y[0] = a[0]"
            "\0a = np.zeros(2)\nb = a\nfor i in x:\n    a = b\n    b = np.ones(2)",
            "earlier turn",
        ),
    ],
)
def test_what_cannot_be_compiled_is_named_at_its_line(define, body, message):
    line, _, before = body.partition("\0")
    lines = [*before.splitlines(), line]
    module = define(HEAD + textwrap.indent("\n".join(lines), "    "))
    with pytest.raises(epu.Error) as mistake:
        module.k([1])
    first, quoted, *_ = str(mistake.value).splitlines()
    assert first.startswith(f"{module.__file__}:{6 + len(lines)}:") and message in first
    assert line.splitlines()[0] in quoted


@pytest.mark.parametrize(
    "parameters, message",
    [
        ("x", "`x` needs an annotation"),
        ("x: epu.In[np.float64, 2]", "declare it np.float32"),
        ("x: epu.In[np.int8]", "1 to 8 sizes"),
        ("x: epu.In[np.int8, 'N+1']", "a size is a positive integer or a name"),
        ("x: str", "str is not a type that the device has"),
        ("x: np.uint8 = 256", "does not fit u8"),
        ("*x", "`*x` cannot be compiled"),
    ],
)
def test_a_bad_argument_is_named(define, parameters, message):
    with pytest.raises(epu.Error, match=r"case0.py:5:\d+: error") as mistake:
        define(f"@epu.kernel\ndef k({parameters}): pass").k()
    assert message in str(mistake.value)


def test_an_update_that_may_collide_gets_a_warning(define):
    module = define(HEAD + "    for i in epu.pe_range(len(x)): y[x[i]] += 1")
    with pytest.warns(UserWarning, match="py:7:36: warning: where PEs update the same element"):
        assert module.k.c_source


def test_an_error_in_a_called_function_shows_the_call(define):
    module = define("@epu.kernel\ndef f(a): return a.b\n@epu.kernel\ndef k(n: int): f(n)")
    with pytest.raises(epu.Error, match=r"(?s)py:5:18: error.*py:7:16: note: in `f`, called here"):
        module.k(1)


CELL = """\
@epu.kernel
def ratio(a, b):
    return a // b

@epu.kernel
def k(x: epu.In[np.int32, "N"], y: epu.Out[np.int32, "N"], shift: int = 0):
    for i in epu.pe_range(len(x)):
        value = x[i + shift]
        assert value != 13, 'it is "100%" {unlucky}'
        y[i] = ratio(720, value)
        y[i] += x[value - 1]
"""


@pytest.fixture(scope="module")
def k():
    """As a notebook defines it: from text that is in no file."""
    names = {"epu": epu, "np": np}
    linecache.cache["<cell>"] = (len(CELL), None, CELL.splitlines(True), "<cell>")
    exec(compile(CELL, "<cell>", "exec"), names)
    return epu.kernel(optimise=False)(names["k"].python)


@pytest.mark.parametrize(
    "x, shift, line, message",
    [
        ([1, 13], 0, 9, "PE 1 (row 0, column 1): it is '100 '"),
        ([1, 1, 0], 0, 3, "division by zero"),
        ([1, 5], 0, 11, "an index of `x` is out of range"),
        ([1, 1], 1, 8, "an index of `x` is out of range"),
        ([1, 1], -1, 8, "an index of `x` is out of range"),
    ],
)
def test_a_trap_quotes_its_line(k, x, shift, line, message):
    with pytest.raises(epu.Trap) as caught:
        k(x, shift)
    first, quoted, *_ = str(caught.value).splitlines()
    assert first.startswith(f"cell:{line}: trap: ") and message in first
    assert quoted.endswith(CELL.splitlines()[line - 1])
    assert (caught.value.file, caught.value.line) == ("cell", line)


def test_the_profile_and_the_debugger_show_python(k, capfd):
    profile = k.profile(np.ones(500, int))
    assert "cell:11" in profile.text and "y[i] += x[value - 1]" in profile.text
    assert "value = x[i + shift]" in profile.html
    assert k.on(debug=["break cell:10", "continue", "print value", "continue"])(
        [2, 1]
    ).tolist() == [361, 722]
    shown = capfd.readouterr().out
    assert "y[i] = ratio(720, value)" in shown and "2 1" in " ".join(shown.split())


def test_a_kernel_keeps_the_text_that_it_was_defined_with(define):
    module = define("@epu.kernel\ndef k(n: int):\n    assert n, 'first'")
    with open(module.__file__, "w") as file:
        file.write("# edited\n")
    with pytest.raises(epu.Trap, match="(?s)case0.py:6: trap.*assert n, 'first'"):
        module.k(0)
