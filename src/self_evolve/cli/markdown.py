"""Writes a review as the description of a pull request. Text stays text, and no path leads out of the project."""

import re
from pathlib import Path

from self_evolve.recommend.proofs import Proof
from self_evolve.team.unfit import without_outside_paths
from self_evolve.text.paths import with_short_paths
from self_evolve.text.scrub import scrub
from self_evolve.text.sentences import counted, one_line
from self_evolve.text.tokens import token_cost_in_words
from self_evolve.text.visible import visible
from self_evolve.workflows.review import Review

_SPAN_OR_MARKUP = re.compile(r"(?<!`)`[^`\n]+`(?!`)|[\\`*_\[\]<>|~&#@!$]|:(?=//)|(?<=www)\.|^[-+=]|(?<=^\d)[.)]")
_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”')
_MOST_EXCERPTS = 6
_WHY_SHARE = (
    "These are rules that I have had to teach my agent here, with counts. No agent reads this file. "
    "`self-evolve team` joins it with everybody else's, and proposes the rules that several of us teach."
)


def as_markdown(shown: Review, *, with_excerpts: bool) -> str:
    def prose(text: str) -> str:
        return _escaped(_without_home(shown, text if with_excerpts else _without_quotes(shown, text)))

    counts = f"It came up {counted(shown.observations, 'time')} for me, in {counted(shown.sessions, 'session')}."
    is_own = shown.sessions and not shown.people
    why = [prose(text) for text in (counts if is_own else "", shown.why, shown.cause) if text]
    why = [_WHY_SHARE] if shown.form == "team" else why
    parts = [f"## {_escaped(_without_home(shown, shown.title))}", *(["### Why", *why] if why else [])]
    if with_excerpts and (said := [one.excerpt for one in shown.evidence if one.excerpt][:_MOST_EXCERPTS]):
        parts.append("\n".join(f"- {prose(one_line(text, 400))}" for text in said))
    diff = visible(scrub(_without_home(shown, shown.diff)))
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", diff)), default=0))
    parts += ["### Change", *([f"{fence}diff\n{diff}{fence}"] if diff else []), *map(prose, shown.guard_in_words)]
    parts += [f"It links {prose(link)} to this." for link in shown.links]
    if shown.form == "team":
        return "\n\n".join(parts) + "\n"
    parts += [token_cost_in_words(**shown.token_cost), "### Proof", *(prose(_proof(one)) for one in shown.proofs)]
    if test := shown.backtest:
        parts.append(
            f"It would have stopped {counted(test.calls, 'past call')} in {counted(test.sessions, 'session')}."
        )
    elif not shown.proofs:
        parts.append("Its effect has not been measured.")
    return "\n\n".join(parts) + "\n"


def _proof(proof: Proof) -> str:
    method = f"Method: {proof.method.replace('_', ' ')}, on {proof.tested_on}, with {counted(proof.cases, 'case')}."
    return f"{proof.kind.capitalize()}: {proof.verdict}. {proof.reason} {method}"


def _without_quotes(shown: Review, text: str) -> str:
    """Takes out what a reason quotes of the person's turns."""
    said = " ".join(one.excerpt for one in shown.evidence).casefold()
    return _QUOTED.sub(
        lambda found: "“…”" if (found[1] or found[2]).casefold().strip(" .…") in said else found[0], text
    )


def _without_home(shown: Review, text: str) -> str:
    text = text.replace(f"{Path(shown.project)}/", "") if shown.project else text
    return without_outside_paths(with_short_paths(text).replace(str(Path.home()), "~"))


def _escaped(text: str) -> str:
    """Returns one line in which only code spans keep their meaning, so that it can link, mention or hide nothing."""

    def escape(found: re.Match[str]) -> str:
        return found[0] if len(found[0]) > 1 else {"@": "@\u200b", "#": "\\#\u200b"}.get(found[0], f"\\{found[0]}")

    return _SPAN_OR_MARKUP.sub(escape, " ".join(visible(scrub(text)).split()))
