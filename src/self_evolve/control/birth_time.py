"""When a file was created. Python does not report it on Linux, where it takes the `statx` call."""

import os
import struct
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

_WORKING_FOLDER, _WANT_BIRTH = -100, 0x800
_RESULT_BYTES, _BIRTH_OFFSET = 256, 80


def birth_time(path: Path) -> float:
    """Returns the time in seconds since the epoch, or 0 where the file system does not keep it."""
    if sys.platform != "linux":
        status = path.stat()
        return max(0.0, getattr(status, "st_birthtime", status.st_ctime if os.name == "nt" else 0.0))
    return _from_statx(path)


def _from_statx(path: Path) -> float:
    call = _statx()
    result = call(os.fsencode(path)) if call else b""
    if not result or not struct.unpack_from("I", result)[0] & _WANT_BIRTH:
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", result, _BIRTH_OFFSET)
    return float(seconds + nanoseconds / 1e9)


@cache
def _statx() -> Callable[[bytes], bytes] | None:
    try:
        import ctypes

        function = ctypes.CDLL(None).statx
    except (ImportError, OSError, AttributeError):
        return None

    def call(path: bytes) -> bytes:
        result = ctypes.create_string_buffer(_RESULT_BYTES)
        return b"" if function(_WORKING_FOLDER, path, 0, _WANT_BIRTH, result) else result.raw

    return call
