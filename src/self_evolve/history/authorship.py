"""Tells the words that a person typed from the rest of a turn, by its structure.

Editors and orchestrators wrap a prompt, hooks and other agents write in the user's name, and people paste plans,
reviews and logs. Only the person's own words may authorise a rule or be quoted as theirs.
"""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

_LONGEST_REMARK = 300
_SHORTEST_DOCUMENT = 400

# Such a tag holds the prompt itself.
_PROMPT_TAG = re.compile(r"<(user[_-](?:query|request|message|prompt|input))>(.*?)</\1>", re.DOTALL | re.IGNORECASE)
_WRAPPER = re.compile(
    r"""<(?P<joined>[a-z]+(?:[_-][a-z]+)+)(?:\ [^<>]*)?>.*?</(?P=joined)>
      | ^[ \t]*<(?P<block>[a-z]+)(?:\ [^<>]*)?>\\?[ \t]*\r?\n.*?</(?P=block)>
      | \A<(?P<opening>[a-z]+)>.*?</(?P=opening)>[ \t]*$
      | ^<[a-z]+(?:[_-][a-z]+)+(?:\ [^<>]*)?>[ \t]*\r?\n.*""",
    re.DOTALL | re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_BY_A_PROGRAM = re.compile(
    r"""\[?\s*\{\s*"[^"\n]+"\s*:.*[}\]]\Z                               # a JSON value and nothing else
      | \[\[\ ?\#\#                                                     # a field of a prompt template
      | (?:[\w:]+\ ){0,3}hook(?:\ (?:feedback|error|success|output|blocking\ error|additional\ context))?:
      | \[(?:(?-i:[A-Z]{4,}(?:[ _-][A-Z]+)*:)|(?:system|automated|scheduled|cron|hook|heartbeat)\b[^\]\n]{0,60}\])
      | \[?(?:message|report)\ from\ (?:the\ )?(?:[\w-]+\ )?(?:agent|orchestrator|worker|teammate)\b
      | (?-i:The\ user\ (?:wants\ to\ clarify|has\ answered|has\ attached|did\ not\ answer))""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_GIVES_A_ROLE = re.compile(r"You are (?:an?|the|now|working|acting|running)\b")
_FENCE = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_HEADING = re.compile(r"^[ \t]*#{1,4} \S", re.MULTILINE)
_SECTION_LABEL = re.compile(r"^\**[A-Z][\w /-]{2,40}:\**[ \t]*\r?\n\s*(?:[-*]|\d+\.) ", re.MULTILINE)
_INTRODUCES_A_PASTE = re.compile(
    r"""\b(?=\w)(?:(?:this|the|following|some|other|more|their|a|its|her|his)\ (?:\w+\ ){0,2}
             (?:feedback|reviews?|comments?|plan|report|findings|transcript|message\ from\ [\w ]+)
          | (?!(?:I|you|we)\b)\w+\ (?:says|said|wrote|writes|posted|suggests|commented))
        \b[^\n:.]{0,40}:\\?[ \t]*\r?\n""",
    re.IGNORECASE | re.VERBOSE,
)
_ENDS_IN_A_COLON = re.compile(r":\\?[ \t]*\r?\n")
_OUTPUT_STARTS = re.compile(
    r"""^[ \t]*(?:>(?:\ |$)|\$\ |[➜⏺⎿●•│├└┃✓✗×]|\S+@\S+\ .{0,60}[%$]\ |at\ \S+\ \(|Traceback\ \(|File\ ".*",\ line
          | diff\ --git|@@\ |\S+\.\w+:\d+:|\[[\w:.\ -]{2,30}\]\ \S|(?:error|warning|fatal|hint)(?:\[\w+\])?:\ )
      | ^npm\ (?:WARN|ERR|warn|error|notice)\b
      # A time or a piece of JSON in the middle of a sentence is an example that the person typed.
      | \[?\b(?:\d{4}-\d\d-\d\d[T\ ]|[A-Z][a-z]{2}\ +\d+\ )?\d\d:\d\d:\d\d\b(?!Z?(?:[.,]?$|,?\ [a-z]+\b[\ ,.]))
      | \{"[^"\n]+":(?![^\n]{0,80}\}(?:\.$|,?\ [a-z]))
      | (?<=:\ )\[[\w.\ -]{2,30}\]\ """,
    re.MULTILINE | re.VERBOSE,
)
_PARAGRAPH_BREAK = re.compile(r"\n[ \t\r]*\n")
_SENTENCES = re.compile(r"[^\W\d][^\n]*[.!?。！？]\s*|(?:Always|Never|Don't|Do not|Use) [^\n]*\s*")
_SPEAKS_TO_THE_AGENT = re.compile(
    r"(?![-*+>#|\s]|\d+[.)] )(?:(?-i:[a-z]+,? [a-z])|(?:no|also|and|but|so|ok|okay|remember|from now on)\b"
    r"|.*(?:\b(?:I|me|my|please|let's|can you|can we)\b|\?$))",
    re.IGNORECASE,
)


class Authored(Struct, frozen=True):
    own: str
    pasted: str = ""
    """What the person put beside their words. It can explain them, and never speaks for the person."""


def split_by_author(text: str) -> Authored:
    if "<" in text:
        prompts = [found[2] for found in _PROMPT_TAG.finditer(text)]
        text = _WRAPPER.sub("\n\n", "\n\n".join(prompts) or text).strip()
    if _BY_A_PROGRAM.match(text) or (
        len(text) > _SHORTEST_DOCUMENT and _GIVES_A_ROLE.match(text) and _is_laid_out(text)
    ):
        return Authored("")
    if "\n" not in text and ":" not in text and "```" not in text:
        return Authored(text)
    pasted = [found[0] for found in _FENCE.finditer(text)] if "```" in text or "~~~" in text else []
    unfenced = _FENCE.sub("\n\n", text) if pasted else text
    start = _document_start(unfenced)
    parts = list(_split_paragraphs(unfenced[:start]))
    document, remark = _without_last_remark(unfenced[start:], _PARAGRAPH_BREAK.split(unfenced[start:].strip()))
    pasted = [*filter(str.strip, [*pasted, *(part.pasted for part in parts), document])]
    if not pasted:
        return Authored(text)
    own = filter(None, map(str.strip, [*(part.own for part in parts), remark]))
    return Authored("\n\n".join(own), "\n".join(pasted).strip())


def _is_laid_out(text: str) -> bool:
    return bool(_HEADING.search(text) or _SECTION_LABEL.search(text) or text.count("\n- ") >= 3)


def _document_start(text: str) -> int:
    """Returns where a plan, review or brief begins, or the end of the text. People do not type headings."""
    starts = list(islice(_ends_of_introductions(text), 1))
    headings = [found.start() for found in _HEADING.finditer(text)] if "# " in text else []
    if len(headings) > 1 or (headings and (len(text) > _SHORTEST_DOCUMENT or "\n\n" in text[headings[0] :])):
        starts.append(headings[0])
    labels = [found.start() for found in _SECTION_LABEL.finditer(text)] if len(text) > _SHORTEST_DOCUMENT else []
    if len(labels) > 1:
        starts.append(labels[0])
    return min(starts, default=len(text))


def _ends_of_introductions(text: str) -> Iterator[int]:
    """Yields the end of each line that introduces a paste. The slow pattern is tried only just before a colon."""
    for colon in _ENDS_IN_A_COLON.finditer(text):
        line = text.rfind("\n", 0, colon.start()) + 1
        if _INTRODUCES_A_PASTE.search(text, line, colon.end()):
            yield colon.end()


def _split_paragraphs(text: str) -> Iterator[Authored]:
    """Splits each paragraph by author. Pasted output runs on until a paragraph reads as a person's words."""
    in_output = False
    for paragraph in _PARAGRAPH_BREAK.split(text):
        found = _OUTPUT_STARTS.search(paragraph)
        start = found.start() if found else len(paragraph)
        if in_output and not (_SPEAKS_TO_THE_AGENT.match(paragraph) or _SENTENCES.fullmatch(paragraph[:start])):
            start = 0
        output, remark = _without_last_remark(paragraph[start:], paragraph[start:].strip().split("\n"))
        yield Authored(f"{paragraph[:start].strip()}\n{remark}", output)
        # A quotation marks each of its own lines.
        in_output = bool(output) and not remark and not output.lstrip().startswith(">")


def _without_last_remark(paste: str, pieces: list[str]) -> tuple[str, str]:
    """Returns the paste and, apart from it, a sentence that the person typed at its end."""
    last = pieces[-1]
    is_short_line = len(pieces) > 1 and len(last) <= _LONGEST_REMARK and "\n" not in last and not last[:1].isspace()
    if is_short_line and _SPEAKS_TO_THE_AGENT.match(last) and not _OUTPUT_STARTS.search(last):
        return paste.rpartition(last)[0], last
    return paste, ""
