"""The deterministic checks on a change. They run before the critic, in review, and again at Apply."""

from collections.abc import Collection
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.guards.rules import findings_on
from self_evolve.library.coverage import contradicted_in, written_in
from self_evolve.library.library import Library
from self_evolve.library.rules import lines_against, lines_like, lines_saying
from self_evolve.recommend.change import Change, added_text, text_of
from self_evolve.recommend.edits import (
    AddGuard,
    ExtendDescription,
)
from self_evolve.recommend.records import Draft
from self_evolve.skills.checks import Finding, check_instructions, check_skill
from self_evolve.skills.document import parse
from self_evolve.text.details import project_detail, project_name
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import one_line

ALREADY_WRITTEN = "ALREADY_WRITTEN"


def check(draft: Draft, change: Change, library: Library, project_roots: Collection[str]) -> list[Finding]:
    """Returns the findings on a change: those that block it, and those that are only notes."""
    if change.removes or draft.reason.kind == "undo":
        return []
    if draft.guard:
        return findings_on(draft.guard) if draft.edit_of(AddGuard) else []
    if draft.form == "instruction":
        mended = "\n".join(draft.lines) if draft.reason.kind == "fix" else ""
        findings = check_instructions(change.original, change.content, may_import=mended)
    else:
        folder = Path(change.target).parent.name if change.target else parse(change.content).name
        renamed = next((one.original for one in change.companions if one.content is None), None)
        findings = check_skill(renamed or change.original, change.content, folder)
    for one in change.companions:
        findings += check_instructions(one.original, one.content or b"")
    if draft.file and draft.file.has_secret:
        findings.append(Finding("SECRET", "The draft holds what looks like a password, key or token.", blocks=True))
    # A search edits a skill's own text, in which its files and links are no project's.
    find_detail = project_name if draft.is_measured or draft.is_exact else project_detail
    if library.reach_of(change.target) == "global" and (detail := find_detail(added_text(change), project_roots)):
        findings.append(Finding("PROJECT_DETAIL", f"A global change may not name {detail}.", blocks=True))
    if draft.is_for_every_host:
        return findings + _beside_other_lines(draft.lines[0], library)
    if not draft.is_exact and (path := _file_already_saying(draft, change, library)):
        findings.append(Finding(ALREADY_WRITTEN, f"{path} already says this.", blocks=True))
    if not draft.replaced and (path := next(filter(None, (contradicted_in(r, library) for r in draft.lines)), None)):
        findings.append(Finding("CONTRADICTED", f"{path} seems to say the opposite.", blocks=False))
    return findings


def require_sound(draft: Draft, change: Change, library: Library, lesson: str = "") -> None:
    """Raises if a path may not be written or a check blocks the change."""
    for path in change.paths if draft.is_exact else ():  # `render` has checked the paths of the others.
        library.require_writable(path)
    reword = f'Word it yourself: self-evolve draft {lesson} --rule "…"' if lesson else "Make this change by hand."
    require_passed(check(draft, change, library, library.project_roots()), reword)


def require_passed(findings: list[Finding], suggestion: str) -> None:
    """Raises if any finding blocks the change."""
    if blocking := [finding for finding in findings if finding.blocks]:
        code = ALREADY_WRITTEN if blocking[0].code == ALREADY_WRITTEN else "CHECK_FAILED"
        raise Problem(code, " ".join(finding.message for finding in blocking), suggestion)


def _beside_other_lines(rule: str, library: Library) -> list[Finding]:
    """Returns notes on the lines that oppose or resemble a typed rule. None blocks what the person asked for."""
    texts = library.every_host.all_texts
    saying = {one.path for one in lines_saying(rule, texts)}
    found = [("CONTRADICTED", "seems to say the opposite", one) for one in lines_against(rule, texts)]
    found += [("ALIKE", "says something like it", one) for one in lines_like(rule, texts) if one.path not in saying]
    return [
        Finding(code, f'Line {one.line} of {one.path} {how}: "{one_line(cleaned(one.text), 160)}"', blocks=False)
        for code, how, one in found
    ]


def _file_already_saying(draft: Draft, change: Change, library: Library) -> Path | str | None:
    extended = draft.edit_of(ExtendDescription)
    is_described = extended and not draft.lines and extended.sentence in " ".join(text_of(change.original).split())
    if is_described or (change.content == change.original and not change.companions):
        return change.target
    # Sharper wording for a rule is meant to resemble what it replaces.
    return None if draft.replaced else written_in(draft.lines, library)
