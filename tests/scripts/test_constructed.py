import pytest

SCRIPT = "constructed/calculate.py"


def test_answers(script):
    result = script(SCRIPT, "999*999", "7 - 100", "5-5", "999+1=", "007*6")
    assert (result.returncode, result.stdout) == (0, "998001\n-93\n0\n1000\n42\n")
    assert "of roofline" in result.stderr


@pytest.mark.parametrize("problem", ["1000+1", "8/2", "1+2+3", "3*-4", "1.5+1", ""])
def test_a_problem_out_of_range_is_one_line(script, problem):
    result = script(SCRIPT, "1+1", problem)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.count("\n") == 1
    assert f"{problem!r} is not A+B" in result.stderr
