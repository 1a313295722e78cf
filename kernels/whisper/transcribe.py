"""Writes down the speech in a sound file with Whisper, on the EPU."""

import argparse
from pathlib import Path
from typing import Any

import epu.inputs
import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention as attend
from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

# Decoding is greedy, so a generation config may give these only their plain values.
PLAIN_SETTINGS = {
    "num_beams": 1,
    "repetition_penalty": 1,
    "no_repeat_ngram_size": 0,
    "condition_on_prev_tokens": False,
    "no_speech_threshold": None,
    "bad_words_ids": None,
}


class LogMel(torch.nn.Module):
    """From a window's samples to its spectrogram, and the greatest value so far."""

    def __init__(self, features: Any) -> None:
        super().__init__()
        self.size, self.hop = features.n_fft, features.hop_length
        self.window = torch.hann_window(self.size)
        self.filters = torch.tensor(features.mel_filters.T, dtype=torch.float32)

    def forward(self, samples: Tensor, peak: Tensor) -> tuple[Tensor, Tensor]:
        waves = samples.stft(
            self.size, self.hop, window=self.window, center=False, return_complex=True
        )
        power = waves.real.square() + waves.imag.square()
        mel = (self.filters @ power).clamp(min=1e-10).log10()
        return mel, torch.maximum(peak, mel.max())


def heads(x: Tensor, block: Any) -> Tensor:
    return x.view(1, -1, block.num_heads, block.head_dim).transpose(1, 2)


class Encoder(torch.nn.Module):
    """From a spectrogram to the keys and the values that each layer of the decoder hears.

    Every token reads them all, so they are kept in int8, with a step for each channel.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.encoder, self.layers = model.model.encoder, model.model.decoder.layers

    def forward(self, mel: Tensor, peak: Tensor, frames: Tensor) -> dict[str, Tensor]:
        mel = (torch.maximum(mel, peak - 8) + 4) / 4
        mel = torch.where(torch.arange(mel.shape[1]) < frames, mel, 0)
        x = self.encoder(mel[None]).last_hidden_state
        heard, steps = [], []
        for block in (layer.encoder_attn for layer in self.layers):
            for side in block.k_proj(x), block.v_proj(x):
                step = side.abs().amax(1, keepdim=True) / 127
                heard.append(heads((side / step).round().to(torch.int8), block))
                steps.append(heads(step, block))
        return {"heard": torch.stack(heard), "steps": torch.stack(steps)}


class Decoder(torch.nn.Module):
    """From a token to the next. `cache` has the keys and the values of those before."""

    def __init__(self, model: Any, is_timed: bool) -> None:
        super().__init__()
        self.decoder, self.head = model.model.decoder, model.proj_out
        self.is_timed = is_timed
        self.first_time = model.generation_config.no_timestamps_token_id + 1

    def forward(
        self,
        token: Tensor,
        position: Tensor,
        banned: Tensor,
        cache: Tensor,
        heard: Tensor,
        steps: Tensor,
    ) -> Tensor:
        x = self.decoder.embed_positions.weight[position]
        x = x + self.decoder.embed_tokens(token)
        seen = torch.arange(cache.shape[-2])[None] <= position
        for number, layer in enumerate(self.decoder.layers):
            k, v = 2 * number, 2 * number + 1
            block, y = layer.self_attn, layer.self_attn_layer_norm(x)
            cache[k].index_copy_(2, position, heads(block.k_proj(y), block))
            cache[v].index_copy_(2, position, heads(block.v_proj(y), block))
            y = attend(heads(block.q_proj(y), block), cache[k], cache[v], seen)
            x = x + block.out_proj(y.flatten(1))
            block, y = layer.encoder_attn, layer.encoder_attn_layer_norm(x)
            keys, values = heard[k] * steps[k], heard[v] * steps[v]
            y = attend(heads(block.q_proj(y), block), keys, values)
            x = x + block.out_proj(y.flatten(1))
            x = x + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(x))))
        logits = self.head(self.decoder.layer_norm(x))[0]
        logits = logits.masked_fill(banned, -torch.inf)
        if not self.is_timed:
            return logits.argmax()
        words, times = logits[: self.first_time], logits[self.first_time :]
        is_time = times.logsumexp(0) > words.max()  # all the times together
        return torch.where(is_time, self.first_time + times.argmax(), words.argmax())


class Transcriber:
    def __init__(self, folder: Path, device: epu.Device, precision: Any = None) -> None:
        self.processor, model = load_model(folder)
        self.features = self.processor.feature_extractor
        self.sizes, self.config = model.config, model.generation_config
        self.first_time = self.config.no_timestamps_token_id + 1
        self.log_mel = epu.load(LogMel(self.features), device, precision="f32")  # for its 80 dB
        self.encoder = epu.load(Encoder(model), device, precision=precision or "wide")
        self.decoders = [
            epu.load(Decoder(model, is_timed), device, precision=precision)
            for is_timed in (False, True)
        ]
        layers, length = model.model.decoder.layers, self.sizes.max_target_positions
        block = layers[0].self_attn
        shape = (2 * len(layers), 1, block.num_heads, length, block.head_dim)
        self.cache = epu.Buffer.zeros(shape, np.float32)

    def spectrogram(self, sound: Any) -> tuple[Any, Any]:
        """Of the whole sound, which is at least a window long, and its greatest value."""
        size, hop = self.features.n_fft, self.features.hop_length
        span, parts, peak = self.features.n_samples, [], np.float32(-np.inf)
        sound = np.pad(sound, (0, max(span - len(sound), 0)))
        padded = np.pad(np.pad(sound, size // 2, "reflect"), (0, span))
        for start in epu.script.track(range(0, len(sound), span), "spectrogram"):
            samples = padded[start : start + span + size - hop]
            mel, peak = self.log_mel(samples, peak).values()
            parts.append(mel)
        return np.hstack(parts)[:, : len(sound) // hop], peak

    def banned(self, tokens: list[int], is_timed: bool) -> Any:
        """What may not follow. Times rise, and come in pairs between phrases."""
        config, first = self.config, self.first_time
        banned = np.zeros(self.sizes.vocab_size, bool)
        banned[config.suppress_tokens or []] = True
        banned[config.begin_suppress_tokens or []] |= not tokens
        if not is_timed:
            return banned
        banned[config.no_timestamps_token_id] = True
        if not tokens:
            latest = getattr(config, "max_initial_timestamp_index", len(banned))
            banned[:first] = banned[first + latest + 1 :] = True
        elif tokens[-1] < first:
            banned[first : max(tokens) + 1] = True
        elif len(tokens) > 1 and tokens[-2] < first:
            banned[: config.eos_token_id] = banned[first : tokens[-1]] = True
        else:
            banned[first:] = True
        return banned

    def decode(self, heard: Any, prompt: list[Any], is_timed: bool) -> list[int]:
        """A window's tokens. If the prompt's language is None, it is detected."""
        config, tokens = self.config, list[int]()
        room = self.sizes.max_target_positions
        most = config.max_new_tokens or config.max_length or room

        def step(token: int, position: int, banned: Any) -> int:
            with epu.script.status(f"token {position + 1}"):
                decoder = self.decoders[is_timed]
                return int(decoder([token], [position], banned, self.cache, **heard))

        languages = list(getattr(config, "lang_to_id", {}).values())
        others = ~np.isin(range(self.sizes.vocab_size), languages)
        for position in range(len(prompt) - 1):
            language = step(prompt[position], position, others)
            prompt[position + 1] = prompt[position + 1] or language
        for position in range(len(prompt), min(len(prompt) + most, room)):
            last = (tokens or prompt)[-1]
            token = step(last, position - 1, self.banned(tokens, is_timed))
            if token == config.eos_token_id:
                break
            tokens.append(token)
        return tokens

    def transcribe(self, sound: Any, prompt: list[Any]) -> list[int]:
        """Each window of a long sound starts at the time when the last phrase ended."""
        mel, peak = self.spectrogram(sound)
        length, span = mel.shape[1], self.features.nb_max_frames
        is_timed = bool(length > span or getattr(self.config, "return_timestamps", 0))
        prompt = prompt + ([] if is_timed else [self.config.no_timestamps_token_id])
        start, transcript = 0, []
        while start < length:
            frames = min(span, length - start)
            window = np.pad(mel[:, start : start + span], [(0, 0), (0, span - frames)])
            with epu.script.status(f"listening, {start / length:.0%} done"):
                heard = self.encoder.launch(window, peak, frames)
            tokens = self.decode(heard, prompt, is_timed)
            is_time = np.array(tokens) >= self.first_time
            pairs = np.flatnonzero(is_time[:-1] & is_time[1:])
            if len(pairs) and list(is_time[-2:]) != [False, True]:  # a phrase was cut
                frames = 2 * (tokens[pairs[-1]] - self.first_time) or frames
                tokens = tokens[: pairs[-1] + 2]
            transcript += tokens
            start += frames
        return transcript


def make_prompt(config: Any, language: str | None, task: str | None) -> list[int | None]:
    if not getattr(config, "is_multilingual", False):
        if language not in (None, "en", "english") or task == "translate":
            raise epu.Error("this model only transcribes English")
        return [config.decoder_start_token_id]
    language = language or getattr(config, "language", None)
    task = task or getattr(config, "task", None)
    forced = {} if language or task else dict(getattr(config, "forced_decoder_ids", None) or ())
    if language:
        code = language.strip("<|>")
        forced[1] = config.lang_to_id.get(f"<|{TO_LANGUAGE_CODE.get(code, code)}|>")
        if forced[1] is None:
            raise epu.Error(f"this model does not know the language `{language}`")
    task_token = forced.get(2) or config.task_to_id[task or "transcribe"]
    return [config.decoder_start_token_id, forced.get(1), task_token]


def load_model(folder: Path) -> tuple[Any, Any]:
    with epu.inputs.model_folder(folder, "whisper"):
        processor = transformers.WhisperProcessor.from_pretrained(folder)
        model = epu.inputs.pretrained(transformers.WhisperForConditionalGeneration, folder)
        config = model.generation_config
        if not hasattr(config, "no_timestamps_token_id"):
            raise epu.Error("its generation_config.json is missing, or is not Whisper's")
        if len(processor.tokenizer) <= config.no_timestamps_token_id:
            raise epu.Error("its tokenizer is missing, or is another model's")
        for name, plain in PLAIN_SETTINGS.items():
            if getattr(config, name, None) not in (None, plain):
                raise epu.Error(f"`{name}` in its generation config is not supported")
    return processor, model


def main(arguments: argparse.Namespace, device: epu.Device) -> None:
    with epu.script.status("loading the model"):
        whisper = Transcriber(arguments.model_dir, device, arguments.precision)
    prompt = make_prompt(whisper.config, arguments.language, arguments.task)
    sound = epu.inputs.sound(arguments.sound_file, whisper.features.sampling_rate)
    # Whisper would hear a word or two in silence.
    tokens = whisper.transcribe(sound, prompt) if sound.any() else []
    print(whisper.processor.decode(tokens, skip_special_tokens=True).strip())


if __name__ == "__main__":
    parser = epu.script.parser(__doc__, target="perform")
    parser.add_argument("model_dir", type=Path, help="as transformers saves a model")
    parser.add_argument("sound_file", type=Path, help="WAV, FLAC, OGG, MP3 and others")
    parser.add_argument("--language", type=str.lower, help="such as fr; or else it is detected")
    parser.add_argument("--task", choices=["transcribe", "translate"], help="the second to English")
    parser.add_argument("--precision", help="of the encoder and the decoder, as for `epu compile`")
    epu.script.run(parser, main)
