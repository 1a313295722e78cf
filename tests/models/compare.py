"""Compares epu-llm with `transformers` in float: compare.py EPU_LLM FOLDER [MODEL | FAMILY]...

Each model is fetched from Hugging Face into FOLDER. Where one cannot be had, its family is
checked on a small random model that `transformers` saves. Every logit comes from the emulator.
"""

import math
import subprocess
import sys
from pathlib import Path
from typing import Any

import confirm_folders
import numpy
import safetensors.torch
import stand_ins
import torch
import transformers
from huggingface_hub import snapshot_download

FAMILIES = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": "llama",
    "Qwen/Qwen3-0.6B": "qwen3",
    "Qwen/Qwen2.5-0.5B-Instruct": "qwen2",
}
INT8_HEAD_LIMITS = {"HuggingFaceTB/SmolLM2-135M-Instruct": 25.5}  # of perplexity
PROSE = Path(__file__).with_name("prose.txt")
QUESTION, ANSWER = "What is the capital of France?", "Paris"
MACHINES = [["--target", "nano"], ["--target", "perform", "--cores", "4"]]
AWKWARD_TEXTS = [
    "Café, naïve, Ærø, São Tomé; and cafe\u0301 with a loose accent, \u212b, \u1112\u1161\u11ab.",
    "Emoji 🙂🙂 👩\u200d👩\u200d👧 🇳🇴 ❤\ufe0f, 中文, русский, العربية, हिन्दी.",
    "1 12 123 1234567 3.14159 1,000,000 2nd x86 ½ ² ٣٤",
    "  two,   three,\tand\t\t tabs \n\n\n  lines\r\nno\u00a0break\u2003wide\u3000end   ",
    "It's I'M they'LL 'quoted' don't... <|im_start|>user\n<|im_end|> <s> x</s>y <|im_",
    "\x00\x01\x7f\x85\xad " + "a" * 300 + " " * 300 + "!",
]


class Checker:
    """Runs epu-llm, and counts the checks that fail."""

    def __init__(self, program: str, folder: Path) -> None:
        self.program, self.folder, self.failures = program, folder, 0

    def run(self, *arguments: object) -> str:
        done = subprocess.run([self.program, *map(str, arguments)], capture_output=True)
        if done.returncode:
            sys.exit(done.stderr.decode(errors="replace"))
        return done.stdout.decode(errors="replace")

    def expect(self, passed: bool, text: str) -> None:
        print("  ok  " if passed else "  FAIL", text, flush=True)
        self.failures += not passed

    def check_tokenizer(self, model: Path) -> None:
        reference = transformers.AutoTokenizer.from_pretrained(model)
        texts, path = (
            [*AWKWARD_TEXTS, PROSE.read_text("utf-8")],
            self.folder / "text.txt",
        )
        wrong = []
        for text in texts:
            path.write_bytes(text.encode())
            ids = [
                int(word)
                for word in self.run("tokenize", model, "--text", path).split()
            ]
            if ids != reference(text)["input_ids"]:
                wrong.append(text[:40])
        self.expect(
            not wrong, f"token ids of {len(texts)} texts; wrong: {wrong or 'none'}"
        )

    def check_turns(self, model: Path) -> None:
        reference = transformers.AutoTokenizer.from_pretrained(model)
        turns = [(QUESTION, None), (AWKWARD_TEXTS[4], AWKWARD_TEXTS[1]), ("", "")]
        wrong = []
        for prompt, system in turns:
            words = [model, "--prompt=" + prompt]
            words += [] if system is None else ["--system=" + system]
            ids = [int(word) for word in self.run("tokenize", *words).split()]
            if [self.run("prompt", *words), ids] != confirm_folders.chat(
                reference, prompt, system
            ):
                wrong.append(prompt[:40])
        self.expect(
            not wrong,
            f"text and ids of {len(turns)} chat turns; wrong: {wrong or 'none'}",
        )

    def score(self, model: Path, weights: str, *options: str) -> tuple[Any, Any]:
        logits, tokens = self.folder / "logits.npy", self.folder / "tokens.npy"
        outputs = ["--logits", logits, "--tokens", tokens, *options]
        self.run("score", model, "--text", PROSE, "--weights", weights, *outputs)
        return torch.from_numpy(numpy.load(logits)), torch.from_numpy(
            numpy.load(tokens)
        ).long()

    def round_weights(self, network: Any, model: Path, weights: str) -> None:
        path = self.folder / "rounded.safetensors"
        self.run("export", model, "--weights", weights, "-o", path)
        for name, tensor in safetensors.torch.load_file(path).items():
            network.get_submodule(
                name.removesuffix(".weight")
            ).weight = torch.nn.Parameter(tensor)
        path.unlink()

    def compare(self, label: str, ours: Any, theirs: Any, tokens: Any) -> None:
        ratio = perplexity(ours, tokens) / perplexity(theirs, tokens)
        passed = (
            len(tokens) >= 500
            and abs(ratio - 1) <= 0.01
            and agreement(ours, theirs) >= 0.9
        )
        self.expect(passed, f"{label}: {describe(ours, theirs, tokens)}")

    def check_against_original(self, model: Path) -> None:
        ours, tokens = self.score(model, "int8")
        self.compare(
            "int8 and float", ours, load(model)(tokens[None]).logits[0], tokens
        )

    def check_against_rounded(self, model: Path, weights: str) -> None:
        """The same weights on both sides, so this measures the kernel's arithmetic alone."""
        ours, tokens = self.score(model, weights)
        network = load(model)
        original = network(tokens[None]).logits[0]
        self.round_weights(network, model, weights)
        rounded = network(tokens[None]).logits[0]
        self.compare(f"{weights} and its weights in float", ours, rounded, tokens)
        print(f"       {weights} and the original: {describe(ours, original, tokens)}")

    def check_int8_head(self, model: Path, limit: float) -> None:
        ours, tokens = self.score(model, "int4", "--head", "int8", "--group", "32")
        original = load(model)(tokens[None]).logits[0]
        self.expect(
            perplexity(ours, tokens) <= limit,
            f"int4 with an int8 head: {describe(ours, original, tokens)}",
        )

    def check_model(self, model: Path) -> None:
        print(model.name, flush=True)
        self.check_tokenizer(model)
        self.check_against_original(model)
        self.check_against_rounded(model, "int4")

    def check_stand_ins(self, family: str) -> None:
        texts = [PROSE.read_text("utf-8"), *AWKWARD_TEXTS[:4]]
        plain, rough = (
            self.folder / f"random-{family}",
            self.folder / f"outliers-{family}",
        )
        stand_ins.save(family, plain, texts, outliers=False)
        self.check_model(plain)
        stand_ins.save(family, rough, texts, outliers=True)
        print(rough.name, flush=True)
        self.check_against_rounded(rough, "int8")

    def check_answers(self, model: Path) -> None:
        for machine in MACHINES:
            answer = self.run(
                "generate", model, "--prompt", QUESTION, "-n", 200, *machine
            )
            self.expect(
                ANSWER in answer, f"{' '.join(machine)}: {answer.strip()[-80:]!r}"
            )


def perplexity(logits: Any, tokens: Any) -> float:
    return math.exp(torch.nn.functional.cross_entropy(logits[:-1], tokens[1:]))


def agreement(ours: Any, theirs: Any) -> float:
    return float((ours.argmax(-1) == theirs.argmax(-1)).float().mean())


def describe(ours: Any, theirs: Any, tokens: Any) -> str:
    own, other = perplexity(ours, tokens), perplexity(theirs, tokens)
    return (
        f"perplexity {own:.2f} against {other:.2f} ({own / other - 1:+.2%}), "
        f"top token agrees at {agreement(ours, theirs):.1%} of {len(tokens)}"
    )


def load(model: Path) -> Any:
    return transformers.AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)


def fetch(name: str, folder: Path) -> bool:
    try:
        snapshot_download(
            name,
            local_dir=folder,
            allow_patterns=["*.json", "*.safetensors", "*.jinja"],
            ignore_patterns=["*/*"],
        )
    except OSError as error:
        print(f"{name} is not available ({type(error).__name__})")
    return any(folder.glob("*.safetensors"))


def main() -> int:
    torch.set_grad_enabled(False)
    transformers.logging.disable_progress_bar()
    checker = Checker(sys.argv[1], Path(sys.argv[2]))
    checker.folder.mkdir(parents=True, exist_ok=True)
    real_models = 0
    for name in sys.argv[3:] or FAMILIES:
        model = checker.folder / name.split("/")[-1]
        if "/" in name and fetch(name, model):
            checker.check_model(model)
            if name in INT8_HEAD_LIMITS:
                checker.check_int8_head(model, INT8_HEAD_LIMITS[name])
            checker.check_turns(model)
            checker.check_answers(model)
            real_models += 1
        elif FAMILIES.get(name, name) in FAMILIES.values():
            checker.check_stand_ins(FAMILIES.get(name, name))
        else:
            checker.expect(
                False, f"{name} is neither a model that can be fetched nor a family"
            )
    if not sys.argv[3:]:
        checker.expect(
            real_models > 0, f"{real_models} of {len(FAMILIES)} real models were run"
        )
    return 1 if checker.failures else 0


if __name__ == "__main__":
    sys.exit(main())
