"""kernels/vlm/describe.py on a tiny random SmolVLM, against transformers."""

import json
import os
import shutil

import epu.inputs
import numpy as np
import pytest
import safetensors.torch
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
    """With no decoder, each token shows as a letter of its own."""
    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.BPE(dict(zip(letters, range(256))), [])
    )
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel()
    tokenizer.add_special_tokens(SPECIAL)
    return transformers.Idefics3Processor(
        transformers.Idefics3ImageProcessor(
            size={"longest_edge": 64}, max_image_size={"longest_edge": 32}
        ),
        transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer),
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


def test_the_answer_is_that_of_transformers(script, folder, picture, tmp_path):
    """With tiles, and with an end that the generation config names among others."""
    prompt, stats = "Qué es 猫?", tmp_path / "stats.json"
    processor = transformers.AutoProcessor.from_pretrained(folder)
    model = transformers.AutoModelForImageTextToText.from_pretrained(folder)
    inputs = processor(
        text=f"User:<image>{prompt}<end_of_utterance>Assistant:",
        images=[Image.open(picture)],
        do_image_splitting=True,
        return_tensors="pt",
    )
    assert inputs["pixel_values"].shape[1] > 1
    tokens = model.generate(**inputs, max_new_tokens=10)[0, -10:].tolist()
    tokens = tokens[: max(map(tokens.index, tokens)) + 1]
    assert len(tokens) > 5
    folder = shutil.copytree(folder, tmp_path / "model")
    transformers.GenerationConfig(eos_token_id=[0, tokens[-1]]).save_pretrained(folder)
    done = script(
        SCRIPT, folder, picture, "--prompt", prompt, "--split", "--stats", stats
    )
    assert done.returncode == 0, done.stderr
    assert (
        done.stdout == processor.decode(tokens, skip_special_tokens=True).strip() + "\n"
    )
    kernels = json.loads(stats.read_text())["kernels"]
    launches = {name: each["launches"] for name, each in kernels.items()}
    assert launches == {"Vision": 1, "Prefill": 1, "Decode": len(tokens) - 1}


def assert_refused(done, words):
    lines = [line for line in done.stderr.splitlines() if line != "loading the model"]
    assert (done.returncode, done.stdout, len(lines)) == (1, "", 1), done.stderr
    assert words in lines[0]


@pytest.mark.parametrize(
    "option, value, words",
    [
        ("--prompt", "long " * 60, "tokens; the limit is 299"),
        ("--prompt", "What is <image>?", "cannot hold <image>"),
        ("--prompt", "caf\udce9", "not valid UTF-8"),
        ("--max-tokens", "0", "at least 1"),
    ],
)
def test_a_bad_option_is_one_line(script, folder, picture, option, value, words):
    assert_refused(script(SCRIPT, folder, picture, option, value), words)


def drop_the_head(path):
    weights = safetensors.torch.load_file(path)
    kept = {
        name: each.clone() for name, each in weights.items() if "lm_head" not in name
    }
    safetensors.torch.save_file(kept, path)


@pytest.mark.parametrize(
    "name, damage, words",
    [
        ("config.json", os.remove, "it has no config.json"),
        ("config.json", lambda path: path.write_text("{"), "not a valid JSON"),
        (
            "config.json",
            lambda path: path.write_text('{"model_type": "bert"}'),
            "is bert, not",
        ),
        ("model.safetensors", os.remove, "model.safetensors"),
        ("model.safetensors", lambda path: os.truncate(path, 9000), "header"),
        ("model.safetensors", drop_the_head, "lacks the weights lm_head.weight"),
        ("tokenizer.json", os.remove, "tokenizer"),
        ("chat_template.jinja", os.remove, "no chat template"),
    ],
)
def test_a_bad_folder_is_one_line(
    script, folder, picture, tmp_path, name, damage, words
):
    folder = shutil.copytree(folder, tmp_path / "model")
    damage(folder / name)
    assert_refused(script(SCRIPT, folder, picture), words)


def test_a_bad_picture_is_one_line(script, folder, picture, tmp_path):
    assert_refused(script(SCRIPT, folder, tmp_path / "none.png"), "No such file")
    assert_refused(script(SCRIPT, folder, tmp_path), "Is a directory")
    assert_refused(script(SCRIPT, folder, folder / "config.json"), "is not a picture")
    os.truncate(picture, 100)
    assert_refused(script(SCRIPT, folder, picture), "truncated")


GREYS = np.arange(0, 256, 8, np.uint8).reshape(4, 8)
PLAIN = Image.fromarray(GREYS)
TURNED = Image.Exif()
TURNED[0x0112] = 6  # the orientation of a camera that is held upright


@pytest.mark.parametrize(
    "name, image, options",
    [
        ("grey.png", PLAIN, {}),
        ("palette.gif", PLAIN.convert("P"), {}),
        ("deep.png", Image.fromarray(GREYS.astype(np.uint16) * 257), {}),
        ("real.tiff", Image.fromarray(GREYS / np.float32(255)), {}),
        ("ink.jpg", PLAIN.convert("CMYK"), {"quality": 100}),
        ("turned.jpg", PLAIN.rotate(90, expand=True), {"quality": 100, "exif": TURNED}),
        ("alpha.png", Image.fromarray(np.dstack([0 * GREYS, 255 - GREYS])), {}),
    ],
)
def test_a_picture_is_the_same_however_it_was_saved(tmp_path, name, image, options):
    image.save(tmp_path / name, **options)
    read = np.asarray(epu.inputs.picture(tmp_path / name), int)
    np.testing.assert_allclose(read, np.dstack([GREYS] * 3), atol=1)
