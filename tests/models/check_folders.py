"""check_folders.py EPU_LLM: compares epu-llm with answers.json, on the folders of folders.py.

It needs only Python. confirm_folders.py has `transformers` confirm those answers.
"""

import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import folders

ANSWERS = Path(__file__).with_name("answers.json")
TOLERANCE = 0.15  # of a logit, for int8 weights and an int8 cache


class Refused(Exception):
    pass


def run(program, *words):
    done = subprocess.run([program, *map(str, words)], capture_output=True)
    if done.returncode:
        raise Refused(done.stderr.decode(errors="replace").strip())
    return done.stdout.decode()


def numbers(text):
    return [int(word) for word in text.split()]


def ask(program, folder, case):
    text = folder / "text.txt"
    text.write_bytes(case.get("text", folders.TEXT).encode())
    if case["ask"] == "ids":
        return numbers(run(program, "tokenize", folder, "--text", text))
    if case["ask"] == "logits":
        run(program, "score", folder, "--text", text, "--logits", folder / "logits.npy")
        last = (folder / "logits.npy").read_bytes()[-4 * folders.VOCABULARY :]
        return list(struct.unpack_from(f"<{folders.SHOWN_LOGITS}f", last))
    prompt = [folder, "--prompt=" + case["text"]]
    if case["ask"] == "answer":
        return run(program, "generate", *prompt, "-n", folders.NEW_TOKENS).removesuffix(
            "\n"
        )
    prompt += [] if case["system"] is None else ["--system=" + case["system"]]
    return [run(program, "prompt", *prompt), numbers(run(program, "tokenize", *prompt))]


def agree(case, ours, theirs, tolerance=TOLERANCE):
    if case["ask"] != "logits":
        return ours == theirs
    return all(abs(a - b) <= tolerance for a, b in zip(ours, theirs, strict=True))


def main(program):
    answers, wrong = json.loads(ANSWERS.read_text("utf-8")), 0
    for name, case in folders.CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            folders.write(Path(scratch), **case["folder"])
            try:
                ours = ask(program, Path(scratch), case)
                right = agree(case, ours, answers[name])
            except Refused as refusal:
                ours, right = refusal, False
        if not right:
            print(f"FAIL {name}: {ours!r}, and transformers gives {answers[name]!r}")
            wrong += 1
    print(f"model folders: {len(folders.CASES) - wrong} of {len(folders.CASES)} right")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
