"""A tool call as a hook sees it, and the helpers that the hosts share. Keep it light: every call loads it."""

import os

_PATCH_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")
_TRANSCRIPT_TAIL = 8 * 2**20


class Call:
    def __init__(self, session: object, folder: object) -> None:
        self.session, self.folder = text(session), text(folder)
        self.command = ""
        self.paths: list[str] = []
        """The files that an edit tool is to change."""
        self.succeeded = False
        """After a command, whether it is known to have."""
        self.handle = ""
        """The host's name for a command whose end is not known yet. With no `command`, the call has asked about one."""


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def fields(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def patched_paths(patch: object) -> list[str]:
    lines = (line for line in text(patch).split("\n") if line.startswith(_PATCH_HEADERS))
    return [line.partition(":")[2].strip() for line in lines]


def denial(reason: str) -> dict[str, object]:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def lines_with(transcript: str, wanted: str) -> list[str] | None:
    """Returns the recent lines of a transcript that hold the text, or None if there is no transcript."""
    if not os.path.isfile(transcript):
        return None
    with open(transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(transcript) - _TRANSCRIPT_TAIL))
        tail = file.read()
    found, sought, end = [], wanted.encode(), 0
    while (at := tail.find(sought, end)) >= 0:
        end = tail.find(b"\n", at) % (len(tail) + 1)
        found.append(tail[tail.rfind(b"\n", 0, at) + 1 : end].decode(errors="replace"))
    return found
