"""Lets a person change a draft in their own editor."""

import os
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

from self_evolve.errors import Problem


def editor_command() -> list[str]:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    return shlex.split(editor, posix=os.name != "nt")


def edited(content: bytes) -> bytes:
    """Opens a copy of the content in the editor, and returns what was saved. The copy is outside every skill root."""
    with tempfile.TemporaryDirectory(prefix="self-evolve-") as folder:
        copy = Path(folder, "draft.md")
        copy.write_bytes(content)
        # Ctrl-C is for the editor. An ignored signal would stay ignored there, and a handled one does not.
        before = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            subprocess.run([*editor_command(), str(copy)], check=True)
            return copy.read_bytes()
        except subprocess.CalledProcessError as error:
            message = "The editor ended with an error, so the draft is unchanged."
            raise Problem("EDITOR_FAILED", message, "Edit it again.") from error
        except (OSError, ValueError) as error:
            message = f"The editor could not be used ({error}), so the draft is unchanged."
            raise Problem("EDITOR_FAILED", message, "Set EDITOR to your editor's command.") from error
        finally:
            signal.signal(signal.SIGINT, before)
