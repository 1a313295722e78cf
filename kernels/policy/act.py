"""Runs the robot policy Pi 0.5: a task and pictures go in, and a chunk of actions comes out.

With no model, it times the shape that `transformers` gives Pi 0.5, on random weights and inputs.
"""

import argparse
import sys
from typing import Any

import epu
import epu.inputs
import numpy as np
import torch
from torch import Tensor
from transformers import AutoProcessor, DynamicCache, PI05Config, PI05ForConditionalGeneration

CAMERAS, PROMPT_TOKENS = 3, 200


class Part(torch.nn.Module):
    def __init__(self, policy: Any) -> None:
        super().__init__()
        self.policy = policy


class Vision(Part):
    """Turns the pictures into tokens, and puts them among the prompt's."""

    def forward(self, ids: Tensor, pixels: Tensor, cameras: Tensor) -> Any:
        return self.policy.model.embed_prefix(ids, pixels, cameras)


class Prefix(Part):
    """Runs the language model over those tokens, for each layer's keys and values."""

    def forward(self, tokens: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        cache = self.policy.model.vlm(
            inputs_embeds=tokens,
            attention_mask=mask,
            position_ids=mask.cumsum(-1) - 1,
            token_type_ids=torch.zeros_like(mask),
            use_cache=True,
        ).cache
        keys, values = zip(*((layer.keys, layer.values) for layer in cache.layers))
        return torch.stack(keys), torch.stack(values)


class Expert(Part):
    """Takes one step from noise towards the actions."""

    def forward(
        self, noise: Tensor, time: Tensor, keys: Tensor, values: Tensor, mask: Tensor
    ) -> Any:
        cache = DynamicCache(zip(keys, values))
        step = self.policy(noise=noise, timestep=time, attention_mask=mask, cache=cache)
        return noise - step.logits / self.policy.config.num_inference_steps


def act(policy: Any, inputs: Any, noise: Any, **options: Any) -> Any:
    """Each launch leaves its results in DDR for the next."""
    vision, prefix, expert = (
        epu.load(part(policy), **options) for part in (Vision, Prefix, Expert)
    )
    mask, steps = inputs["attention_mask"], policy.config.num_inference_steps
    with epu.script.status("looking at the pictures"):
        tokens = vision.launch(
            inputs["input_ids"], inputs["pixel_values"], inputs["pixel_attention_mask"]
        )
    with epu.script.status("reading the prompt"):
        keys, values = prefix.launch(tokens, mask).values()
    for step in epu.script.track(range(steps), "denoising"):
        noise = expert.launch(noise, [1 - step / steps], keys, values, mask)
    return noise.numpy()


def read_model(arguments: argparse.Namespace, config: Any) -> tuple[Any, Any]:
    """Gives the policy and its inputs. Weights of bfloat16 stay so, which halves their memory."""
    if not arguments.pictures:
        raise epu.Error("give a task and a picture from each camera, or --random-weights")
    pictures = [epu.inputs.picture(path) for path in arguments.pictures]
    dtype = "bfloat16" if config.dtype == torch.bfloat16 else "float32"
    with epu.inputs.model_folder(arguments.model_dir, "pi05"):
        processor = AutoProcessor.from_pretrained(arguments.model_dir)
        if processor.image_token_id != config.vlm_config.image_token_id:
            raise epu.Error("its tokenizer is missing, or is another model's")
        joints = len(processor.state_q01 or processor.state_mean or ())
        if arguments.state and len(arguments.state) != joints:
            raise epu.Error(f"its state has {joints} numbers, not {len(arguments.state)}")
        inputs = processor([pictures], arguments.task, state=arguments.state)
        policy = epu.inputs.pretrained(PI05ForConditionalGeneration, arguments.model_dir, dtype)
    return policy, inputs


def random_inputs(vlm: Any, random: np.random.Generator) -> dict[str, Any]:
    side = vlm.vision_config.image_size
    pictures = [vlm.image_token_id] * CAMERAS * (side // vlm.vision_config.patch_size) ** 2
    ids = np.array([[*pictures, *random.integers(vlm.image_token_id, size=PROMPT_TOKENS)]])
    return {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "pixel_values": random.uniform(-1, 1, (1, CAMERAS, 3, side, side)),
        "pixel_attention_mask": np.ones((1, CAMERAS), bool),
    }


def main(arguments: argparse.Namespace, device: epu.Device) -> None:
    config = PI05Config()
    if arguments.model_dir:
        with epu.inputs.model_folder(arguments.model_dir, "pi05"):
            config = PI05Config.from_pretrained(arguments.model_dir)
    random = np.random.default_rng(arguments.seed % 2**64)
    noise = random.standard_normal((1, config.chunk_size, config.max_action_dim), np.float32)
    is_random = arguments.random_weights or not arguments.model_dir
    if not is_random:
        policy, inputs = read_model(arguments, config)
    elif arguments.task or arguments.state:
        raise epu.Error("with random weights, the task, the pictures and the state are random too")
    else:
        inputs = random_inputs(config.vlm_config, random)
        with torch.device("meta"):
            policy = PI05ForConditionalGeneration(config)
    options = {"precision": arguments.precision, "random_weights": is_random}
    np.savetxt(sys.stdout, act(policy, inputs, noise, device=device, **options)[0], "%8.4f")


if __name__ == "__main__":
    parser = epu.script.parser(__doc__, target="perform", cores=4)
    parser.add_argument("model_dir", nargs="?", help="a folder that `transformers` loads")
    parser.add_argument("task", nargs="?", help='such as "fold the towel"')
    parser.add_argument("pictures", nargs="*", help="one from each camera")
    parser.add_argument("--state", type=float, nargs="+", help="of the robot's joints")
    parser.add_argument("--seed", type=int, default=0, help="of the starting noise")
    parser.add_argument("--precision", help="as for `epu compile`")
    parser.add_argument(
        "--random-weights", action="store_true", help="time the model's shape alone"
    )
    epu.script.run(parser, main)
