"""Modules that have no weights, or have them in bfloat16."""

import epu
import numpy as np
import pytest
import torch

IDS = np.array([[3, 1, 4, 1, 5, 9, 2, 6]])


class Tied(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.places = torch.nn.Embedding(40, 32), torch.nn.Embedding(8, 32)
        self.norm, self.head = torch.nn.LayerNorm(32), torch.nn.Linear(32, 40)
        self.head.weight = self.words.weight
        self.register_buffer("positions", torch.arange(8), persistent=False)

    def forward(self, ids):
        scale = torch.tensor(2.0, device=self.words.weight.device)
        x = self.words(ids) * scale + self.places(self.positions)
        return self.head(self.norm(x))


def test_a_module_on_the_meta_device_takes_the_cycles_of_a_real_one():
    with torch.device("meta"):
        hollow = Tied()
    with pytest.raises(epu.Error, match="add random_weights=True"):
        epu.load(hollow)
    real, timed = epu.load(Tied()), epu.load(hollow, random_weights=True)
    real(IDS)
    assert 0.1 < timed(IDS).std() < 10
    assert timed.stats["cycles"] == real.stats["cycles"]
    assert timed.stats["random_weights"] and "random_weights" not in real.stats
    assert "random weights" in timed.device.summary()
    assert "random weights" not in real.device.summary()
    assert hollow.head.weight is hollow.words.weight and hollow.positions.is_meta


def test_a_module_in_bfloat16_is_computed_in_float32():
    torch.manual_seed(0)
    module, x = torch.nn.Linear(32, 16).bfloat16(), torch.randn(2, 32).bfloat16()
    kernel = epu.load(module, precision="f32")
    wanted = x.float() @ module.weight.float().T + module.bias.float()
    for given in (x, x.float().numpy()):
        np.testing.assert_allclose(kernel(given), wanted.detach(), atol=1e-5)
