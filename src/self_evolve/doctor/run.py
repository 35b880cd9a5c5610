"""The lists of checks, and the functions that run them.

To add a check, write a function that yields findings, in `checks/` for skills or in `audit/` for instruction files, and
list it here. A new code of finding also needs its title in `findings.TITLES`.
"""

from collections.abc import Callable, Iterable, Sequence

from self_evolve.doctor.audit import commands, drift, guards, imports, pairs, paths, procedures, size, skills, unread
from self_evolve.doctor.audit.audit import Audit
from self_evolve.doctor.audit.history import History, failing_lines, repeated_by_the_person
from self_evolve.doctor.audit.results import Result
from self_evolve.doctor.checks import cost, overlap, places, references, text, usage
from self_evolve.doctor.findings import Finding, by_harm
from self_evolve.library.host_views import HostViews

_FILE_CHECKS: Sequence[Callable[[HostViews], Iterable[Finding]]] = (
    text.text_faults,
    text.commands_on_load,
    places.same_names,
    places.out_of_reach,
    places.unread_folders,
    places.unopenable_files,
    places.unreadable_folders,
    cost.over_budget,
    references.dangling_references,
    overlap.similar_skills,
)
_HISTORY_CHECKS: Sequence[Callable[[HostViews, usage.Usage], Iterable[Finding]]] = (usage.never_used,)
_INSTRUCTION_CHECKS: Sequence[Callable[[Audit], Iterable[Result]]] = (
    drift.drifted_rules,
    pairs.repeated_and_opposed_rules,
    pairs.files_loaded_twice,
    paths.dead_paths,
    imports.dead_imports,
    imports.skipped_imports,
    commands.dead_commands,
    skills.dead_skills,
    unread.unreadable_text,
    unread.dangling_links,
    unread.cut_files,
    unread.cut_memory,
    unread.hidden_files,
    unread.excluded_files,
    guards.broken_guards,
)


def run_checks(views: HostViews, history: usage.Usage | None) -> list[Finding]:
    """Returns the findings on skills, the most harmful first. Without `history`, those that need it are left out."""
    findings = [finding for check in _FILE_CHECKS for finding in check(views)]
    if history:
        findings += [finding for check in _HISTORY_CHECKS for finding in check(views, history)]
    return by_harm(findings)


def run_audit(audit: Audit, history: History, budget: int | None = None) -> list[Result]:
    """Returns the findings on instruction and guard files. A dead reference that also keeps failing gives only one."""
    failing = list(failing_lines(audit, history))
    found = [one for check in _INSTRUCTION_CHECKS for one in check(audit)]
    dead = {_place(one): one for one in found if one.finding.code in ("DEAD_PATH", "DEAD_COMMAND")}
    merged = {_place(one): dead[_place(one)].with_history(one) for one in failing if _place(one) in dead}
    return [
        *(merged.get(_place(one), one) if dead.get(_place(one)) is one else one for one in found),
        *(one for one in failing if _place(one) not in merged),
        *repeated_by_the_person(audit, history),
        *procedures.long_procedures(audit, history.sessions),
        *(size.over_the_budget(audit, budget) if budget is not None else ()),
    ]


def _place(result: Result) -> tuple[str, int | None]:
    return result.finding.path, result.finding.line
