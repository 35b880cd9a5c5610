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
    "bundle exec": "",
    "npm exec": "-p -w --package --workspace",
    "pipenv run": "",
    "pnpm dlx": "--package",
    "pnpm exec": "",
    "poetry run": "",
    "uv run": "-p --with --python --project --directory --group --extra --package --env-file",
}
"""Each with those of its options that take a value."""
_WITH_AN_OPERAND = ("flock", "gtimeout", "timeout")
_PASSING_ARGUMENTS = ("bun", "cargo", "docker", "dotnet", "go", "kubectl", "npm", "pnpm", "uv", "yarn")
"""Their `run … --` is followed by arguments, or by a command that runs elsewhere."""
_SHELLS = ("sh", "bash", "dash", "ksh", "zsh", "fish")
_SHELL_VALUE_OPTIONS = ("--rcfile", "--init-file")


def program_of(word: str) -> str:
    return word.rpartition("/")[2].removesuffix(".exe")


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
    name = program if program in _WRAPPERS else " ".join([program, *words[1:2]])
    if name not in _WRAPPERS or (name == "command" and words[1:2] in (["-v"], ["-V"])):
        return []
    start, with_value = len(name.split()), _WRAPPERS[name].split()
    while start < len(words) and words[start].startswith("-"):
        start += 2 if words[start] in with_value else 1
    return words[start + (name in _WITH_AN_OPERAND) :]


def script_of(words: list[str]) -> str | None:
    """Returns the script that a shell or `eval` is given, "" for a shell that reads its input, or else None."""
    program = program_of(words[0])
    if program == "eval":
        return " ".join(words[1:]) or None
    if program not in _SHELLS:
        return None
    at, letters = 1, ""
    while at < len(words) and words[at].startswith(("-", "+")):
        is_short = not words[at].startswith("--")
        letters += words[at] if is_short else ""
        at += 2 if words[at] in _SHELL_VALUE_OPTIONS or (is_short and words[at].endswith(("o", "O"))) else 1
    if "n" in letters:  # It only checks the syntax.
        return None
    if "c" in letters:
        return "".join(words[at : at + 1]) or None
    return "" if at >= len(words) or "s" in letters else None
