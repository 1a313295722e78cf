"""What the check of a model gives to the page of all models."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(os.environ.get("EPU_BUILD", ROOT / "build"), "bin")


@dataclass
class Row:
    model: str  # such as "`openai/whisper-tiny`"
    work: str  # what the cycles are for, such as "30 s of sound, 50 tokens"
    accuracy: str  # such as "10 of 10 transcripts are those of float32"
    passed: bool
    stats: dict[str, Any]  # what --stats wrote for that work, which names the machine

    def launches(self) -> list[dict[str, Any]]:
        return list(self.stats.get("launches", [self.stats]))

    def total(self, key: str) -> int:
        return sum(launch[key] for launch in self.launches())


def fetch(name: str) -> Path:
    """A model's folder, in Hugging Face's cache."""
    patterns = ["*.json", "*.safetensors", "*.txt", "*.jinja"]
    return Path(
        snapshot_download(name, allow_patterns=patterns, ignore_patterns=["*/*"])
    )


def run_script(name: str, *words: object) -> tuple[str, dict[str, Any]]:
    """Runs a script of kernels/ as a user would, and gives its answer and its --stats."""
    with tempfile.TemporaryDirectory() as folder:
        stats = Path(folder, "stats.json")
        command: list[str | Path] = [
            sys.executable,
            ROOT / "kernels" / name,
            *map(str, words),
            "--stats",
            stats,
        ]
        answer = subprocess.run(
            command, check=True, stdout=subprocess.PIPE, text=True
        ).stdout
        return answer.strip(), json.loads(stats.read_text())


def main(measure: Callable[[Path], list[Row]]) -> None:
    """Runs one check. Its only argument is a folder, for scratch files and for rows.json."""
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "rows.json").unlink(missing_ok=True)
    rows = measure(folder)
    (folder / "rows.json").write_text(json.dumps([asdict(row) for row in rows]))
    for row in rows:
        verdict = "ok" if row.passed else "FAIL"
        print(
            f"{verdict:4} {row.model}: {row.accuracy}; {row.work}: {row.total('cycles'):,} cycles"
        )
    sys.exit(not all(row.passed for row in rows))
