"""The list of checks, and the function that runs them.

To add a check, write a function in `checks/` that yields findings, and list it here. A new code of finding also needs
its title in `findings.TITLES`.
"""

from collections.abc import Callable, Iterable, Sequence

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
    cost.cut_instructions,
    references.dangling_references,
    overlap.similar_skills,
)
_HISTORY_CHECKS: Sequence[Callable[[HostViews, usage.Usage], Iterable[Finding]]] = (usage.never_used,)


def run_checks(views: HostViews, history: usage.Usage | None) -> list[Finding]:
    """Returns the findings, the most harmful first. Without `history`, the checks that need it are left out."""
    findings = [finding for check in _FILE_CHECKS for finding in check(views)]
    if history:
        findings += [finding for check in _HISTORY_CHECKS for finding in check(views, history)]
    return by_harm(findings)
