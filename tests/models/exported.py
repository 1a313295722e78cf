"""ONNX files, as `epu run` takes them with no options, against onnxruntime."""

from pathlib import Path

import compare_models
import export_models
from rows import PROGRAMS, Row, main

MODELS = {
    "resnet18": ("`timm/resnet18.a1_in1k`", "224 x 224"),
    "resnet18-qdq": ("The same, quantised as QDQ", "224 x 224"),
    "vit": ("`google/vit-base-patch16-224`", "224 x 224"),
    "detr": ("`facebook/detr-resnet-50`", "320 x 320"),
    "minilm": ("`Xenova/all-MiniLM-L6-v2`", "128 tokens"),
    "minilm-quantised": ("Its quantised file", "128 tokens"),
    "whisper": ("The encoder of `openai/whisper-tiny`", "30 s of sound"),
    "mobilenetv3": ("MobileNetV3-Small, random weights", "224 x 224"),
    "convnext": ("ConvNeXt-Atto, random weights", "224 x 224"),
    "unet": ("A small U-Net, random weights", "96 x 96"),
    "detector": ("A small YOLO-like detector, random weights", "160 x 160"),
}


def measure(folder: Path) -> list[Row]:
    rows = []
    for name, (model, work) in MODELS.items():
        export_models.prepare(name, folder)
        result = compare_models.compare(str(PROGRAMS / "epu"), folder / name, [])
        accuracy = ", ".join([f"Cosine {result.cosine:.4f}", *result.faults])
        rows.append(Row(model, work, accuracy, not result.faults, result.stats))
    return rows


if __name__ == "__main__":
    main(measure)
