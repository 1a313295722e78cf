"""Answers a question about a picture with SmolVLM, on the EPU."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import epu.inputs
import numpy as np
import torch
import transformers
from torch import Tensor

# Every shape has a kernel of its own, so prompts of about one length are given the same.
PROMPT_GRAIN, CACHE_GRAIN = 32, 256


class Vision(torch.nn.Module):
    """From tiles of the picture to the embeddings of their tokens."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.tower, self.connector = model.model.vision_model, model.model.connector

    def forward(self, tiles: Tensor) -> Any:
        return self.connector(self.tower(tiles).last_hidden_state).flatten(0, 1)


class Cache:
    """What transformers asks of a cache, over one tensor for all the layers."""

    def __init__(self, tensor: Tensor, positions: Tensor) -> None:
        self.tensor, self.positions = tensor, positions

    def update(self, keys: Tensor, values: Tensor, layer: int, *_: Any, **__: Any) -> Any:
        self.tensor[layer, 0].index_copy_(2, self.positions, keys)
        self.tensor[layer, 1].index_copy_(2, self.positions, values)
        return self.tensor[layer, 0], self.tensor[layer, 1]


class Language(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.text, self.head = model.model.text_model, model.lm_head
        self.picture_token = model.config.image_token_id

    def states(self, embeddings: Tensor, positions: Tensor, cache: Tensor) -> Any:
        seen = torch.arange(cache.shape[-2]) <= positions[:, None]
        past = Cache(cache, positions)  # by position, as transformers is changing its keyword
        result = self.text(None, seen[None, None], positions[None], past, embeddings[None])
        return result.last_hidden_state[0]


class Prefill(Language):
    """Reads the whole prompt, with the picture's embeddings in the places kept for them."""

    def forward(self, tokens: Tensor, last: Tensor, picture: Tensor, cache: Tensor) -> Any:
        is_picture = tokens == self.picture_token
        placed = picture[is_picture.cumsum(0) - 1]
        embeddings = torch.where(is_picture[:, None], placed, self.text.embed_tokens(tokens))
        states = self.states(embeddings, torch.arange(len(tokens)), cache)
        return self.head(states[last]).argmax(-1)


class Decode(Language):
    def forward(self, token: Tensor, position: Tensor, cache: Tensor) -> Any:
        states = self.states(self.text.embed_tokens(token), position, cache)
        return self.head(states).argmax(-1)


class Describer:
    def __init__(self, folder: Path, device: epu.Device, precision: str | None = None) -> None:
        with epu.inputs.model_folder(folder, "idefics3", "smolvlm"):
            self.processor = transformers.AutoProcessor.from_pretrained(folder)
            self.model = epu.inputs.pretrained(transformers.AutoModelForImageTextToText, folder)
            if self.processor.image_token_id != self.model.config.image_token_id:
                raise epu.Error("its tokenizer is missing, or is another model's")
            if not self.processor.chat_template:
                raise epu.Error("it has no chat template")
        # Where many rows share one reading of the weights, FP16 costs little.
        self.vision = epu.load(Vision(self.model), device, precision=precision or "wide")
        self.prefill = epu.load(Prefill(self.model), device, precision=precision or "wide")
        self.decode = epu.load(Decode(self.model), device, precision=precision)

    def inputs(self, picture: Any, prompt: str, split: bool) -> Any:
        for name in (self.processor.image_token, self.processor.fake_image_token):
            if name in prompt:
                raise epu.Error(f"the prompt cannot hold {name}, which marks the picture")
        content = [{"type": "image"}, {"type": "text", "text": prompt}]
        text = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        return self.processor(
            text=text, images=[picture], do_image_splitting=split, return_tensors="pt"
        )

    def answer(self, inputs: Any, most: int) -> Iterator[int]:
        """The likeliest tokens, one by one, up to and with the one that ends the answer."""
        tokens, config = inputs["input_ids"][0], self.model.config.text_config
        start, end = len(tokens), min(len(tokens) + most, config.max_position_embeddings)
        if start >= end:
            raise epu.Error(f"the picture and prompt take {start} tokens; the limit is {end - 1}")
        length = end + -end % CACHE_GRAIN
        shape = (config.num_hidden_layers, 2, 1, config.num_key_value_heads, length)
        cache = epu.Buffer.zeros((*shape, config.head_dim), np.float32)
        with epu.script.status("looking at the picture"):
            picture = self.vision.launch(inputs["pixel_values"][0])
        with epu.script.status(f"reading {start} tokens"):
            padded = np.pad(tokens, (0, -start % PROMPT_GRAIN))
            token = self.prefill(padded, [start - 1], picture, cache)
        yield token.item()
        for position in epu.script.track(range(start, end - 1), "token"):
            if token.item() in np.ravel(self.model.generation_config.eos_token_id):
                return
            token = self.decode(token, [position], cache)
            yield token.item()


def main(arguments: argparse.Namespace, device: epu.Device) -> None:
    if arguments.max_tokens < 1:
        raise epu.Error("--max-tokens must be at least 1")
    if any("\ud800" <= letter <= "\udfff" for letter in arguments.prompt):
        raise epu.Error("the prompt is not valid UTF-8")
    picture = epu.inputs.picture(arguments.image)
    with epu.script.status("loading the model"):
        describer = Describer(arguments.model_dir, device, arguments.precision)
    inputs = describer.inputs(picture, arguments.prompt, arguments.split)
    tokens = list(describer.answer(inputs, arguments.max_tokens))
    print(describer.processor.decode(tokens, skip_special_tokens=True).strip())


if __name__ == "__main__":
    parser = epu.script.parser(__doc__, target="perform", cores=4)
    parser.add_argument("model_dir", type=Path, help="as transformers saves a model")
    parser.add_argument("image", type=Path, help="a picture in any format that Pillow reads")
    parser.add_argument("--prompt", default="Describe this picture.", metavar="TEXT")
    parser.add_argument("--max-tokens", type=int, default=100, metavar="N", help="of the answer")
    parser.add_argument("--split", action="store_true", help="also look at up to 16 tiles")
    parser.add_argument("--precision", choices=["mixed", "int8", "wide", "f16", "f32"])
    epu.script.run(parser, main)
