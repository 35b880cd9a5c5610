"""Parses a shell line into the commands that it would run, and what must have succeeded before each.

`text/shell.py` sorts commands into kinds, and may lose parts. A guard must tell a command from a mention of one, and
this is loaded before every tool call, so it follows the shell's quoting and uses no regular expression. It expands
nothing and never fails: what is left open ends with the line.
"""

from self_evolve.guards.wrappers import count_variables, program_of, script_of, wrapped

_WORD_ENDS = " \t\r\n;&|()<>"
_OPERATORS = ("&&", "||", "|&", ";;", "|", "&", ";", "\n")
_REDIRECTIONS = ("<<<", "<<-", "&>>", "<<", ">>", "&>", ">&", "<&", ">|", "<>", "<", ">")
_KEYWORDS = ("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "!")
_UNKNOWN = "$(…)"
_MOST_DEPTH = 40


class Command:
    """One program with its arguments, without quotes and redirections."""

    def __init__(self, words: list[str], around: list[str], after: "list[Command]") -> None:
        self.words = words
        self.program = program_of(words[0])
        self.around = around
        """The variables and the wrappers' words that stand before it."""
        self.after = after
        """The commands of the same line that have succeeded if this one runs."""


class Line:
    def __init__(self, text: str) -> None:
        self.commands: list[Command] = []
        self.proven = _Parser(text, self.commands, 0).sequence("", [])
        """The commands that have succeeded if the line has. In `make | tail`, `make` is not among them."""


class _Flow:
    """Follows which commands are known to have succeeded, from one command of a list to the next."""

    def __init__(self, given: list[Command]) -> None:
        self.known = self.sure = self.if_succeeded = given
        self.operator, self.is_negated = ";", False
        self._outside: list[list[Command]] = []
        self._stops_at_failure = self._pipes_fail = False

    def take_operator(self, operator: str) -> None:
        if operator == "&":
            self.if_succeeded = self.sure
        elif operator in (";", "\n") and self._stops_at_failure:
            self.sure = self.if_succeeded
        if operator not in ("|", "|&"):
            self.known, self.is_negated = self.if_succeeded if operator == "&&" else self.sure, False
        self.operator = operator

    def take_keyword(self, keyword: str) -> None:
        if keyword in ("!", "until"):
            self.is_negated = True
        elif keyword == "if":
            self._outside.append(self.sure)
        elif keyword == "then":
            self.known = self.sure = self.if_succeeded
        elif keyword in ("elif", "else", "fi") and self._outside:
            self.known = self.sure = self.if_succeeded = self._outside.pop() if keyword == "fi" else self._outside[-1]

    def take_command(self, words: list[str], proven: list[Command]) -> None:
        if words[:1] == ["set"]:
            for word in (word for word in words if word == "errexit" or (word[:1] in "-+" and "e" in word)):
                self._stops_at_failure = "+o" not in words if word == "errexit" else word.startswith("-")
            self._pipes_fail |= "pipefail" in words
        if self.operator == "||":
            self.sure = self.if_succeeded = self.if_succeeded if words[:1] == ["exit"] else self.sure
        else:
            earlier = self.if_succeeded if self.operator in ("|", "|&") and self._pipes_fail else self.known
            self.if_succeeded = self.known if self.is_negated else list(dict.fromkeys([*earlier, *proven]))


class _Parser:
    def __init__(self, text: str, found: list[Command], depth: int) -> None:
        self._text, self._at, self._found, self._depth = text if depth < _MOST_DEPTH else "", 0, found, depth
        self._documents: list[tuple[str, str, bool, list[str], list[Command]]] = []
        """The here-documents from the next line on: the end mark, what may indent it, if it is quoted, the command."""

    def sequence(self, closer: str, given: list[Command]) -> list[Command]:
        """Reads commands up to `closer`, and returns those that have succeeded if the sequence has."""
        flow, has_command = _Flow(given), False
        self._depth += 1
        while self._depth < _MOST_DEPTH and (char := self._next_char()):
            plain = self._plain_word()
            if closer and closer in (char, plain):
                self._at += 1
                break
            if char == ")" or plain == "}":  # The end of a pattern in `case`.
                self._at += 1
            elif not self._text.startswith("&>", self._at) and (operator := self._take(_OPERATORS)):
                if operator == "\n":
                    self._read_documents()
                if has_command:
                    flow.take_operator(operator)
                has_command = False
            elif plain in _KEYWORDS:
                self._at += len(plain)
                flow.take_keyword(plain)
                has_command = plain in ("fi", "done", "esac")
            elif char == "(" or plain == "{":
                if not self._skip_arithmetic():
                    self._at += 1
                    proven = self.sequence(")" if char == "(" else "}", flow.known)
                    # A group that ends in `exit` stands for it, as in `make || { echo Failed; exit 1; }`.
                    flow.take_command(self._found[-1].words[:1] if char == "{" and self._found else [], proven)
                has_command = True
            else:
                if words := self._words(flow.known):
                    flow.take_command(words, self._record(words, flow.known))
                has_command = True
        self._depth -= 1
        return flow.if_succeeded

    def _next_char(self) -> str:
        """Moves past blanks and a comment, and returns the character there, or "" at the end."""
        text = self._text
        while text.startswith((" ", "\t", "\r", "\\\n"), self._at):
            self._at += 2 if text[self._at] == "\\" else 1
        if text.startswith("#", self._at):
            self._at = self._find("\n")
        return text[self._at : self._at + 1]

    def _find(self, wanted: str) -> int:
        found = self._text.find(wanted, self._at)
        return len(self._text) if found < 0 else found

    def _take(self, options: tuple[str, ...]) -> str:
        found = next((one for one in options if self._text.startswith(one, self._at)), "")
        self._at += len(found)
        return found

    def _plain_word(self) -> str:
        """Returns the word that starts here, as far as is needed to tell a keyword."""
        start = self._text[self._at : self._at + 6]
        return next((start[:n] for n, char in enumerate(start) if char in _WORD_ENDS), start)

    def _words(self, known: list[Command]) -> list[str]:
        words: list[str] = []
        while self._next_char():
            if self._take(("<(", ">(")):
                self.sequence(")", known)
            elif redirection := self._take(_REDIRECTIONS):
                self._redirect(redirection, words, known)
            elif self._text[self._at] in _WORD_ENDS:
                break
            else:
                word = self._word(known)
                if not (word.isdigit() and self._text.startswith(("<", ">"), self._at)):
                    words.append(word)
        return words

    def _redirect(self, redirection: str, words: list[str], known: list[Command]) -> None:
        self._next_char()
        start, target = self._at, self._word(known)
        if redirection in ("<<", "<<-"):
            indent = "\t" if redirection == "<<-" else ""
            self._documents.append((target, indent, target != self._text[start : self._at], words, known))
        elif redirection == "<<<" and _reads_a_script(words):
            self._inner(target).sequence("", known)

    def _word(self, known: list[Command]) -> str:
        text, word = self._text, []
        while self._at < len(text) and (char := text[self._at]) not in _WORD_ENDS:
            self._at += 1
            if char == "'":
                end = self._find("'")
                word.append(text[self._at : end])
                self._at = end + 1
            elif char == "$" and self._take(("'",)):
                word.append(self._escaped_until("'").replace("\\n", "\n"))
            elif char == '"':
                word.append(self._in_quotes('"', known))
            elif char == "\\":
                word.append(text[self._at : self._at + 1].strip("\n"))
                self._at += 1
            elif char == "=" and self._take(("(",)):  # The items of an array are no command.
                word.append("=" + self._in_quotes(")", known))
            else:
                word.append(self._substituted(char, known) if char in "$`" else char)
        return "".join(word)

    def _in_quotes(self, closer: str, known: list[Command]) -> str:
        text, inside = self._text, []
        while self._at < len(text):
            char = text[self._at]
            self._at += 1
            if char == closer:
                break
            if char == "\\" and (escaped := self._take(("$", "`", '"', "\\", "\n"))):
                inside.append(escaped.strip("\n"))
            else:
                inside.append(self._substituted(char, known) if char in "$`" else char)
        return "".join(inside)

    def _escaped_until(self, closer: str) -> str:
        start = self._at
        while self._at < len(self._text) and self._text[self._at] != closer:
            self._at += 2 if self._text[self._at] == "\\" else 1
        self._at += 1
        return self._text[start : self._at - 1].replace(f"\\{closer}", closer)

    def _substituted(self, char: str, known: list[Command]) -> str:
        """Reads what follows a `$` or a backtick, and returns what stands for it in the word."""
        if char == "`":
            self._inner(self._escaped_until("`")).sequence("", known)
        elif not self._skip_arithmetic():
            if not self._take(("(",)):
                return char
            self.sequence(")", known)
        return _UNKNOWN

    def _skip_arithmetic(self) -> bool:
        """Moves past `((…))`, in which `<<` is no here-document. Returns whether it stood here."""
        if not self._text.startswith("((", self._at):
            return False
        depth = 0
        for at in range(self._at + 1, len(self._text)):
            depth += (self._text[at] == "(") - (self._text[at] == ")")
            if not depth:
                is_arithmetic = self._text.startswith("))", at)
                self._at = at + 2 if is_arithmetic else self._at
                return is_arithmetic
        return False

    def _read_documents(self) -> None:
        documents, self._documents = self._documents, []
        for mark, indent, is_quoted, words, known in documents:
            start = end = self._at
            while self._at < len(self._text):
                line = self._text[self._at : self._find("\n")]
                if line.lstrip(indent).rstrip("\r") == mark or line.startswith(f"{mark})"):
                    self._at += line.index(mark) + len(mark)
                    self._take(("\n",))
                    break
                end = self._at = self._at + len(line) + 1
            body = self._text[start:end]
            if _reads_a_script(words):
                self._inner(body).sequence("", known)
            elif not is_quoted and ("$(" in body or "`" in body):
                self._inner(body)._in_quotes("", known)

    def _inner(self, text: str) -> "_Parser":
        return _Parser(text, self._found, self._depth)

    def _record(self, words: list[str], known: list[Command]) -> list[Command]:
        """Notes the command and each one that it wraps. Returns those that have succeeded if it has."""
        own, rest = list[Command](), words
        while (rest := rest[count_variables(rest) :]) and len(own) < _MOST_DEPTH:
            own.append(Command(rest, words[: len(words) - len(rest)], known))
            rest = wrapped(rest)
        self._found += own
        script = script_of(own[-1].words) if own else None
        return own + (self._inner(script).sequence("", known) if script else [])


def _reads_a_script(words: list[str]) -> bool:
    """Whether the command is a shell that runs its input, so that a here-document is no mere text."""
    rest = words[count_variables(words) :]
    while rest and (inner := wrapped(rest)):
        rest = inner[count_variables(inner) :]
    return bool(rest) and script_of(rest) == ""
