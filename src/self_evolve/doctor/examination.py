"""Every check that needs only the files."""

from collections.abc import Iterator

from self_evolve.doctor import cost, faults, likeness, places, references
from self_evolve.doctor.findings import Finding
from self_evolve.doctor.survey import Survey

_CHECKS = (
    faults.text_faults,
    faults.commands_on_load,
    places.namesakes,
    places.out_of_reach,
    places.unread_folders,
    places.dead_ends,
    cost.over_budget,
    cost.cut_instructions,
    references.dangling_references,
    likeness.lookalikes,
)


def examine(survey: Survey) -> Iterator[Finding]:
    return (finding for check in _CHECKS for finding in check(survey))
