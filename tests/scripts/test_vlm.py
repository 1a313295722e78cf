"""kernels/vlm/describe.py on a tiny random SmolVLM, against transformers."""

import json
import pathlib
import runpy
import shutil

import numpy as np
import pytest
import tokenizers
import torch
import transformers
from PIL import Image

SCRIPT = "vlm/describe.py"
SPECIAL = ["<image>", "<fake_token_around_image>", "<end_of_utterance>", "<global-img>"]
TEMPLATE = (
    "User:{% for part in messages[0].content %}{{ part.text or '<image>' }}{% endfor %}"
    "<end_of_utterance>Assistant:"
)


def make_processor():
    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokenizer = tokenizers.ByteLevelBPETokenizer(dict(zip(letters, range(256))), [])
    tokenizer.add_special_tokens(SPECIAL)
    return transformers.Idefics3Processor(
        transformers.Idefics3ImageProcessor(
            size={"longest_edge": 64}, max_image_size={"longest_edge": 32}
        ),
        transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer._tokenizer),
        image_seq_len=4,
        chat_template=TEMPLATE,
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    torch.manual_seed(0)
    processor = make_processor()
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4}
    config = transformers.Idefics3Config(
        vision_config=dict(sizes, num_hidden_layers=1, image_size=32, patch_size=8),
        text_config=dict(
            sizes,
            model_type="llama",
            num_hidden_layers=2,
            num_key_value_heads=2,
            vocab_size=len(processor.tokenizer),
            max_position_embeddings=300,
        ),
        image_token_id=processor.image_token_id,
        pad_token_id=0,
        scale_factor=2,
    )
    model = transformers.Idefics3ForConditionalGeneration(config)
    for weights in model.parameters():  # large enough for every layer to matter
        if weights.ndim > 1:
            torch.nn.init.normal_(weights, std=1.5 * weights[0].numel() ** -0.5)
    path = tmp_path_factory.mktemp("model")
    model.save_pretrained(path)
    processor.save_pretrained(path)
    return path


@pytest.fixture
def picture(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (5, 9, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "picture.png")
    return tmp_path / "picture.png"


def expected_tokens(folder, picture, prompt, split, count):
    processor = transformers.AutoProcessor.from_pretrained(folder)
    model = transformers.AutoModelForImageTextToText.from_pretrained(folder)
    inputs = processor(
        text=f"User:<image>{prompt}<end_of_utterance>Assistant:",
        images=[Image.open(picture)],
        do_image_splitting=split,
        return_tensors="pt",
    )
    tokens = model.generate(**inputs, max_new_tokens=count, do_sample=False)
    return tokens[0, -count:].tolist(), processor


def test_the_answer_is_that_of_transformers(script, folder, picture, tmp_path):
    prompt, stats = "Qué es 猫?", tmp_path / "stats.json"
    tokens, processor = expected_tokens(folder, picture, prompt, False, 8)
    print(tokens)
    done = script(
        SCRIPT, folder, picture, "--prompt", prompt, "--max-tokens", 8, "--stats", stats
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout == processor.decode(tokens).strip() + "\n"
    kernels = json.loads(stats.read_text())["kernels"]
    launches = {name: each["launches"] for name, each in kernels.items()}
    assert launches == {"Vision": 1, "Prefill": 1, "Decode": 7}
