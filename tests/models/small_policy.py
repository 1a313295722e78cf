"""A small Pi 0.5 with random weights, whose actions depend on all that it is given."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers

LEAST_COSINE = 0.995
SIDE, PATCH, SEED = 56, 14, 3
GAINS = {"[qk]_proj": 1.5, "dit.*o_proj": 8}
WORDS = "Task State Action : , ; put the red cup on plate open left drawer slowly"


@dataclass
class Scene:
    task: str
    pictures: list[Path]
    state: list[float]

    def words(self) -> list[object]:
        return [self.task, *self.pictures, "--seed", SEED, "--state", *self.state]


def make_processor() -> transformers.PI05Processor:
    words = ["<pad>", "<bos>", "<unk>", *WORDS.split(), *map(str, range(256))]
    ids = {word: number for number, word in enumerate(words)}
    tokenizer = Tokenizer(models.WordLevel(ids, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    return transformers.PI05Processor(
        transformers.PI0ImageProcessor(
            size={"max_height": SIDE, "max_width": SIDE},
            pad_size={"height": SIDE, "width": SIDE},
            image_seq_length=(SIDE // PATCH) ** 2,
        ),
        transformers.TokenizersBackend(
            tokenizer_object=tokenizer, pad_token="<pad>", bos_token="<bos>"
        ),
        state_mean=[0.0] * 4,
        state_std=[1.0] * 4,
    )


def make_config(image_token: int, layers: int) -> transformers.PI05Config:
    gemma = {
        "model_type": "gemma",
        "num_hidden_layers": layers,
        "num_attention_heads": 4,
        "num_key_value_heads": 1,
        "head_dim": 32,
        "vocab_size": image_token,
    }
    return transformers.PI05Config(
        vlm_config={
            "model_type": "paligemma",
            "text_config": {**gemma, "hidden_size": 96, "intermediate_size": 320},
            "vision_config": {
                "model_type": "siglip_vision_model",
                "hidden_size": 72,
                "intermediate_size": 136,
                "num_hidden_layers": layers - 1,
                "num_attention_heads": 2,
                "image_size": SIDE,
                "patch_size": PATCH,
                "projection_dim": 96,
                "vision_use_head": False,
            },
            "projection_dim": 96,
            "image_token_id": image_token,
        },
        dit_config={**gemma, "hidden_size": 64, "intermediate_size": 256},
    )


def save_model(folder: Path, layers: int, dtype: torch.dtype = torch.float32) -> None:
    """As initialised, the expert's gates are 0 and its actions are the noise. So every layer here
    keeps the size of its input, but attention is sharper, and the expert's counts for more."""
    processor = make_processor()
    torch.manual_seed(1)
    config = make_config(processor.image_token_id, layers)
    model = transformers.PI05ForConditionalGeneration(config)
    for name, weights in model.named_parameters():
        if weights.ndim == 1:
            weights.data += 0.1 * torch.randn_like(weights)
        else:
            gain = math.prod(by for part, by in GAINS.items() if re.search(part, name))
            weights.data.normal_(0, gain * weights[0].numel() ** -0.5)
    model.to(dtype).save_pretrained(folder)
    processor.save_pretrained(folder)


def make_scenes(folder: Path) -> tuple[Scene, dict[str, Scene]]:
    """A scene, and others that each differ from it in one thing."""
    random = np.random.default_rng(1)
    paths = [folder / f"camera{number}.png" for number in range(4)]
    for path in paths:
        colours = random.integers(256, size=(3, 4, 3), dtype=np.uint8)
        Image.fromarray(colours).resize((80, 60)).save(path)
    scene = Scene("put the red cup on the plate", paths[:3], [0.1, -0.5, 0.7, 0.0])
    others = {"task": replace(scene, task="open the left drawer slowly")}
    for camera in range(3):
        pictures = [*paths[:camera], paths[3], *paths[camera + 1 : 3]]
        others[f"camera {camera}"] = replace(scene, pictures=pictures)
    return scene, others


def starting_noise() -> np.ndarray:
    return np.random.default_rng(SEED).standard_normal((50, 32), np.float32)


def sample(folder: Path, scene: Scene) -> np.ndarray:
    """The actions that transformers gives, in float32."""
    model = transformers.PI05ForConditionalGeneration.from_pretrained(
        folder, dtype="float32"
    )
    processor = transformers.AutoProcessor.from_pretrained(folder)
    pictures = [Image.open(path) for path in scene.pictures]
    inputs = processor([pictures], scene.task, state=scene.state)
    noise = torch.from_numpy(starting_noise())[None]
    return model.sample_actions(**inputs, noise=noise)[0].numpy()


def cosine(actual: np.ndarray, wanted: np.ndarray) -> float:
    """The lesser of that of the actions, and that of their distances from the noise."""
    pairs = [(actual - start, wanted - start) for start in (0, starting_noise())]
    return min(
        float(np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b)) for a, b in pairs
    )
