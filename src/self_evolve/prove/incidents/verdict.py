"""Turns replayed moments into a proof. Only held-back incidents can prove a change, and ordinary turns can stop it."""

import time
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from self_evolve.hosts.common.replay.stage import Attempt
from self_evolve.prove import pairs as paired
from self_evolve.prove.cases.cases import family_numbers
from self_evolve.prove.incidents.trial import Replayed, method_of, routes_taken
from self_evolve.prove.pairs import Pair, in_families
from self_evolve.prove.verdicts import ERROR_RATE, MOST_UNKNOWN
from self_evolve.recommend.proofs import PARTS, Grade, NextAction, Part, Proof, Replay, Verdict
from self_evolve.store.rows import new_id
from self_evolve.text.sentences import counted, one_line

_FEWEST_ORDINARY_FAMILIES = 3
_DOUBT = 0.25
"""Losses that are this unlikely are no proof of harm, but are enough to withhold `proven`."""
_PASSED = {"right": True, "wrong": False}


def proof_of(results: Sequence[Replayed], tested_on: str, error_rate: float, notes: Sequence[str]) -> Proof:
    routes, known = [one.route for one in results], [one for one in results if "unknown" not in one.grades]
    unknowns = len(results) - len(known)
    proof = Proof(
        "behaviour",
        "untestable",
        f"{unknowns} of {counted(len(results), 'moment')} timed out or gave no clear answer."
        if results
        else "Your history has no incident and no ordinary turn to replay for it.",
        method_of(routes),
        tested_on,
        error_rate,
        cases=len(results),
        unknowns=unknowns,
        notes=(*routes_taken(results), *notes),
        from_incidents=True,
    )
    if not results or unknowns > MOST_UNKNOWN * len(results):
        return proof
    parts = _pairs_by_part(known)
    incidents, held = _incidents(parts), parts["held-back"]
    unknown = Counter(one.moment.part for one in results if "unknown" in one.grades)
    verdict, reason = _verdict(parts, _pairs_by_acting(known), unknown, error_rate)
    is_short = (
        verdict == "unproven" and paired.chance_of_gain(held) > error_rate and any(pair.gain > 0 for pair in incidents)
    )
    more = paired.families_needed(held, error_rate) if is_short else None
    idle = sum(pair.before is not False for pair in incidents)
    shows_nothing = f"The old set-up did not repeat the mistake in {idle} of {counted(len(incidents), 'incident')}"
    return replace(
        proof,
        verdict=verdict,
        reason=reason
        + (f" A proof would take held-back incidents from about {counted(more, 'more session')}." if more else ""),
        wins=sum(pair.gain > 0 for pair in incidents),
        losses=sum(pair.gain < 0 for pair in incidents),
        before=_share_not_wrong([pair.before for pair in incidents]),
        after=_share_not_wrong([pair.after for pair in incidents]),
        p_value=round(paired.chance_of_gain(held), 6),
        origins=dict(Counter("history" if one.moment.turns else one.moment.part for one in results)),
        more_cases=more,
        families=len(paired.family_gains(held)),
        more_families=more,
        tallies=tuple(paired.tally(part, title, parts[part]) for part, title in PARTS.items() if parts[part]),
        notes=(
            *([f"{shows_nothing}, so no benefit can show there."] if 0 < idle < len(incidents) else []),
            *proof.notes,
        ),
    )


def replays_of(results: Sequence[Replayed], recommendation: str) -> list[Replay]:
    now = time.time()
    return [
        Replay(
            new_id(),
            recommendation,
            one.moment.project,
            one.moment.part,
            one_line(one.moment.request, 200),
            one_line(one.moment.recorded, 200),
            one.route.how,
            _next_action(one.attempts[0], one.grades[0]),
            _next_action(one.attempts[1], one.grades[1]),
            now,
        )
        for one in results
        if one.moment.is_ready
    ]


def _verdict(
    parts: dict[Part, list[Pair]], acting: list[Pair], unknown: Counter[Part], error_rate: float
) -> tuple[Verdict, str]:
    ordinary, stored, held = parts["ordinary"], parts["regression"], parts["held-back"]
    own = _incidents(parts)
    tests = {"ordinary turn": ordinary, "stored regression case": stored, "incident": own}
    harm_rate = paired.shared_harm_rate([*tests.values(), acting], ERROR_RATE)
    for noun, pairs in tests.items():
        if paired.shows_harm(pairs, harm_rate):
            return "harmful", f"It went wrong in {_losses(pairs, noun)} that went right without it."
    if paired.shows_harm(acting, harm_rate):
        return "harmful", f"The agent stopped working in {_losses(acting, 'incident')} in which it acted without it."
    if not own and unknown.keys() - {"ordinary", "regression"}:
        return "untestable", "Every incident timed out or gave no clear answer."
    if not own:
        return "unproven", "There is no incident to replay, so nothing shows that it helps."
    wins, repeated = sum(pair.gain > 0 for pair in own), sum(pair.before is False for pair in own)
    if not repeated:
        return "unproven", "The old set-up repeated the mistake in no incident, so they show nothing."
    score = f"It put right {wins} of the {counted(repeated, 'incident')} in which the old set-up repeated the mistake"
    if paired.chance_of_gain(held) > error_rate:
        few = "but on those held back that could be chance" if held else "but none was held back"
        return "unproven", f"{score}, {few}." if wins else f"{score}."
    for noun, pairs in tests.items():
        if paired.chance_of_loss(pairs) <= _DOUBT or (pairs is stored and any(pair.gain < 0 for pair in pairs)):
            return "unproven", f"{score}, but it lost {_losses(pairs, noun)}."
    if unknown["regression"] > MOST_UNKNOWN * (len(stored) + unknown["regression"]):
        return (
            "unproven",
            f"{score}, but {counted(unknown['regression'], 'stored regression case')} gave no clear answer.",
        )
    checked = len(paired.family_gains([pair for pair in ordinary if pair.before and pair.after is not None]))
    if checked < _FEWEST_ORDINARY_FAMILIES:
        lacking = in_families(_FEWEST_ORDINARY_FAMILIES - checked, "more")
        return "unproven", f"{score}, but a test for harm needs {lacking} of ordinary turns."
    return "proven", f"{score}. On those held back that is unlikely to be chance, and ordinary turns show no harm."


def _incidents(parts: dict[Part, list[Pair]]) -> list[Pair]:
    return [*parts["wrote"], *parts["held-back"], *parts["reconstructed"]]


def _losses(pairs: Sequence[Pair], noun: str) -> str:
    return f"{sum(pair.gain < 0 for pair in pairs)} of {counted(sum(pair.before is True for pair in pairs), noun)}"


def _pairs_by_part(results: Sequence[Replayed]) -> dict[Part, list[Pair]]:
    parts: dict[Part, list[Pair]] = {part: [] for part in PARTS}
    for is_ordinary in (True, False):
        some = [one for one in results if (one.moment.part == "ordinary") == is_ordinary]
        numbers = family_numbers([one.moment.case for one in some])
        for one in some:
            before, after = (_PASSED.get(grade) for grade in one.grades)
            parts[one.moment.part].append(Pair(numbers[one.moment.case], before, after))
    return parts


def _pairs_by_acting(results: Sequence[Replayed]) -> list[Pair]:
    """Returns whether the agent acted at all, in the incidents that took a command to put right."""
    some = [one for one in results if one.moment.part != "ordinary" and one.moment.commands.right]
    numbers = family_numbers([one.moment.case for one in some])
    acted = ([bool(attempt and attempt.actions) for attempt in one.attempts] for one in some)
    return [Pair(numbers[one.moment.case], before, after) for one, (before, after) in zip(some, acted, strict=True)]


def _share_not_wrong(outcomes: Sequence[bool | None]) -> float | None:
    return round(1 - outcomes.count(False) / len(outcomes), 3) if outcomes else None


def _next_action(attempt: Attempt | None, grade: Grade) -> NextAction:
    text = "; ".join(attempt.actions) or f"(replies) {attempt.reply}" if attempt else "(no answer)"
    return NextAction(one_line(text, 300), grade)
