"""Lets the kernel read a crop, a flip or `frame[..., ::-1]` without a copy of the whole frame."""

import numpy as np
from numpy.typing import NDArray

from edgetrack.sw_model._kernels import ffi, lib


def gather(view: NDArray[np.uint8], commands: bytes) -> tuple[NDArray[np.uint8], bytes]:
    """Contiguous pixels, and commands that read from them what `commands` would from a copy of `view`."""
    first = ffi.cast("uint8_t *", view.__array_interface__["data"][0])
    layout = ffi.new("et_view *", (first, *(*view.shape, 1)[:3], *view.strides))
    rewritten = bytearray(commands)
    fields, count = ffi.from_buffer("int32_t[]", rewritten), len(commands) // (4 * lib.COMMAND_FIELDS)
    size = lib.et_gather(layout, fields, count, ffi.NULL)
    if size >= view.size:
        return np.ascontiguousarray(view), commands
    pixels = np.empty(size, np.uint8)
    lib.et_gather(layout, fields, count, ffi.from_buffer("uint8_t[]", pixels))
    return pixels, bytes(rewritten)
