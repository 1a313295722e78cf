"""PyTorch modules that were built on the meta device, and so have shapes but no weights.

Such a module is traced with stand-ins that take no memory. They are saved as external data whose
file does not exist, which the graph compiler's --random-weights then makes up.
"""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_NO_FILE = "missing.data"
_LARGEST_INLINE = 256  # bytes


def _places(module: Any) -> list[tuple[dict[str, Any], str, Any]]:
    """Each tensor with no data, after the table that holds it and its name there."""
    return [
        (table, name, value)
        for part in module.modules()
        for table in (part._parameters, part._buffers, vars(part))
        for name, value in table.items()
        if isinstance(value, sys.modules["torch"].Tensor) and value.is_meta
    ]


def lacks_weights(module: Any) -> bool:
    return bool(_places(module))


def _stand_in(tensor: Any) -> Any:
    torch = sys.modules["torch"]
    hollow = torch.zeros((), dtype=tensor.dtype, device="cpu").expand(tensor.shape)
    is_parameter = isinstance(tensor, torch.nn.Parameter)
    return torch.nn.Parameter(hollow, requires_grad=False) if is_parameter else hollow


@contextmanager
def standing_in(module: Any) -> Iterator[list[Any]]:
    """Gives the stand-ins. On the meta device, the constants that `forward` makes would be lost."""
    places = _places(module)
    stand_ins = {id(tensor): _stand_in(tensor) for _, _, tensor in places}  # tied ones stay so
    try:
        for table, name, tensor in places:
            table[name] = stand_ins[id(tensor)]
        yield list(stand_ins.values())
    finally:
        for table, name, tensor in places:
            table[name] = tensor


def _address(initializer: Any) -> int | None:
    raw = getattr(initializer.const_value, "raw", None)
    return raw.data_ptr() if isinstance(raw, sys.modules["torch"].Tensor) else None


def save(model: Any, path: str, stand_ins: list[Any]) -> None:
    """Saves the weights that there are beside the model, and names a missing file for the rest."""
    ir, initializers = importlib.import_module("onnx_ir"), model.graph.initializers
    addresses = {each.data_ptr() for each in stand_ins if each.numel()}
    missing = [
        initializers.pop(name)
        for name, each in list(initializers.items())
        if _address(each) in addresses
    ]
    folder, name = os.path.split(path)
    ir.external_data.unload_from_model(
        model, folder, f"{name}.data", size_threshold_bytes=_LARGEST_INLINE
    )
    for each in missing:
        each.const_value = ir.ExternalTensor(
            _NO_FILE, None, None, each.dtype, shape=each.shape, name=each.name
        )
        model.graph.register_initializer(each)
    ir.save(model, path)
