"""kernels/whisper/transcribe.py on a tiny random Whisper, against transformers."""

import json
import pathlib
import runpy
import shutil

import epu.inputs
import numpy as np
import pytest
import scipy.signal
import soundfile
import tokenizers
import torch
import transformers

SCRIPT, RATE = "whisper/transcribe.py", 16000
NAMES = "endoftext startoftranscript en fr de translate transcribe startoflm startofprev nospeech notimestamps"
IDS = {name: 256 + number for number, name in enumerate(NAMES.split())}
FIRST_TIME = IDS["notimestamps"] + 1
TIMES = 51  # a window is one second


@pytest.fixture(scope="module")
def parts():
    return runpy.run_path(str(pathlib.Path(__file__).parents[2] / "kernels" / SCRIPT))


def make_processor():
    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokenizer = transformers.WhisperTokenizer(dict(zip(letters, range(256))), [])
    tokenizer.add_special_tokens({"extra_special_tokens": [f"<|{n}|>" for n in IDS]})
    features = transformers.WhisperFeatureExtractor(feature_size=16, chunk_length=1)
    return transformers.WhisperProcessor(features, tokenizer)


def make_generation_config():
    return transformers.GenerationConfig(
        decoder_start_token_id=IDS["startoftranscript"],
        eos_token_id=IDS["endoftext"],
        pad_token_id=IDS["endoftext"],
        no_timestamps_token_id=IDS["notimestamps"],
        is_multilingual=True,
        lang_to_id={f"<|{name}|>": IDS[name] for name in ("en", "fr", "de")},
        task_to_id={name: IDS[name] for name in ("translate", "transcribe")},
        forced_decoder_ids=[[1, None], [2, IDS["transcribe"]]],
        suppress_tokens=[*range(90, 256), *range(257, FIRST_TIME - 1)],
        begin_suppress_tokens=[*range(45), IDS["endoftext"]],
        max_initial_timestamp_index=5,
        max_new_tokens=9,
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    torch.manual_seed(0)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
    config = transformers.WhisperConfig(
        **{f"encoder_{name}": size for name, size in sizes.items()},
        **{f"decoder_{name}": size for name, size in (sizes | {"layers": 2}).items()},
        **{f"{name}_token_id": IDS["endoftext"] for name in ("pad", "bos", "eos")},
        decoder_start_token_id=IDS["startoftranscript"],
        vocab_size=FIRST_TIME + TIMES,
        d_model=32,
        num_mel_bins=16,
        max_source_positions=50,
        max_target_positions=20,
    )
    model = transformers.WhisperForConditionalGeneration(config)
    for weights in model.parameters():  # large enough for every layer to matter
        if weights.ndim > 1:
            torch.nn.init.normal_(weights, std=2 * weights[0].numel() ** -0.5)
    model.generation_config = make_generation_config()
    path = tmp_path_factory.mktemp("model")
    model.save_pretrained(path)
    make_processor().save_pretrained(path)
    return path


def chirps(seconds, rate):
    time = np.arange(int(seconds * rate)) / rate
    tone = np.sin(2 * np.pi * (2000 * time + 90 * np.sin(17 * time)))
    return (0.4 * tone * np.sin(2 * time) ** 2).astype(np.float32)


def expected(folder, sound, **options):
    """The tokens, the text and the features."""
    processor = transformers.WhisperProcessor.from_pretrained(folder)
    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
    whole = {"truncation": False, "padding": "longest"} if len(sound) > RATE else {}
    inputs = processor(sound, sampling_rate=RATE, return_tensors="pt", **whole)
    tokens = model.generate(**inputs, return_timestamps=bool(whole), **options)[0]
    text = processor.decode(tokens, skip_special_tokens=True).strip()
    return tokens.tolist(), text, inputs["input_features"][0].numpy()


def test_the_text_is_that_of_transformers(script, folder, tmp_path):
    path, stats = tmp_path / "son é.flac", tmp_path / "stats.json"
    sound = chirps(0.7, 44100)
    soundfile.write(path, np.stack([2 * sound, 0 * sound], 1), 44100, "PCM_24")
    _, text, _ = expected(folder, scipy.signal.resample_poly(sound, RATE, 44100))
    done = script(SCRIPT, folder, path, "--stats", stats)
    assert (done.returncode, done.stdout) == (0, text + "\n"), done.stderr
    assert len(set(text)) > 3
    kernels = json.loads(stats.read_text())["kernels"]
    assert list(kernels) == ["LogMel", "Encoder", "Decoder"]
    assert kernels["Decoder"]["launches"] == (3 + 9) * kernels["Encoder"]["launches"]


def test_a_long_sound_is_cut_where_transformers_cuts_it(parts, folder):
    sound, device = chirps(2.345, RATE), epu.Device()
    tokens, _, features = expected(folder, sound, language="fr", task="translate")
    whisper = parts["Transcriber"](folder, device)
    mel, peak = whisper.spectrogram(sound)
    np.testing.assert_allclose((np.maximum(mel, peak - 8) + 4) / 4, features, 0, 1e-3)
    prompt = parts["make_prompt"](whisper.config, "french", "translate")
    assert whisper.transcribe(sound, prompt) == tokens
    assert device.totals["Encoder"].launches > 3  # so a window started early


def test_prompts(parts):
    config, start = make_generation_config(), IDS["startoftranscript"]
    prompt = parts["make_prompt"]
    assert prompt(config, None, "translate") == [start, None, IDS["translate"]]
    assert prompt(config, "de", None) == [start, IDS["de"], IDS["transcribe"]]
    config.forced_decoder_ids = [[1, IDS["fr"]], [2, IDS["translate"]]]
    assert prompt(config, None, None) == [start, IDS["fr"], IDS["translate"]]
    with pytest.raises(epu.Error, match="does not know the language `klingon`"):
        prompt(config, "klingon", None)
    config.is_multilingual = False
    assert prompt(config, "en", "transcribe") == [start]
    with pytest.raises(epu.Error, match="only transcribes English"):
        prompt(config, "de", None)


@pytest.mark.parametrize(
    "name, subtype",
    [(f"a.{kind}", None) for kind in ("ogg", "mp3", "aiff")]
    + [("a.wav", each) for each in ("PCM_U8", "PCM_32", "FLOAT", "DOUBLE", "ULAW")],
)
def test_formats(tmp_path, name, subtype):
    sound = chirps(0.5, 22050)
    soundfile.write(tmp_path / name, np.stack([sound] * 2, 1), 22050, subtype)
    (tmp_path / name).rename(tmp_path / "no suffix")
    read = epu.inputs.sound(tmp_path / "no suffix", RATE)
    np.testing.assert_allclose(read, chirps(0.5, RATE), 0, 0.1)


@pytest.mark.parametrize("samples", [0, 1, 20000])
def test_silence_has_no_words(script, folder, tmp_path, samples):
    soundfile.write(tmp_path / "a.wav", np.zeros(samples), 8000)
    done = script(SCRIPT, folder, tmp_path / "a.wav")
    assert (done.returncode, done.stdout) == (0, "\n")


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda _, sound: sound.unlink(), "a.wav: No such file"),
        (lambda _, sound: sound.write_text(""), "a.wav cannot be read as sound"),
        (lambda _, sound: sound.write_text("x" * 99), "a.wav cannot be read as sound"),
        (lambda _, sound: soundfile.write(sound, [np.nan], RATE, "FLOAT"), "or NaN"),
        (lambda model, _: shutil.rmtree(model), "is not a model's folder"),
        (lambda model, _: edit(model / "config.json", model_type="bert"), "is bert"),
        (lambda model, _: edit(model / "config.json", encoder_layers=2), "lacks the"),
        (lambda model, _: (model / "model.safetensors").write_text("x"), "model: "),
        (lambda model, _: (model / "tokenizer.json").unlink(), "tokenizer"),
        (lambda m, _: edit(m / "generation_config.json", num_beams=5), "`num_beams`"),
        (lambda m, _: (m / "generation_config.json").unlink(), "generation_config"),
    ],
)
def test_mistakes_get_one_line(script, folder, tmp_path, damage, message):
    model, sound = shutil.copytree(folder, tmp_path / "model"), tmp_path / "a.wav"
    soundfile.write(sound, chirps(0.1, RATE), RATE)
    damage(model, sound)
    done = script(SCRIPT, model, sound)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.splitlines()[-1].startswith("transcribe.py: error: ")
    assert message in done.stderr.splitlines()[-1]
