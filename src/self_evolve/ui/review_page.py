"""One recommendation, laid out to be read from the top."""

import time
from collections.abc import Iterator, Sequence

from textual.content import Content

from self_evolve.hosts.names import HOSTS
from self_evolve.recommend.effects import Effect
from self_evolve.recommend.proofs import Proof, side_by_side
from self_evolve.text.paths import short_path, with_short_paths
from self_evolve.text.sentences import counted
from self_evolve.text.times import ago
from self_evolve.text.tokens import token_cost_in_words
from self_evolve.ui.outcomes import in_full
from self_evolve.ui.widgets.diff import drawn_diff
from self_evolve.ui.words import ACCENT, BAD, GOOD, KEY, MUTED, WARNING, flat, hanging, text, under_headings
from self_evolve.workflows.detail import Detail
from self_evolve.workflows.inbox import Queued
from self_evolve.workflows.inspect import Evidence
from self_evolve.workflows.review import Review

VERDICT_TONES = {"proven": GOOD, "harmful": BAD}
KINDS = {
    "change": "",
    "repair": "repair",
    "fix": "fix",
    "reapply": "re-apply",
    "undo": "undo",
    "retire": "retire",
    "share": "share",
}
_VERB_TONES = {"change": WARNING, "delete": f"bold {BAD}", "unlink": f"bold {BAD}"}
_EVIDENCE_FIRST = 3
_AUTHORS = {
    "offline": "Drafted offline, from the evidence.",
    "person": "Worded by you.",
    "model": "Drafted by a model.",
    "agent": "From the ledger folder, in an agent's words.",
    "agent-shell": "Proposed from an agent's shell.",
    "team": "From the team's files.",
}


def heading_of(one: Queued) -> list[Content]:
    state = {
        "pending": "",
        "snoozed": time.strftime("snoozed until %Y-%m-%d %H:%M", time.localtime(one.snoozed_until)),
    }.get(one.state, f"{one.state} {ago(one.updated)}")
    is_local = one.project and one.reach == "project"
    where = f"{one.form} for {short_path(one.project)}" if is_local else f"{one.reach} {one.form}"
    return [
        text((flat(one.title), "bold")),
        text((" · ".join(filter(None, [state, KINDS[one.kind], where, one.verdict_in_words, one.id])), MUTED)),
    ]


def review_page(one: Queued, detail: Detail, width: int) -> Content:
    shown = detail.review
    parts = {
        "Outcome": list(in_full(detail.outcome, width)) if detail.outcome else [],
        "Evidence": list(_quoted(shown.evidence[:_EVIDENCE_FIRST], width)),
        "Guard": list(map(text, shown.guard_in_words)),
        "Backtest": list(_backtest(shown, width)),
        "Change": [drawn_diff(shown.diff, width)] if shown.diff else [],
        "Files": drawn_effects(shown.effects, width),
        "Cost": [text(token_cost_in_words(**shown.token_cost))],
        "Checks": list(_checks(shown, width)),
        "Verdict": list(_verdict(detail, width)),
        "More evidence": list(_quoted(shown.evidence[_EVIDENCE_FIRST:], width)),
    }
    return under_headings([*heading_of(one), *_lead(detail)], parts)


def drawn_effects(effects: Sequence[Effect], width: int) -> list[Content]:
    return [
        hanging(text((f"{one.verb:<7}", _VERB_TONES.get(one.verb, GOOD))), text(short_path(one.path)), width)
        for one in effects
    ]


def source_of(evidence: Evidence) -> str:
    host = HOSTS.get(evidence.host, "reported by an agent, not quoted")
    return " · ".join(filter(None, [ago(evidence.at), host, short_path(evidence.project)]))


def words_of(evidence: Evidence) -> str:
    return flat(evidence.excerpt) or "(the excerpt is no longer kept)"


def _lead(detail: Detail) -> Iterator[Content]:
    shown = detail.review
    yield from map(text, filter(None, [shown.summary, with_short_paths(shown.why)]))
    if shown.cause:
        label = "Cause: " if shown.is_open else "Cause at the time: "
        yield text((label, "bold"), with_short_paths(shown.cause))
    if shown.reason:
        yield text(("Reason: ", MUTED), shown.reason)
    if not shown.is_open:
        return
    if "folder" not in detail.unavailable:
        yield text(("A new global skill needs a folder. Press ", WARNING), ("c", KEY), (" to choose one.", WARNING))
    elif reason := detail.unavailable.get("apply"):
        yield text((f"Apply is unavailable. {reason}", WARNING))


def _quoted(evidence: Sequence[Evidence], width: int) -> Iterator[Content]:
    """Yields each excerpt with its source: beside it if all have room for that, else below."""
    pairs = [(text(words_of(one)), text((source_of(one), MUTED))) for one in evidence]
    gaps = [width - 2 - words.cell_length - source.cell_length for words, source in pairs]
    for (words, source), gap in zip(pairs, gaps, strict=True):
        yield hanging(text(("│ ", ACCENT)), words + (" " * gap if min(gaps) > 1 else "\n  ") + source, width)


def _backtest(shown: Review, width: int) -> Iterator[Content]:
    if shown.backtest:
        yield text(shown.backtest.in_words)
        for one in shown.backtest.examples:
            source = text((f"{ago(one.at)} · {HOSTS[one.host]}  ", MUTED), one.remark)
            yield hanging(text(("│ ", ACCENT)), text(one.call) + "\n  " + source, width)


def cautions(shown: Review, width: int) -> Iterator[Content]:
    own_words = ["Your own wording will apply in all your projects. Press w to reword it."] * shown.confirm_wording
    for note in [*shown.notes, *own_words]:
        yield hanging(text(("! ", WARNING)), text(note), width)


def _checks(shown: Review, width: int) -> Iterator[Content]:
    for blocker in shown.blockers:
        said = text(blocker.cause, (f" Next: {blocker.suggestion}", MUTED))
        yield hanging(text(("✗ ", BAD)), said, width)
    if shown.is_open and not shown.blockers:
        yield text(("✓ ", GOOD), "It passes every check on its format and safety.")
    yield from cautions(shown, width)
    if shown.is_drafted and (shown.lesson or not shown.guard or shown.author == "agent-shell"):
        critic = f"The critic: {shown.critic}" if shown.critic else "It has had no critic."
        yield text((f"{_AUTHORS[shown.author]} {critic}", MUTED))


def _verdict(detail: Detail, width: int) -> Iterator[Content]:
    for proof in detail.review.proofs:
        yield from _proof(proof)
    for heading, rows in side_by_side(detail.review.replays, width - 4):
        yield text((f"  {heading}", "bold"))
        yield from (text(f"    {row}") for row in rows)
    if detail.review.proofs:
        return
    if not detail.review.is_open:
        yield text("Untested.")
    elif reason := detail.unavailable.get("prove"):
        yield text("Untested. ", (f"Prove is unavailable. {reason}", MUTED))
    else:
        yield text("Untested. Press ", ("p", KEY), " to measure whether it helps.")


def _proof(proof: Proof) -> Iterator[Content]:
    tone = VERDICT_TONES.get(proof.verdict, WARNING)
    yield text((f"{proof.kind.capitalize()}: {proof.verdict}. ", f"bold {tone}"), proof.reason)
    yield from (text(f"  {line}") for line in proof.details)
    if proof.before is not None and proof.after is not None:
        yield text(
            (f"  {counted(proof.wins, 'win')}", GOOD),
            ", ",
            (f"{proof.losses} {'loss' if proof.losses == 1 else 'losses'}", BAD if proof.losses else ""),
            f" and {proof.unknowns} unknown in {counted(proof.cases, 'case')}. ",
            f"Passed {proof.before:.0%} before, {proof.after:.0%} after.",
        )
        method = "Replayed on" if proof.method == "host_replay" else "A model's judgement, not a real host:"
        chance = f"A change that does nothing passes at most {proof.error_rate:.1%} of the time."
        yield text((f"  {method} {proof.tested_on}. {chance}", MUTED))
    for request in proof.regressed:
        yield text(("  Regressed: ", BAD), flat(request))
