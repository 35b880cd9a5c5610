"""Writes the commands that self-evolve suggests, so that they work when they are pasted into a shell."""

import os
import shlex
import sys

from self_evolve.text.visible import visible


def command_line(*words: object, program: str = "self-evolve") -> str:
    """Returns the command with each word quoted as needed. Use it wherever a word is a path, a name or a URL."""
    return " ".join([program, *(_quoted(str(word)) for word in words)])


def allowlist_command(folder: object) -> str:
    return command_line("allowlist", "add", folder, "--confirm", "UPDATE", "ALLOWLIST")


def _quoted(word: str) -> str:
    if sys.platform == "win32":
        is_plain = word and all(one.isalnum() or one in "\\/:._-" for one in word)
        return word if is_plain else '"{}"'.format(word.replace('"', '""'))
    if visible(word) == word and not {"\t", "\n"} & set(word):
        return shlex.quote(word)
    # Such characters are not printed as they are, so the shell has to make them from their bytes.
    spelled = (chr(byte) if 32 <= byte < 127 and byte not in b"'\\!" else f"\\{byte:03o}" for byte in os.fsencode(word))
    return f"$'{''.join(spelled)}'"
