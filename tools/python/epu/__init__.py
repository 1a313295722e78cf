"""Run kernels on an emulated EPU, and write them in Python.

grayscale = epu.load("grayscale.s", target="perform", cores=4)
gray = grayscale(image=photo)
grayscale.stats["cycles"]
"""

from . import script, testing
from .arguments import Argument
from .buffer import Buffer
from .decorator import PythonKernel, kernel
from .device import Device
from .elements import Fixed
from .errors import Error, Interrupted, Trap
from .kernels import Kernel
from .language import (
    In,
    InOut,
    Out,
    broadcast_load,
    col_max,
    col_min,
    col_spread,
    col_sum,
    core_barrier,
    core_count,
    core_index,
    core_max,
    core_min,
    core_share,
    core_sum,
    dma_in,
    dma_out,
    dma_wait,
    dot,
    gelu,
    matmul,
    pe_all,
    pe_and,
    pe_any,
    pe_col,
    pe_count,
    pe_east,
    pe_first,
    pe_index,
    pe_max,
    pe_min,
    pe_north,
    pe_or,
    pe_pick,
    pe_prefix_sum,
    pe_range,
    pe_row,
    pe_side,
    pe_south,
    pe_sum,
    pe_sync,
    pe_west,
    pe_xor,
    region,
    row_max,
    row_min,
    row_spread,
    row_sum,
    rsqrt,
    shared,
    sigmoid,
    stream_in,
    stream_out,
    tile_load,
    tile_store,
    tiles_in,
    tiles_out,
)
from .loading import example, load, load_all
from .native import lib as _lib
from .native import text as _text
from .profile import Profile
from .settings import Settings
from .sweeps import Sweep, sweep
from .totals import Totals

__version__ = _text(_lib.epu_version())

__all__ = [
    "Argument", "Buffer", "Device", "Error", "Fixed", "In", "InOut", "Interrupted", "Kernel", "Out",
    "Profile", "PythonKernel", "Settings", "Sweep", "Totals", "Trap", "broadcast_load", "col_max",
    "col_min", "col_spread", "col_sum", "core_barrier", "core_count", "core_index", "core_max",
    "core_min", "core_share", "core_sum", "dma_in", "dma_out", "dma_wait", "dot", "example", "gelu",
    "kernel", "load", "load_all", "matmul", "pe_all", "pe_and", "pe_any", "pe_col", "pe_count",
    "pe_east", "pe_first", "pe_index", "pe_max", "pe_min", "pe_north", "pe_or", "pe_pick",
    "pe_prefix_sum", "pe_range", "pe_row", "pe_side", "pe_south", "pe_sum", "pe_sync", "pe_west",
    "pe_xor", "region", "row_max", "row_min", "row_spread", "row_sum", "rsqrt", "script", "shared",
    "sigmoid", "stream_in", "stream_out", "sweep", "testing", "tile_load", "tile_store", "tiles_in",
    "tiles_out",
]  # fmt: skip
