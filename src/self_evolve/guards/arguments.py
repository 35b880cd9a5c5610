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
    ("git", "clean"): {"-f": "--force"},
    ("git", "commit"): {"-a": "--all", "-n": "--no-verify", "-s": "--signoff"},
    ("git", "push"): {"-f": "--force", "-d": "--delete", "-n": "--dry-run", "-u": "--set-upstream"},
    ("git", "rebase"): {"-i": "--interactive"},
    ("gh", "pr", "create"): {"-d": "--draft"},
    ("rm",): {"-r": "--recursive", "-R": "--recursive", "-f": "--force"},
}
_MOST_LETTERS_TOGETHER = 4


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
                option = "" if self._take_option(word) and next(rest, None) is not None else word
            elif program == "git" and not self.operands and option in _GIT_VALUE_OPTIONS:
                self.options.append(f"{option}={word}")
                option = ""
            elif word != "--" and not (program == "cargo" and word.startswith("+")):
                is_subcommand = program == "git" and not self.operands
                if option and "=" not in option and not option.startswith("--no-") and not is_subcommand:
                    self._values[len(self.operands)] = option
                self.operands.append(word)
                option = ""
        named = (program, *(word for at, word in enumerate(self.operands) if at not in self._values or program == "rm"))
        self.long_forms = next((forms for start, forms in _LONG_FORMS.items() if named[: len(start)] == start), {})

    def _take_option(self, word: str) -> bool:
        """Notes the option, or each of several letters. Returns whether the next word is its text."""
        if word.startswith("--"):
            self.options.append(word)
            return word in _TEXT_OPTIONS
        with_text = _SHORT_TEXT_OPTIONS.get(self.program, "")
        end = next((at + 1 for at, letter in enumerate(word) if letter in with_text), len(word))
        letters = word[1:end]
        is_letters = letters.isalpha() and len(letters) <= _MOST_LETTERS_TOGETHER and self.program != "find"
        self.options += [f"-{letter}" for letter in letters] if is_letters else [word]
        return end == len(word) and word[-1] in with_text

    def has_option(self, wanted: str) -> bool:
        wanted = self.long_forms.get(wanted, wanted)
        for option in self.options:
            name, _, value = self.long_forms.get(option, option).partition("=")
            if option == wanted or (name == wanted and value != "false"):
                return True
        return any(f"{option}={self.operands[at]}" == wanted for at, option in self._values.items())

    def has_operands(self, wanted: list[str]) -> bool:
        """Whether it has them in this order. Subcommands must come first, so `git stash push` is no `git push`."""
        subcommands = 0 if self.program in _WITHOUT_SUBCOMMANDS else 1 if self.program == "git" else 2
        found = 0
        for at, operand in enumerate(self.operands):
            if found < len(wanted) and _plain(operand) == _plain(wanted[found]):
                found += 1
            elif found < min(subcommands, len(wanted)) and at not in self._values:
                return False
        return found == len(wanted) or self._has_as_values(wanted[found:])

    def _has_as_values(self, wanted: list[str]) -> bool:
        """Whether they stand after an `=`, as in `--env=prod` for the pattern `--env prod`."""
        return {option.partition("=")[2] for option in self.options if option.startswith("--")}.issuperset(wanted)


def has_words(command: Command, pattern: list[str]) -> bool:
    """Whether the command is the pattern's program, with all of its variables, subcommands and options."""
    variables = count_variables(pattern)
    if command.program != program_of(pattern[variables]) or not set(pattern[:variables]) <= set(command.around):
        return False
    given, wanted = Arguments(command.words), Arguments(pattern[variables:])
    if given.has_option("--help") and not wanted.has_option("--help"):
        return False
    return given.has_operands(wanted.operands) and all(map(given.has_option, wanted.options))


def has_word(command: Command, word: str) -> bool:
    """Whether the word is one of the command's own, or of a variable or wrapper before it."""
    given = Arguments(command.words)
    return word in command.around or word in given.operands or given.has_option(word)


def _plain(operand: str) -> str:
    return operand.removeprefix("./").rstrip("/") or operand
