"""Pictures, sounds and model folders, as users give them to a script. A fault is an `epu.Error`.

Pillow, soundfile, SciPy and transformers are imported only when they are used.
"""

import contextlib
import importlib
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from .errors import Error
from .settings import Path


def _first_line(mistake: Exception) -> str:
    return str(mistake).strip().partition("\n")[0] or type(mistake).__name__


def picture(path: Path) -> Any:
    """A Pillow image: upright, in 8-bit RGB, and on white where it is transparent."""
    pillow = importlib.import_module("PIL.Image")
    with open(path, "rb") as file:
        try:
            image = importlib.import_module("PIL.ImageOps").exif_transpose(pillow.open(file))
        except pillow.UnidentifiedImageError:
            raise Error(f"{path} is not a picture in a format that Pillow reads") from None
        except (OSError, SyntaxError, ValueError, pillow.DecompressionBombError) as mistake:
            raise Error(f"{path}: {_first_line(mistake)}") from None
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        levels = np.asarray(image, np.float32) / (1 if image.mode == "F" else 65535)
        image = pillow.fromarray((levels.clip(0, 1) * 255).round().astype(np.uint8))
    white = pillow.new("RGBA", image.size, "white")
    return pillow.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def sound(path: Path, rate: int) -> Any:
    """An array of float32 samples at that rate, with the mean of the channels."""
    soundfile = importlib.import_module("soundfile")
    with open(path, "rb") as file:
        try:  # by descriptor, so that the contents tell the format and the name does not
            channels, own_rate = soundfile.read(
                file.fileno(), dtype="float32", always_2d=True, closefd=False
            )
        except soundfile.LibsndfileError as mistake:
            raise Error(f"{path} cannot be read as sound: {mistake.error_string}") from None
    if not np.isfinite(channels).all():
        raise Error(f"{path} has a sample that is infinite or NaN")
    return importlib.import_module("scipy.signal").resample_poly(channels.mean(1), rate, own_rate)


@contextlib.contextmanager
def model_folder(folder: Path, *kinds: str) -> Iterator[None]:
    """For reading a folder that transformers saved, whose `model_type` must be one of those.

    It makes transformers quiet. Any exception inside the `with` becomes a line about the folder, as
    each library that reads a file has errors of its own.
    """
    if not os.path.isfile(os.path.join(folder, "config.json")):
        raise Error(f"{folder} is not a model's folder: it has no config.json")
    transformers = importlib.import_module("transformers")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        kind = transformers.AutoConfig.from_pretrained(folder).model_type
        if kind not in kinds:
            raise Error(f"its model is {kind}, not {' or '.join(kinds)}")
        yield
    except Exception as mistake:
        raise Error(f"{folder}: {_first_line(mistake)}") from None


def pretrained(model_class: Any, folder: Path, dtype: str = "float32", **options: Any) -> Any:
    """The model. Weights that are missing are an error, where they would be random."""
    model, report = model_class.from_pretrained(
        folder, dtype=dtype, output_loading_info=True, **options
    )
    if report["missing_keys"]:
        raise Error(f"it lacks the weights {min(report['missing_keys'])}")
    return model
