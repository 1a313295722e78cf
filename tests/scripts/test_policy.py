"""kernels/policy/act.py, on a small random Pi 0.5."""

import pathlib
import sys

import numpy as np
import pytest
import transformers

sys.path.append(str(pathlib.Path(__file__).parents[1] / "models"))
import small_policy
from small_policy import LEAST_COSINE, cosine, sample


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policy")
    small_policy.save_model(folder, layers=2)
    return folder


def test_the_actions_are_those_of_transformers(script, folder):
    scene, others = small_policy.make_scenes(folder)
    result = script("policy/act.py", folder, *scene.words())
    assert result.returncode == 0, result.stderr
    actions = np.loadtxt(result.stdout.splitlines())
    assert cosine(actions, sample(folder, scene)) >= LEAST_COSINE
    for name, other in others.items():
        assert cosine(actions, sample(folder, other)) < 0.99, f"blind to the {name}"
    assert ["Expert", "10"] in [line.split()[:2] for line in result.stderr.splitlines()]
    assert "random" not in result.stderr


def test_bad_input_is_named(script, folder, tmp_path):
    picture = small_policy.make_scenes(folder)[0].pictures[0]
    transformers.GemmaConfig().save_pretrained(tmp_path / "gemma")
    (tmp_path / "empty").mkdir()
    for words, message in [
        ([folder, "open"], "give a task and a picture"),
        ([folder, "open", tmp_path / "none.png"], "none.png: No such file"),
        ([folder, "open", folder / "config.json"], "is not a picture"),
        ([folder, "open", picture, "--state", 1, 2], "state has 4 numbers, not 2"),
        ([folder, "open", "--random-weights"], "are random too"),
        ([tmp_path / "gemma", "open", picture], "is gemma, not pi05"),
        ([tmp_path / "empty", "open", picture], "has no config.json"),
    ]:
        result = script("policy/act.py", *words)
        assert (result.returncode, result.stdout) == (1, "")
        assert message in result.stderr
