"""PyTorch's tensors as arguments, and its modules as kernels."""

import epu
import numpy as np
import pytest
import torch


class Step(torch.nn.Module):
    """A decoder's step, with a cache of a fixed size."""

    def __init__(self):
        super().__init__()
        self.project, self.drop = torch.nn.Linear(16, 16), torch.nn.Dropout(0.5)

    def forward(self, x, position, cache):
        cache = cache.index_put((position,), self.drop(self.project(x)))
        return {"mean": torch.softmax(x @ cache.T, -1) @ cache, "updated": cache}


def test_a_module_is_exported_for_each_shape(tmp_path):
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3), torch.nn.BatchNorm2d(8), torch.nn.ReLU())
    model = epu.load(module, precision="f32")
    for size in (8, 11):
        x = torch.randn(1, size, size, 3, requires_grad=True).permute(0, 3, 1, 2)
        result = model(x)
        assert module.training
        np.testing.assert_allclose(result, module.eval()(x).detach(), atol=1e-5)
        module.train()
    model.save(tmp_path / "model.epu")
    assert (epu.load(tmp_path / "model.epu")(input=x) == result).all()
    rows = epu.sweep(model, {"cores": [1, 2]}, {"input": x.detach().numpy().astype(float)})
    assert rows["cycles"][0] == model.stats["cycles"] and rows["error"] == [None, None]


def test_a_cache_stays_on_the_device():
    torch.manual_seed(0)
    module, expected = Step().eval(), {"updated": torch.zeros(6, 16)}
    step = epu.load(
        module, precision="f32", outputs=["mean", "updated"], in_place={"updated": "cache"}
    )
    cache = epu.Buffer.zeros((6, 16), np.float32)
    for position in range(4):
        x = torch.randn(1, 16)
        result = step(x, [position], cache)
        with torch.no_grad():
            expected = module(x, torch.tensor([position]), expected["updated"])
        np.testing.assert_allclose(result["mean"], expected["mean"], atol=1e-5)
    np.testing.assert_allclose(cache, expected["updated"], atol=1e-5)
    step = epu.load(module, precision="f32")
    by_name = step(cache=cache, x=x, position=[3])
    assert (step(x, [3], cache)["mean"] == by_name["mean"]).all()
    assert list(by_name) == ["mean", "updated"]
    np.testing.assert_allclose(by_name["mean"], expected["mean"], atol=1e-5)


def test_a_module_that_cannot_be_exported_says_why():
    with pytest.raises(epu.Error, match="Linear cannot be exported"):
        epu.load(torch.nn.Linear(3, 2))(np.ones(4))


def test_a_failure_is_one_line_and_names_the_place(capfd):
    class Choice(torch.nn.Module):
        def forward(self, x):
            return x if x.sum() > 0 else -x

    with pytest.raises(
        epu.Error, match=r"^Choice cannot be exported: .*data-dependent.*\.py:\d+\)$"
    ):
        epu.load(Choice())(np.ones(4))
    assert capfd.readouterr() == ("", "")


class Writer(torch.nn.Module):
    def forward(self, rows, positions, cache, count):
        for layer in range(2):
            cache[layer, :, positions] = rows * (layer + 1)
        count.add_(1)
        return {"sum": cache[1].sum() * count, "index_put": count, "same": rows, "again": rows}


def test_a_module_updates_the_arguments_that_it_writes_to():
    kernel = epu.load(Writer())
    expected = [torch.zeros(2, 3, 500), torch.zeros(1)]
    cache, count = epu.Buffer(expected[0]), np.zeros(1, np.float32)
    for position in (4, 2):
        rows = torch.randn(3, 1)
        result = kernel(rows, [position], cache, count)
        wanted = Writer()(rows, torch.tensor([position]), *expected)
        assert list(result) == list(wanted)
        for name, value in wanted.items():
            np.testing.assert_allclose(result[name], value, atol=1e-5)
    np.testing.assert_array_equal(cache, expected[0])
    assert count == 2 and kernel.stats["bytes"]["ddr_write"] < 100


def test_a_write_that_cannot_be_in_place_is_still_made():
    class Doubler(torch.nn.Module):
        def forward(self, x, y):
            x[1] *= 2
            y.neg_()[0] = 5

    x, y = epu.Buffer(np.ones((2, 2), np.float32)), torch.ones(3)
    assert epu.load(Doubler())(x, y) is None
    assert x.numpy().tolist() == [[1, 1], [2, 2]] and y.tolist() == [5, -1, -1]
