"""SmolVLM on the device against transformers in float32, for ten pictures and questions."""

import runpy
from pathlib import Path
from typing import Any

import epu.inputs
import rows
import skimage
from PIL import Image, ImageDraw, ImageFont

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
MOST_TOKENS = 24
QUESTIONS = {
    "chelsea.png": "What animal is this?",
    "astronaut.png": "Describe this picture.",
    "coffee.png": "Name the drink in one word.",
    "rocket.jpg": "Day or night? Answer briefly.",
    "camera.png": "Is the man outdoors?",
    "motorcycle_left.png": "What color is it? One word.",
    "horse.png": "Is this a dog?",
    "page.png": "What is the title of this page?",
    "sign.png": "Read the text.",
    "circles.png": "How many circles are there?",
}


def draw_pictures(folder: Path) -> None:
    sign = Image.new("RGB", (480, 240), "darkgreen")
    font = ImageFont.load_default(96)
    ImageDraw.Draw(sign).text((240, 120), "EXIT 42", "white", font, anchor="mm")
    sign.save(folder / "sign.png")
    circles = Image.new("RGB", (400, 400), "white")
    for centre in [(100, 110), (290, 130), (190, 300)]:
        ImageDraw.Draw(circles).circle(centre, 60, "blue")
    circles.save(folder / "circles.png")


def path_of(name: str, folder: Path) -> Path:
    return folder / name if (folder / name).exists() else Path(skimage.data_dir, name)


def expected_answer(model: Any, inputs: Any) -> list[int]:
    tokens = model.generate(**inputs, max_new_tokens=MOST_TOKENS, do_sample=False)
    return list(tokens[0, inputs["input_ids"].shape[1] :].tolist())


def our_answer(describer: Any, inputs: Any) -> tuple[list[int], list[dict[str, Any]]]:
    """Its tokens, and the counts of each launch."""
    tokens, steps = list[int](), []
    for token in describer.answer(inputs, MOST_TOKENS):
        steps.append((describer.decode if tokens else describer.prefill).stats)
        tokens.append(token)
    return tokens, [describer.vision.stats, *steps]


def measure(folder: Path) -> list[rows.Row]:
    script = runpy.run_path(str(rows.ROOT / "kernels/vlm/describe.py"))
    device = epu.Device(target="perform", cores=4)
    describer = script["Describer"](rows.fetch(MODEL), device)
    draw_pictures(folder)
    first = whole = 0
    longest: list[dict[str, Any]] = []
    for name, question in QUESTIONS.items():
        picture = epu.inputs.picture(path_of(name, folder))
        inputs = describer.inputs(picture, question, split=False)
        expected = expected_answer(describer.model, inputs)
        answer, launches = our_answer(describer, inputs)
        first += answer[0] == expected[0]
        whole += answer == expected
        longest = max(longest, launches, key=len)
        print(f"{name}: {question}\n  ours:    {describer.processor.decode(answer)!r}")
        print(f"  float32: {describer.processor.decode(expected)!r}", flush=True)
    print(device.summary())
    firsts = f"{first} of {len(QUESTIONS)} first tokens are those of float32"
    wholes = f"So are {whole} whole answers of up to {MOST_TOKENS} tokens"
    parts = [
        ("A picture and a question, to the first token", firsts, longest[:2]),
        ("Each later token", wholes, longest[-1:]),
    ]
    return [
        rows.Row(f"`{MODEL}`", work, accuracy, first >= 9, {"launches": launches})
        for work, accuracy, launches in parts
    ]


if __name__ == "__main__":
    rows.main(measure)
