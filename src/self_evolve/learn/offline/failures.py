"""Makes lessons of the failures that recur, each with the fix that worked in the most sessions."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from msgspec import Struct

from self_evolve.history.exchanges import Exchange, Step
from self_evolve.learn.offline.error_lines import Incident, address_in, group_incidents, relative_path
from self_evolve.learn.offline.fixes import Fix, fix_in, fixes_for, sends_data, successful_commands
from self_evolve.learn.recorder import EvidenceRecorder
from self_evolve.learn.records import ProjectLesson
from self_evolve.text import causes, shell
from self_evolve.text.excerpts import cleaned_part
from self_evolve.text.sentences import one_line

_SESSIONS_TO_CONFIRM = 2
_MOST_NAMED = 3
_MOST_STEPS_LOST = 5
_BUILD_FOLDER = re.compile(r"(?:[^/]+/)*?(?:dist|build|out|target|generated)(?=/)")
_REPLACES_A_COMMAND = ("instead", "option", "unwrapped")


class _IncidentWithFix(Struct, frozen=True):
    incident: Incident
    fix: Fix
    shown_by: Step | None
    """None if this session did not get as far as the fix."""


class RecurringFailure(Struct, frozen=True):
    incidents: Sequence[Incident]
    fix: Fix | None = None
    """What worked instead, if anything did."""
    advice: str = ""
    """The fix as a rule."""


def recurring_failures(exchanges: Sequence[Exchange], root: Path | None) -> Iterator[RecurringFailure]:
    """Yields the failures with one fix, as `read_failures` counts them, then the rest by cause. It records nothing."""
    groups, settled = group_incidents(exchanges, root), set[int]()
    for found in _by_fix(groups, root).values():
        counted = _counted(found, exchanges)
        if not counted:
            continue
        title = _title(counted, quotes_output=True)
        if _worked_until(counted, exchanges) is None:
            if _holds_a_secret(title, counted):
                continue
            yield RecurringFailure([one.incident for one in counted], found[0].fix, title)
        settled |= {one.incident.step.id for one in (found if counted[1:] else counted)}
    for group in groups:
        if rest := [one for one in group if one.step.id not in settled]:
            yield RecurringFailure(rest)


def read_failures(
    recorder: EvidenceRecorder, exchanges: Sequence[Exchange], root: Path | None, *, quotes_output: bool
) -> None:
    """Records the failures that recur with a fix. Titles may reach the model, so only `quotes_output` quotes output."""
    by_key = _by_fix(group_incidents(exchanges, root), root)
    claimed: set[str] = set()
    for key, found in sorted(by_key.items(), key=lambda item: -len(item[1])):
        counted = _counted(found, exchanges)
        title = _title(counted, quotes_output=quotes_output)
        if (worked := _worked_until(counted, exchanges)) is not None:
            if lesson := recorder.lesson_with("failure", key):
                recorder.end(lesson, worked)
        elif not _holds_a_secret(f"{title}\n{key}", counted):  # A fix that is a secret cannot be written down.
            _record(recorder, key, title, counted, claimed)
    _withdraw_unconfirmed(recorder, exchanges)


def observe_failure(
    recorder: EvidenceRecorder, lesson: ProjectLesson, incident: Incident, fix: Step | None, *, after: str = ""
) -> None:
    """Records one failure. `after` is the command that had to be run before `fix` could work."""
    step, lost = incident.step, incident.later.index(fix) + 1 if fix else 1
    what = (
        f"`{_shown(incident.command or (step.tool, incident.subject), incident, fix)}` failed ({incident.cause.kind})"
    )
    fix_line = _shown(_same_program(incident, fix), incident, fix) if fix else ""
    first = _shown([after], incident, fix)
    then = f"after `{first}`," if first and first not in fix_line else "then"
    recorder.observe(
        incident.exchange,
        "failure",
        lesson,
        f"{what}; {then} `{fix_line}` worked." if fix else f"{what}.",
        step=step,
        commands=[*filter(None, [first, fix_line])] if fix and fix.tool == "shell" else [],
        error=cleaned_part(incident.cause.line, step.subject, step.error),
        cost=1 + min(lost, _MOST_STEPS_LOST),
    )


def _same_program(incident: Incident, fix: Step) -> Sequence[str]:
    """Returns the step's command line, or its part with the failed program if that only trims the rest's output."""
    line = shell.bare(fix.subject)
    own = (
        words
        for words in successful_commands(fix)
        if words[:1] == incident.command[:1] and words[0] not in line.split()
    )
    return next(own, [line])


def _shown(words: Iterable[str], incident: Incident, fix: Step | None) -> str:
    line = " ".join(words).replace(f"{incident.exchange.folder}/", "")
    return one_line(cleaned_part(line, incident.step.subject, fix.subject if fix else ""), 160)


def _holds_a_secret(text: str, found: Sequence[_IncidentWithFix]) -> bool:
    steps = (step for one in found for step in (one.incident.step, one.shown_by) if step)
    return cleaned_part(text, *{step.subject for step in steps}) != text.strip()


def _by_fix(groups: Iterable[Sequence[Incident]], root: Path | None) -> dict[str, list[_IncidentWithFix]]:
    by_key: dict[str, list[_IncidentWithFix]] = defaultdict(list)
    for group in groups:
        for with_fix in _with_best_fix(group, root):
            by_key[with_fix.fix.key].append(with_fix)
    return by_key


def _with_best_fix(group: Sequence[Incident], root: Path | None) -> list[_IncidentWithFix]:
    found = [fixes_for(incident, root) for incident in group]
    failing = {incident.head for incident in group}
    sessions: dict[str, set[str]] = defaultdict(set)
    first: dict[str, Fix] = {}
    for incident, fixes in zip(group, found, strict=True):
        for fix in (fix for fix in fixes if fix.kind != "setting" or fix.new not in failing):
            sessions[fix.key].add(incident.exchange.session)
            first.setdefault(fix.key, fix)
    if not sessions:
        return []
    best = max(sessions, key=lambda key: len(sessions[key]))
    # An error that names nothing may have another cause each time, so a rare fix for it proves little.
    if not group[0].subject and 3 * len(sessions[best]) < len({incident.exchange.session for incident in group}):
        return []
    with_fix = []
    for incident, fixes in zip(group, found, strict=True):
        own = next((fix for fix in fixes if fix.key == best), None)
        if own or incident.subject:
            with_fix.append(_IncidentWithFix(incident, own or first[best], fixes[own] if own else None))
    return with_fix


def _counted(found: Sequence[_IncidentWithFix], exchanges: Sequence[Exchange]) -> list[_IncidentWithFix]:
    """Returns the failures that count: all once the fix is confirmed, with several tries before one fix as one."""
    sessions = {one.incident.exchange.session for one in found if one.shown_by}
    if len(sessions) < _SESSIONS_TO_CONFIRM <= len(found):
        sessions |= _sessions_using({one.fix for one in found}, exchanges)
    is_confirmed = len(sessions) >= _SESSIONS_TO_CONFIRM
    once: dict[int, _IncidentWithFix] = {}
    for one in found:
        if one.shown_by or is_confirmed:
            once.setdefault((one.shown_by or one.incident.step).id, one)
    return list(once.values())


def _sessions_using(fixes: Collection[Fix], exchanges: Sequence[Exchange]) -> set[str]:
    """Returns the sessions in which the right script or address worked, with or without a failure before it."""
    wanted = {fix.new.rpartition(" ")[2] for fix in fixes if fix.kind in ("setting", "address")}
    steps = ((exchange.session, step) for exchange in exchanges for step in exchange.steps) if wanted else ()
    return {
        session
        for session, step in steps
        for words in successful_commands(step)
        if wanted & {*words[1:3], address_in(words)}
    }


def _worked_until(found: Sequence[_IncidentWithFix], exchanges: Sequence[Exchange]) -> float | None:
    """Returns when the command to be replaced last worked, if it mostly does, or has since it last failed."""
    successes = _successes(found[0].fix, exchanges)
    is_fine = len(successes) >= len(found) or max(successes, default=0) > max(one.incident.step.at for one in found)
    return max(successes) if is_fine else None


def _successes(fix: Fix, exchanges: Sequence[Exchange]) -> list[float]:
    """Returns the times at which the command that the fix replaces worked."""
    if fix.kind not in _REPLACES_A_COMMAND:
        return []
    old, added = fix.old.split(), set(fix.new.split()) - set(fix.old.split())
    return [
        step.at
        for exchange in exchanges
        for step in exchange.steps
        if old[0] in step.subject and "|" not in step.subject
        for words in successful_commands(step)
        if words[0] == old[0] and set(old) <= set(words) and not (added and added <= set(words))
        if fix.kind != "unwrapped" or words[1] == old[1]
    ]


def _title(found: Sequence[_IncidentWithFix], *, quotes_output: bool) -> str:
    fixes = [fix for fix, _ in Counter(one.fix for one in found if one.shown_by).most_common(_MOST_NAMED)]
    fix, cause = fixes[0], found[0].incident.cause
    failing = " or ".join(f"`{old}`" for old in list(dict.fromkeys(one.old for one in fixes))[:2])
    start, _, last = fix.old.rpartition(" ")
    if fix.kind == "install" and all(one.incident.subject == one.incident.command[0] for one in found):
        return f"If `{found[0].incident.subject}` is not installed, run `{fix.new}`."
    if fix.kind == "address":
        return _address_title(found, fixes)
    scripts = failing if all(" " in one.old for one in fixes[:2]) else "a command"
    missing = _what_is_missing(found) + (_in_build_folder(found) if quotes_output else "")
    setting = f"`{cause.name}`" if cause.name and quotes_output else "a setting"
    return {
        "instead": f"Run `{fix.new}` instead of `{fix.old}`.",
        "option": f"Run `{fix.new}` instead of `{fix.old}`: `{start}` has no `{last}` option here.",
        "unwrapped": f"Run `{fix.new}` without `{start}`: `{fix.old}` fails, since `{start}` has no such subcommand.",
        "setting": f"When {failing} fails because {setting} is not set, run `{fix.new}` instead.",
        "before": f"Run `{fix.new}` before {failing}.",
        "install": f"When {scripts} cannot find {missing}, run `{fix.new}` and try again.",
        "path": f"`{fix.old}` does not exist. Use `{fix.new}` instead.",
        "skill": f"There is no `{fix.old}` skill here. Run `{fix.new}` directly.",
    }[fix.kind]


def _what_is_missing(found: Sequence[_IncidentWithFix]) -> str:
    lines = [one.incident.cause for one in found]
    kinds = {
        "a module": any(cause.kind == causes.MISSING_MODULE for cause in lines),
        "an export": any("export" in cause.line.lower() for cause in lines),
        "a program": any(cause.kind == causes.NOT_FOUND for cause in lines),
    }
    return " or ".join(name for name, is_missing in kinds.items() if is_missing)


def _in_build_folder(found: Sequence[_IncidentWithFix]) -> str:
    """Narrows the rule to the folder of stale build output, if most of the errors name the same one."""
    paths = (relative_path(one.incident.exchange.folder, one.incident.cause.name) for one in found)
    folders = Counter(match[0] for path in paths if (match := _BUILD_FOLDER.match(path)))
    return next((f" in `{folder}`" for folder, times in folders.most_common(1) if 2 * times > len(found)), "")


def _address_title(found: Sequence[_IncidentWithFix], fixes: Sequence[Fix]) -> str:
    """Lists each wrong address with its right one, after the start that all of them share."""
    pairs: dict[str, tuple[str, str]] = {}
    for fix in fixes:
        purpose = (
            "post"
            if sends_data(next(one for one in found if one.shown_by and one.fix == fix).incident.command)
            else "read"
        )
        pairs.setdefault(fix.old.rpartition(" ")[2], (fix.new.rpartition(" ")[2], purpose))
    shared = "/".join(_shared_start([*pairs, *(new for new, _ in pairs.values())])[:-1])
    start = f"{shared}/" if shared else ""
    uses = (
        f"{purpose} at `{new.removeprefix(start)}`, not `{old.removeprefix(start)}`"
        for old, (new, purpose) in pairs.items()
    )
    under = f" under `{start}`" if start else ""
    return f"With `{fixes[0].old.rpartition(' ')[0]}`{under}, {'; '.join(uses)}."


def _shared_start(addresses: Sequence[str]) -> list[str]:
    columns = zip(*(address.split("/") for address in addresses), strict=False)
    return [parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, columns)]


def _record(
    recorder: EvidenceRecorder, key: str, title: str, found: Sequence[_IncidentWithFix], claimed: set[str]
) -> None:
    """Records the failures under one lesson. One that they already support is kept, with its draft or decision."""
    earlier = Counter(
        seen.lesson for one in found for seen in recorder.observed(one.incident.step.id, "failure") if seen.lesson
    )
    known = recorder.lesson_with("failure", key)
    known = known or next((recorder.lessons[name] for name, _ in earlier.most_common() if name not in claimed), None)
    is_local = found[0].incident.cause.kind in (causes.MISSING_PATH, causes.MISSING_MODULE, causes.MISSING_SETTING)
    lesson = known or recorder.begin("failure", title, subject=key, local=is_local)
    # A background pass sees only the latest sessions, and must not overrule what all of them showed.
    if lesson.author == "offline" and len(found) >= recorder.support_of(lesson):
        lesson = recorder.revise(lesson, title=title, subject=key)
    claimed.add(lesson.id)
    for one in found:
        if all(seen.lesson != lesson.id for seen in recorder.observed(one.incident.step.id, "failure")):
            recorder.withdraw([one.incident.step.id], ["failure"])
            after = one.fix.new if one.fix.kind in ("install", "before") else ""
            observe_failure(recorder, lesson, one.incident, one.shown_by, after=after)


def _withdraw_unconfirmed(recorder: EvidenceRecorder, exchanges: Sequence[Exchange]) -> None:
    """Withdraws what an earlier release made of these steps, if it is no lesson by today's rules."""
    failures = (lesson for lesson in recorder.lessons.values() if lesson.kind == "failure")
    stale = {lesson.id for lesson in failures if lesson.author == "offline" and not fix_in(lesson.subject)}
    for step in (step for exchange in exchanges for step in exchange.steps) if stale else ():
        if any(seen.lesson in stale for seen in recorder.observed(step.id, "failure")):
            recorder.withdraw([step.id], ["failure"])
