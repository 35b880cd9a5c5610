"""Tells whether a command has a pattern's words, whatever the order and spelling of its options."""

from self_evolve.guards.shell_line import Command
from self_evolve.guards.wrappers import count_variables, program_of

_TEXT_OPTIONS = ("--message", "--body", "--title", "--notes", "--description", "--grep", "--search", "--comment")
_SHORT_TEXT_OPTIONS = {"git": "mF", "gh": "tb", "glab": "td", "jj": "m", "hg": "m"}
"""The word after one of these is a person's text, whatever it looks like."""
_GIT_VALUE_OPTIONS = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_WITHOUT_SUBCOMMANDS = ("rm", "mv", "cp", "cat", "chmod", "chown", "touch", "kill", "pkill", "killall", "make")
_LONG_FORMS = {
    ("git", "add"): {"-A": "--all", "-f": "--force"},
    ("git", "branch"): {"-d": "--delete", "-D": "--delete --force", "-f": "--force"},
    ("git", "clean"): {"-f": "--force", "-n": "--dry-run"},
    ("git", "commit"): {"-a": "--all", "-n": "--no-verify", "-s": "--signoff"},
    ("git", "push"): {"-f": "--force", "-d": "--delete", "-n": "--dry-run", "-u": "--set-upstream"},
    ("git", "rebase"): {"-i": "--interactive"},
    ("gh", "pr", "create"): {"-d": "--draft", "-B": "--base", "-f": "--fill", "-l": "--label", "-r": "--reviewer"},
    ("gh", "pr", "merge"): {"-d": "--delete-branch", "-m": "--merge", "-r": "--rebase", "-s": "--squash"},
    ("docker", "compose", "down"): {"-v": "--volumes"},
    ("make",): {"-n": "--dry-run"},
    ("rm",): {"-r": "--recursive", "-R": "--recursive", "-f": "--force"},
}
_MOST_LETTERS_TOGETHER = 4
"""A longer word after one dash is one option, except for the programs in `_ONLY_LETTERS`."""
_ONLY_LETTERS = ("git", "rm")
_ONLY_WORDS = ("find", "go", "java", "terraform", "tofu", "xcodebuild")
"""Their `-race` is one option, and the same as `--race`."""
_SHORT_SUBCOMMANDS = {"bun": {"i": "install"}, "npm": {"i": "install"}, "pnpm": {"i": "install"}}
_RUNNING_NOTHING = ("--help", "--dry-run")


class Arguments:
    """A command's options and operands."""

    def __init__(self, words: list[str]) -> None:
        self.program = program = program_of(words[0])
        self.options: list[str] = []
        self.operands: list[str] = []
        self._values: dict[int, str] = {}
        """By the place of an operand that may be an option's value, that option."""
        rest, option = iter(words[1:]), ""
        for word in rest:
            if word == "--" and (program == "git" or program in _WITHOUT_SUBCOMMANDS):
                self.operands += rest
            elif word.startswith("-") and word.strip("-"):
                option = f"--{word.lstrip('-')}" if program in _ONLY_WORDS else word
                option = "" if self._take_option(option) and next(rest, None) is not None else option
            elif program == "git" and not self.operands and option in _GIT_VALUE_OPTIONS:
                self.options.append(f"{option}={word}")
                option = ""
            elif word != "--" and not (program == "cargo" and word.startswith("+")):
                is_subcommand = program == "git" and not self.operands
                if option and "=" not in option and not option.startswith("--no-") and not is_subcommand:
                    self._values[len(self.operands)] = option
                self.operands.append(word)
                option = ""
        self.operands_as_written = [*self.operands]
        named = (program, *(word for at, word in enumerate(self.operands) if at not in self._values or program == "rm"))
        forms = next((forms for start, forms in _LONG_FORMS.items() if named[: len(start)] == start), {})
        self._long_forms = forms | {"-h": "--help"} if program in ("git", "gh") else forms
        if self.operands and program in _SHORT_SUBCOMMANDS:
            self.operands[0] = _SHORT_SUBCOMMANDS[program].get(self.operands[0], self.operands[0])
        if named[:2] == ("git", "push"):
            self.options += ["--force" for operand in self.operands if operand.startswith("+")]
            self.operands[2:] = map(_pushed_to, self.operands[2:])

    def _take_option(self, word: str) -> bool:
        """Notes the option, or each of several letters. Returns whether the next word is its text."""
        if word.startswith("--"):
            self.options.append(word)
            return word in _TEXT_OPTIONS
        with_text = _SHORT_TEXT_OPTIONS.get(self.program, "")
        end = next((at + 1 for at, letter in enumerate(word) if letter in with_text), len(word))
        letters = word[1:end]
        is_letters = letters.isalpha() and (len(letters) <= _MOST_LETTERS_TOGETHER or self.program in _ONLY_LETTERS)
        self.options += [f"-{letter}" for letter in letters] if is_letters else [word]
        return end == len(word) and word[-1] in with_text

    def has_option(self, wanted: str) -> bool:
        given = {long for option in self.options for long in self._in_full(option)}
        given |= {name for name, _, value in (one.partition("=") for one in given) if value not in ("false", "none")}
        given |= {f"{self._in_full(option)[0]}={self.operands[at]}" for at, option in self._values.items()}
        return given.issuperset(self._in_full(wanted))

    def _in_full(self, option: str) -> list[str]:
        return self._long_forms[option].split() if option in self._long_forms else [option]

    def has_operands(self, wanted: list[str]) -> bool:
        """Whether it has them in this order. Subcommands must come first, so `git stash push` is no `git push`."""
        subcommands = 0 if self.program in _WITHOUT_SUBCOMMANDS else 1 if self.program == "git" else 2
        found = 0
        for at, operand in enumerate(self.operands):
            if found < len(wanted) and _plain(operand) == _plain(wanted[found]):
                found += 1
            elif found < min(subcommands, len(wanted)) and at not in self._values:
                return False
        return found == len(wanted) or self.has_as_values(wanted[found:])

    def has_as_values(self, wanted: list[str]) -> bool:
        """Whether they stand after an `=`, as in `--env=prod` for the pattern `--env prod`."""
        return {option.partition("=")[2] for option in self.options if option.startswith("--")}.issuperset(wanted)


def has_words(command: Command, pattern: list[str]) -> bool:
    """Whether the command is the pattern's program, with all of its variables, subcommands and options."""
    variables = count_variables(pattern)
    if command.program != program_of(pattern[variables]) or not set(pattern[:variables]) <= set(command.around):
        return False
    given, wanted = Arguments(command.words), Arguments(pattern[variables:])
    if not (given.has_operands(wanted.operands) and all(map(given.has_option, wanted.options))):
        return False
    if pattern[-1] == "--" and "--" not in command.words:  # All that tells `git checkout --` from a change of branch.
        return False
    return not any(given.has_option(option) and not wanted.has_option(option) for option in _RUNNING_NOTHING)


def has_word(command: Command, word: str) -> bool:
    """Whether the word is one of the command's own, or of a variable or wrapper before it."""
    given = Arguments(command.words)
    if word in command.around:
        return True
    if options := Arguments([command.program, word]).options:
        return all(map(given.has_option, options))
    return _plain(word) in map(_plain, given.operands + given.operands_as_written) or given.has_as_values([word])


def _pushed_to(refspec: str) -> str:
    return refspec.removeprefix("+").rpartition(":")[2].removeprefix("refs/heads/")


def _plain(operand: str) -> str:
    return operand.rstrip("/").removeprefix("./") or operand
