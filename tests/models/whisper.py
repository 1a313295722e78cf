"""Whisper-tiny on sentences from espeak-ng, against transformers in float32."""

import re
import runpy
import subprocess
import sys
from pathlib import Path
from typing import Any

import epu.inputs
import numpy as np
import rows
import soundfile
import torch
import transformers

NAME, SCRIPT = "openai/whisper-tiny", "whisper/transcribe.py"
RATE, CHOSEN, TOKENS, MOST_CYCLES = 16000, 10, 50, 100_000_000
SENTENCES = """\
Please turn on the lights in the kitchen and close the door.
What time does the next train leave for London?
The weather will be cold and windy tomorrow morning.
I would like a cup of coffee with milk and sugar.
She opened the window and looked at the garden.
Thank you very much for your help today.
The children are playing football in the park.
Can you tell me the way to the nearest station?
We need to buy some bread, cheese and apples.
My brother works in a hospital in the city.
Remember to call your mother this evening.
The meeting has been moved to next Tuesday.
This is the best book that I have ever read.
How many people are coming to the party?
Turn left at the second street and keep going.
The computer is too slow to run this program.
They arrived at the airport just before midnight.
It is important to drink enough water every day.
He forgot his keys and had to wait outside.
The new library will open in the middle of September.
Music makes the long journey seem much shorter.
Do not forget to lock the car before you leave.
Our teacher asked us to write a short story.
The river flows through the valley and into the sea.
Everyone was surprised by the result of the election.""".splitlines()


def speak(sentence: str, path: Path) -> Any:
    subprocess.run(["espeak-ng", "-w", path, sentence], check=True)
    return epu.inputs.sound(path, RATE)


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


class Reference:
    def __init__(self, folder: Path) -> None:
        self.processor = transformers.WhisperProcessor.from_pretrained(folder)
        self.model = transformers.WhisperForConditionalGeneration.from_pretrained(
            folder, dtype=torch.float32
        )

    def tokens(self, sound: Any) -> Any:
        is_long = len(sound) > self.processor.feature_extractor.n_samples
        whole = {"truncation": False, "padding": "longest"} if is_long else {}
        inputs = self.processor(sound, sampling_rate=RATE, return_tensors="pt", **whole)
        return self.model.generate(**inputs, return_timestamps=is_long)[0].tolist()

    def text(self, tokens: list[int]) -> str:
        return str(self.processor.decode(tokens, skip_special_tokens=True)).strip()


def word_errors(heard: str, wanted: str) -> int:
    """How many words must be changed, added or dropped."""
    costs = list(range(len(words(wanted)) + 1))
    for word in words(heard):
        before, costs = costs, [costs[0] + 1]
        for at, other in enumerate(words(wanted)):
            changed = before[at] + (word != other)
            costs.append(min(changed, before[at + 1] + 1, costs[-1] + 1))
    return costs[-1]


def compare(model: Path, sounds: list[Any]) -> tuple[str, bool]:
    reference = Reference(model)
    wanted = [reference.text(reference.tokens(sound)) for sound in sounds]
    right = [n for n, text in enumerate(SENTENCES) if words(text) == words(wanted[n])]
    chosen = right[:CHOSEN]  # before any result of ours is known

    script = runpy.run_path(str(rows.ROOT / "kernels" / SCRIPT))
    whisper = script["Transcriber"](model, epu.Device(target="perform"))
    prompt = script["make_prompt"](whisper.config, None, None)
    heard = [reference.text(whisper.transcribe(sound, prompt)) for sound in sounds]
    for number, (ours, theirs) in enumerate(zip(heard, wanted)):
        if ours != theirs:
            print(f"{number}: {ours}\n{number}: {theirs} (float32)", file=sys.stderr)
    same = [ours == theirs for ours, theirs in zip(heard, wanted)]
    agreed = sum(same[number] for number in chosen)
    errors = word_errors(heard[-1], wanted[-1])
    return (
        f"{agreed} of {len(chosen)} transcripts are those of float32, for sentences that it hears "
        f"rightly, and {sum(same[:-1])} of all {len(SENTENCES)}. In {len(sounds[-1]) // RATE} s "
        f"of them together, {errors} of {len(words(wanted[-1]))} words differ"
    ), agreed == CHOSEN


def time_a_window(model: Path, sound: Any, path: Path) -> dict[str, Any]:
    """The spectrogram, the encoder, three steps of the prompt, and a step for each token."""
    soundfile.write(path, sound[: 30 * RATE], RATE)
    launches = rows.run_script(SCRIPT, model, path)[1]["launches"][: 5 + TOKENS]
    if len(launches) < 5 + TOKENS:
        raise RuntimeError(f"the window has fewer than {TOKENS} tokens")
    cycles = sum(launch["cycles"] for launch in launches)
    return {"launches": launches, "total": {"cycles": cycles}}


def measure(folder: Path) -> list[rows.Row]:
    transformers.logging.set_verbosity_error()
    model = rows.fetch(NAME)
    sounds = [speak(sentence, folder / "sentence.wav") for sentence in SENTENCES]
    sounds.append(np.concatenate(sounds))
    accuracy, passed = compare(model, sounds)
    stats = time_a_window(model, sounds[-1], folder / "window.wav")
    passed &= stats["total"]["cycles"] < MOST_CYCLES
    work = f"30 s of sound, {TOKENS} tokens"
    return [rows.Row(f"`{NAME}`", work, accuracy, passed, stats)]


if __name__ == "__main__":
    rows.main(measure)
