"""Downloads or builds the models that compare_models.py runs, and gives each an input.

Each becomes a folder with model.onnx and inputs.npz. The picture and the sound are synthetic, so
they test the arithmetic and say nothing of a model's worth.
Usage: export_models.py FOLDER [MODEL...]
"""

import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import transformers
from huggingface_hub import hf_hub_download
from onnxruntime import quantization
from torch import nn

SENTENCE = "A neural processor runs the whole graph as one kernel, with nothing left on the host."


def picture(side: int) -> torch.Tensor:
    """Noise at every scale, as in a photograph, normalised."""
    layers = [
        nn.functional.interpolate(
            torch.randn(1, 3, cells, cells), (side, side), mode="bicubic"
        )
        for cells in (2, 4, 8, 16, 32, 64)
    ]
    return torch.stack(layers).mean(0) * 2.5


def export(model: nn.Module, x: torch.Tensor, folder: Path) -> None:
    torch.onnx.export(
        model.eval(), (x,), folder / "model.onnx", input_names=["x"], verbose=False
    )
    np.savez(folder / "inputs.npz", x=x.numpy())


class Outputs(nn.Module):
    """Keeps the named results of a `transformers` model."""

    def __init__(self, model: nn.Module, *names: str) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, ...]:
        results = self.model(x)
        return tuple(results[name] for name in self.names)


def block(before: int, after: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(before, after, 3, stride, 1), nn.BatchNorm2d(after), nn.SiLU()
    )


class UNet(nn.Module):
    def __init__(self, widths: tuple[int, ...] = (3, 16, 32, 64)) -> None:
        super().__init__()
        before, width = widths[:2]
        self.down = block(before, width)
        self.inner: nn.Module | None = None
        if len(widths) > 2:
            lift = nn.ConvTranspose2d(widths[2], width, 2, 2)
            self.inner = nn.Sequential(nn.MaxPool2d(2), UNet(widths[1:]), lift)
            self.up = block(2 * width, width)

    def forward(self, x: torch.Tensor) -> Any:
        x = self.down(x)
        return self.up(torch.cat([x, self.inner(x)], 1)) if self.inner else x


class Detector(nn.Module):
    """As YOLO: a pyramid of pools, a neck that joins two scales, and boxes as distributions."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(block(3, 16, 2), block(16, 32, 2), block(32, 64, 2))
        self.deep, self.pooled, self.neck = (
            block(64, 64, 2),
            block(192, 64),
            block(128, 64),
        )
        self.head = nn.Conv2d(64, 32 + 20, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        fine = self.stem(x)
        pools = [self.deep(fine)]
        for _ in range(2):
            pools.append(nn.functional.max_pool2d(pools[-1], 5, 1, 2))
        coarse = self.pooled(torch.cat(pools, 1))
        fine = self.neck(
            torch.cat([fine, nn.functional.interpolate(coarse, scale_factor=2)], 1)
        )
        cells = torch.cat([self.head(each).flatten(2) for each in (fine, coarse)], 2)
        sides, classes = cells.split([32, 20], 1)
        boxes = (
            sides.unflatten(1, (4, 8)).softmax(2) * torch.arange(8.0).view(8, 1)
        ).sum(2)
        return torch.cat([boxes - 3.5, classes.sigmoid() - 0.5], 1)


def with_random_weights(make: Callable[[], nn.Module], side: int, folder: Path) -> None:
    model = make()
    for each in model.modules():
        if isinstance(each, nn.BatchNorm2d):
            each.momentum = None
    with torch.no_grad():  # gives each BatchNorm the statistics that training would
        model.train()(torch.cat([picture(side) for _ in range(4)]))
    export(model, picture(side), folder)


def resnet18(folder: Path) -> None:
    export(timm.create_model("resnet18.a1_in1k", pretrained=True), picture(224), folder)


def resnet18_qdq(folder: Path) -> None:
    class Pictures(quantization.CalibrationDataReader):  # type: ignore[misc]
        left = 4

        def get_next(self) -> dict[str, Any] | None:
            self.left -= 1
            return {"x": picture(224).numpy()} if self.left >= 0 else None

    with tempfile.TemporaryDirectory() as plain:
        resnet18(Path(plain))
        source = Path(plain) / "model.onnx"
        quantization.quantize_static(
            source, folder / "model.onnx", Pictures(), per_channel=True
        )
        shutil.copy(Path(plain) / "inputs.npz", folder)


def vit(folder: Path) -> None:
    model = transformers.ViTForImageClassification.from_pretrained(
        "google/vit-base-patch16-224"
    )
    export(Outputs(model, "logits"), picture(224), folder)


def detr(folder: Path) -> None:
    model = transformers.DetrForObjectDetection.from_pretrained(
        "facebook/detr-resnet-50"
    )
    export(Outputs(model, "logits", "pred_boxes"), picture(320), folder)


def whisper(folder: Path) -> None:
    name = "openai/whisper-tiny"
    time = np.arange(16000 * 8) / 16000
    sound = np.sin(900 * time * (1 + np.sin(time) / 9)) * np.sin(7 * time) ** 2
    listen = transformers.WhisperFeatureExtractor.from_pretrained(name)
    features = listen(sound, sampling_rate=16000, return_tensors="pt").input_features
    encoder = transformers.WhisperModel.from_pretrained(name).encoder
    export(Outputs(encoder, "last_hidden_state"), features, folder)


def minilm(file: str, folder: Path) -> None:
    name = "Xenova/all-MiniLM-L6-v2"
    shutil.copy(hf_hub_download(name, f"onnx/{file}"), folder / "model.onnx")
    tokenise = transformers.AutoTokenizer.from_pretrained(name)
    tokens = tokenise(
        SENTENCE * 5, padding="max_length", max_length=128, return_tensors="np"
    )
    np.savez(folder / "inputs.npz", **tokens)


MODELS: dict[str, Callable[[Path], None]] = {
    "resnet18": resnet18,
    "minilm": partial(minilm, "model.onnx"),
    "minilm-quantised": partial(minilm, "model_quantized.onnx"),
    "resnet18-qdq": resnet18_qdq,
    "unet": partial(with_random_weights, UNet, 96),
    "detector": partial(with_random_weights, Detector, 160),
    "mobilenetv3": partial(
        with_random_weights, partial(timm.create_model, "mobilenetv3_small_100"), 224
    ),
    "convnext": partial(
        with_random_weights,
        partial(timm.create_model, "convnext_atto", ls_init_value=0.5),
        224,
    ),
    "vit": vit,
    "whisper": whisper,
    "detr": detr,
}


def prepare(name: str, parent: Path) -> None:
    folder = parent / name
    if not (folder / "inputs.npz").exists():
        folder.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(1)
        MODELS[name](folder)


if __name__ == "__main__":
    for wanted in sys.argv[2:] or MODELS:
        prepare(wanted, Path(sys.argv[1]))
