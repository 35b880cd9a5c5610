"""Finds the command or the script that another command runs, as in `timeout 60 make` or `bash -lc 'make'`."""

_WRAPPERS = {
    "builtin": "",
    "bunx": "-p --package",
    "caffeinate": "-t -w",
    "command": "",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "flock": "-w -E --timeout",
    "gtimeout": "-k -s --kill-after --signal",
    "ionice": "-c -n",
    "nice": "-n --adjustment",
    "nohup": "",
    "npx": "-p --package",
    "setsid": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g -C -D -h -p -R -T -U --user --group --chdir",
    "time": "-f -o",
    "timeout": "-k -s --kill-after --signal",
    "uvx": "-p --from --with --python",
    "watch": "-n --interval",
    "xargs": "-a -d -E -I -L -n -P -s --max-args --max-procs",
    "bun x": "-p --package",
    "bundle exec": "",
    "direnv exec": "",
    "npm exec": "-p -w --package --workspace",
    "pipenv run": "",
    "pnpm dlx": "--package",
    "pnpm exec": "",
    "poetry run": "",
    "uv run": "-p --with --python --project --directory --group --extra --package --env-file",
    "yarn dlx": "-p --package",
    "yarn exec": "",
}
"""Each with those of its options that take a value."""
_WITH_AN_OPERAND = ("direnv exec", "flock", "gtimeout", "timeout")
_WORKSPACE_OPTIONS = ("-C", "-F", "-w", "--cwd", "--dir", "--directory", "--filter", "--prefix", "--project")
"""They take a value, and may stand between a wrapper's two words."""
_PASSING_ARGUMENTS = ("bun", "cargo", "docker", "dotnet", "go", "kubectl", "npm", "pnpm", "uv", "yarn")
"""Their `run … --` is followed by arguments, or by a command that runs elsewhere."""
_SHELLS = ("sh", "bash", "dash", "ksh", "zsh", "fish")
_SHELL_VALUE_OPTIONS = ("--rcfile", "--init-file")


def program_of(word: str) -> str:
    """Returns the name without its folder, or the version in `npx prisma@latest`."""
    name = word.rpartition("/")[2].removesuffix(".exe")
    return name.partition("@")[0] or name


def count_variables(words: list[str]) -> int:
    """Returns how many of the first words are assignments, as in `CI=1 make`."""
    for count, word in enumerate(words):
        name, equals, _ = word.partition("=")
        if not (equals and name.removesuffix("+").isidentifier()):
            return count
    return len(words)


def wrapped(words: list[str]) -> list[str]:
    """Returns the command that this one runs, or nothing."""
    program = program_of(words[0])
    if program == "find":
        start = next((n + 1 for n, word in enumerate(words) if word in ("-exec", "-execdir")), len(words))
        return words[start:]
    if words[1:2] in (["run"], ["exec"]) and "--" in words and program not in _PASSING_ARGUMENTS:
        return words[words.index("--") + 1 :]  # As the tools do that put secrets or versions in the environment.
    if program.rstrip("0123456789.") == "python":
        start = _past_options(words, 1, ("-W", "-X"), ("-m", "-c"))
        return words[start + 1 :] if words[start : start + 1] == ["-m"] else []
    if program in _SHELLS:
        start, letters = _shell_options(words)
        return words[start:] if set(letters).isdisjoint("cns") else []
    start = 1 if program in _WRAPPERS else _past_options(words, 1, _WORKSPACE_OPTIONS) + 1
    name = program if program in _WRAPPERS else " ".join([program, *words[start - 1 : start]])
    if name not in _WRAPPERS or (name == "command" and words[1:2] in (["-v"], ["-V"])):
        return []
    return words[_past_options(words, start, tuple(_WRAPPERS[name].split())) + (name in _WITH_AN_OPERAND) :]


def _past_options(words: list[str], at: int, with_value: tuple[str, ...], ends: tuple[str, ...] = ()) -> int:
    """Returns the place of the first operand. Of several letters, as in `sudo -Eu me`, the last may take a value."""
    while at < len(words) and (word := words[at]).startswith("-") and word not in ends:
        letters = "" if word.startswith("--") else word[1:]
        valued = next((n for n, letter in enumerate(letters, 1) if f"-{letter}" in with_value), -1)
        at += 2 if word in with_value or valued == len(letters) else 1
    return at


def script_of(words: list[str]) -> str | None:
    """Returns the script that the command is given, "" for a shell that reads its input, or else None."""
    program = program_of(words[0])
    if program == "eval":
        return " ".join(words[1:]) or None
    if program == "git" and "rebase" in words:
        given = [word for before, word in enumerate(words[1:]) if words[before] in ("-x", "--exec")]
        return "\n".join(given + [word.partition("=")[2] for word in words if word.startswith("--exec=")]) or None
    if program not in _SHELLS:
        return None
    at, letters = _shell_options(words)
    if "n" in letters:  # It only checks the syntax.
        return None
    if "c" in letters:
        return "".join(words[at : at + 1]) or None
    return "" if at >= len(words) or "s" in letters else None


def _shell_options(words: list[str]) -> tuple[int, str]:
    """Returns the place of a shell's first operand, and the letters of its short options."""
    at, letters = 1, ""
    while at < len(words) and words[at].startswith(("-", "+")):
        is_short = not words[at].startswith("--")
        letters += words[at] if is_short else ""
        at += 2 if words[at] in _SHELL_VALUE_OPTIONS or (is_short and words[at].endswith(("o", "O"))) else 1
    return at, letters
