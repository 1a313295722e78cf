"""Pi 0.5: a small one against transformers, and the full shape against its bounds.

The bounds count the model's own work, and none of the padding or repetition in the compiler's.
"""

import resource
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rows
import small_policy
import torch
from rows import Row
from transformers import PI05Config

CAMERAS, PROMPT_TOKENS = 3, 200
MOST_BYTES = 12e9
# Of four `perform` cores. At `mixed` every product has an int16 side, which halves the rate.
INT8_MACS, MIXED_MACS, DDR_BYTES = 16384, 8192, 96


@dataclass
class Work:
    macs: int
    weights: int  # bytes, read once in each launch

    def __add__(self, other: "Work") -> "Work":
        return Work(self.macs + other.macs, self.weights + other.weights)

    def __mul__(self, times: int) -> "Work":
        return Work(self.macs * times, self.weights * times)

    def bound(self, macs_in_a_cycle: int) -> float:
        return max(self.macs / macs_in_a_cycle, self.weights / DDR_BYTES)


def linear(count: int, depth: int, columns: int) -> Work:
    return Work(count * depth * columns, depth * columns)


def keys_and_values(gemma: Any, count: int) -> Work:
    return (
        linear(count, gemma.hidden_size, gemma.num_key_value_heads * gemma.head_dim) * 2
    )


def gemma_layer(gemma: Any, count: int, keys: int) -> Work:
    heads = gemma.num_attention_heads * gemma.head_dim
    others = linear(count, gemma.hidden_size, 2 * heads + 3 * gemma.intermediate_size)
    return keys_and_values(gemma, count) + others + Work(2 * count * keys * heads, 0)


def work_of(config: Any) -> dict[str, Work]:
    """Of the language model's last layer, only the keys and values are needed."""
    siglip, text = config.vlm_config.vision_config, config.vlm_config.text_config
    patches, width = (siglip.image_size // siglip.patch_size) ** 2, siglip.hidden_size
    seen = CAMERAS * patches
    layer = linear(seen, width, 4 * width + 2 * siglip.intermediate_size)
    layer += Work(2 * seen * patches * width, 0)
    ends = linear(seen, width, 3 * siglip.patch_size**2 + text.hidden_size)
    tokens = seen + PROMPT_TOKENS
    prefix = gemma_layer(text, tokens, tokens) * (text.num_hidden_layers - 1)
    expert, chunk = config.dit_config, config.chunk_size
    step = gemma_layer(expert, chunk, tokens + chunk) * expert.num_hidden_layers
    norms = 2 * expert.num_hidden_layers + 1
    step += linear(1, expert.hidden_size, expert.hidden_size) * (2 + 3 * norms)
    step += linear(chunk, expert.hidden_size, config.max_action_dim) * 2
    return {
        "Vision": layer * siglip.num_hidden_layers + ends,
        "Prefix": prefix + keys_and_values(text, tokens),
        "Expert": step * config.num_inference_steps,
    }


def measure_small(folder: Path) -> Row:
    small_policy.save_model(folder, layers=4, dtype=torch.bfloat16)
    scene, others = small_policy.make_scenes(folder)
    answer, stats = rows.run_script("policy/act.py", folder, *scene.words())
    actions = np.loadtxt(answer.splitlines())
    cosine, *wrong = (
        small_policy.cosine(actions, small_policy.sample(folder, each))
        for each in (scene, *others.values())
    )
    accuracy = (
        f"Cosine {cosine:.4f}; at most {max(wrong):.2f} with another picture or task"
    )
    passed = cosine >= small_policy.LEAST_COSINE > max(wrong)
    return Row(
        "A small Pi 0.5, random weights", "3 cameras, 10 steps", accuracy, passed, stats
    )


def measure_full_shape() -> Row:
    _, stats = rows.run_script("policy/act.py")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    phases = work_of(PI05Config())
    whole, cycles = sum(phases.values(), Work(0, 0)), stats["total"]["cycles"]
    for name, work in {**phases, "Total": whole}.items():
        taken = stats["kernels"].get(name, stats["total"])["cycles"]
        print(
            f"{name}: {taken:,} cycles for {work.macs:,} MACs and {work.weights:,} bytes;"
            f" {taken / work.bound(MIXED_MACS):.2f} times its bound,"
            f" {taken / work.bound(INT8_MACS):.2f} at int8's rate"
        )
    times = cycles / whole.bound(MIXED_MACS)
    remark = (
        f"Timing only: {times:.2f} times the bound of its own MACs"
        f" ({cycles / whole.bound(INT8_MACS):.2f} at int8's rate), in {peak / 1e9:.1f} GB of the host"
    )
    task = f"{CAMERAS} cameras, {PROMPT_TOKENS} tokens, 10 steps"
    return Row(
        "Pi 0.5, random weights", task, remark, times <= 2 and peak < MOST_BYTES, stats
    )


def measure(folder: Path) -> list[Row]:
    return [measure_small(folder), measure_full_shape()]


if __name__ == "__main__":
    rows.main(measure)
