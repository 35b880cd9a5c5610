"""Makes the standard streams safe to use when they are closed, full, or read by nobody. Hooks load this too."""

import io
import os
import sys


class _Outlet(io.FileIO):
    """An output that drops what it cannot write, so that a command is not cut short halfway through its work."""

    error: OSError | None = None

    def write(self, data: object, /) -> int:
        assert isinstance(data, bytes | memoryview)
        if self.error is None:
            try:
                return super().write(data)
            except OSError as error:
                self.error = error
        return len(data)


def prepare() -> None:
    """Opens each closed stream on the null device, and makes writing to a pipe or a file never raise."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:
            # In this order each takes its own descriptor, which the next file to be opened would get otherwise.
            stream = open(os.devnull, mode, errors="replace")  # noqa: PTH123, SIM115
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)
        elif mode == "w" and stream.isatty():
            stream.reconfigure(errors="replace")
        elif mode == "w":
            buffer = io.BufferedWriter(_Outlet(stream.fileno(), "w", closefd=False))
            by_line = stream.line_buffering or stream.write_through
            setattr(sys, name, io.TextIOWrapper(buffer, stream.encoding, "replace", line_buffering=by_line))


def why_output_was_lost() -> str | None:
    """Flushes stdout, and returns why it could not be written. A reader that has left, as `head` does, is no fault."""
    sys.stdout.flush()
    outlet = getattr(sys.stdout.buffer, "raw", None)
    error = outlet.error if isinstance(outlet, _Outlet) else None
    return None if error is None or isinstance(error, ConnectionError) else error.strerror
