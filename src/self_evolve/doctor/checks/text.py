"""Findings about one skill's own text: what the hosts reject, cut or run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from self_evolve.doctor.checks.frontmatter import holds_old_file, lost_to_comment
from self_evolve.doctor.findings import Finding, Severity, by_harm, some_of
from self_evolve.doctor.repairs import repaired_text
from self_evolve.hosts.common.view.protocol import Entry, Loss
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import viewer
from self_evolve.library.host_views import HostViews
from self_evolve.skills.document import parse
from self_evolve.skills.scan import SkillFile
from self_evolve.skills.validity import faults
from self_evolve.text.scrub import scrub
from self_evolve.text.sentences import listed, one_line

_OF_THE_TEXT: dict[str, Severity] = {
    "REJECTED": "error",
    "FRONTMATTER_IGNORED": "error",
    "DESCRIPTION_CUT": "error",
    "NO_DESCRIPTION": "warning",
    "DESCRIPTION_TOO_LONG": "warning",
}


def text_faults(views: HostViews) -> Iterator[Finding]:
    for file in views.files:
        if not views.is_put_aside(file) and (found := _faults(views, file, views.judged(file))):
            content, steps = repaired_text(views, file)
            after = file.with_data(content)
            left = _faults(views, after, {host: viewer(host).read(after) for host in views.judged(file)})
            # The repair is of the text, so it cannot help with what a host objects to in the place.
            of_the_text = _faults(views, file, {host: viewer(host).read(file) for host in views.judged(file)})
            fixed = {one.code for one in of_the_text} - {one.code for one in left} if steps else set()
            offer = f"`--fix` offers to {listed(steps)}."
            yield from (replace(one, fixable=True, next_step=offer) if one.code in fixed else one for one in found)


def commands_on_load(views: HostViews) -> Iterator[Finding]:
    for file in views.files:
        loading = (host for host, entry in views.judged(file).items() if entry.can_load)
        runs = {host: commands for host in loading if (commands := viewer(host).commands_on_load(file))}
        reasons = {host: f"runs {some_of([*map(_quoted, dict.fromkeys(runs[host]))])}" for host in runs}
        if not reasons:
            continue
        message = sentences_by_host(reasons)
        step = "Make sure that you trust them: they run with your rights, and not by the model's choice."
        if any(f"`!`{command}`" in file.text for commands in runs.values() for command in commands):
            message = f"The text after each `!` is taken for a command when you type /{file.name}. {message}"
            step = "Write the exclamation mark without backticks around it."
        yield Finding("RUNS_ON_LOAD", "note", str(file.real), message, step, tuple(runs))


def sentences_by_host(reasons: Mapping[str, str]) -> str:
    """Returns a sentence for each reason, however many hosts share it. A cause, after a colon, is given once."""
    names: dict[str, list[str]] = defaultdict(list)
    for host, reason in reasons.items():
        names[reason].append(HOSTS[host])
    sentences, earlier_cause = [], None
    for reason, (first, *others) in names.items():
        effect, _, cause = reason.partition(": ")
        sentences.append(f"{first} {effect if cause == earlier_cause else reason}.")
        sentences += [f"So {'do' if others[1:] else 'does'} {listed(others)}."] if others else []
        earlier_cause = cause
    return " ".join(sentences)


def _faults(views: HostViews, file: SkillFile, entries: Mapping[str, Entry]) -> list[Finding]:
    path = str(file.real)
    if holds_old_file(file.text):
        message = "Its description holds a whole former SKILL.md, as selftune's rollback leaves it."
        return [Finding("DESCRIPTION_OVERWRITTEN", "error", path, message, "Put the former description back.")]
    found = _as_the_hosts_say(path, entries) or _in_other_hosts(views, file)
    if lost := lost_to_comment(file.text):
        message = f"YAML takes the end of its description for a comment: {_quoted(lost)}."
        found.append(Finding("DESCRIPTION_CUT", "error", path, message, "Put the description in quotes.", (*entries,)))
    return found


def _as_the_hosts_say(path: str, entries: Mapping[str, Entry]) -> list[Finding]:
    """Returns at most one finding for what the hosts object to, since a single slip shows differently in each."""
    losses = {host: loss for host, entry in entries.items() if (loss := _text_loss(entry))}
    message = sentences_by_host({host: loss.reason for host, loss in losses.items()})
    each = (
        Finding(loss.code, _severity(loss, entries[host]), path, message, loss.remedy, tuple(losses))
        for host, loss in losses.items()
    )
    return by_harm(each)[:1]


def _in_other_hosts(views: HostViews, file: SkillFile) -> list[Finding]:
    """Returns a finding if the file is unsound by any standard, and a host that is not judged would skip it."""
    entries = {host: viewer(host).read(file) for host in views.absent}
    losses = {host: loss for host, entry in entries.items() if not entry.listed and (loss := _text_loss(entry))}
    if not losses or not next(faults(file.data, replace(parse(file.data), fields={}, name=""), ""), None):
        return []
    message = sentences_by_host({host: loss.reason for host, loss in losses.items()})
    step = next(iter(losses.values())).remedy
    return [Finding("NOT_PORTABLE", "warning", str(file.real), message, step, tuple(losses))]


def _text_loss(entry: Entry) -> Loss | None:
    return next((loss for loss in entry.losses if loss.code in _OF_THE_TEXT), None)


def _severity(loss: Loss, entry: Entry) -> Severity:
    return _OF_THE_TEXT[loss.code] if entry.can_load else "error"


def _quoted(text: str) -> str:
    return f"“{one_line(scrub(text[:2000]), 50)}”"
