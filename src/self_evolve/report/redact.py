"""Takes the quotes, paths and names out of a report, so that it can be passed on."""

from msgspec.structs import replace

from self_evolve.report.records import Report


def redacted(report: Report) -> Report:
    """Returns it with counts, dates, hosts and our own fixed words alone."""
    names = {row.name: f"Project {number}" for number, row in enumerate(report.projects, 1)}
    changes = [
        replace(one, title=f"Change {number}", target=None, skill=None, advice="")
        for number, one in enumerate(report.changes, 1)
    ]
    return replace(
        report,
        projects=[replace(row, name=names[row.name]) for row in report.projects],
        costliest=[
            replace(one, title=one.cause, project=names[one.project], command="", recommendation=None, lesson=None)
            for one in report.costliest
        ],
        overhead=[
            replace(
                one, project=names[one.project], never_loaded=[f"Skill {n}" for n, _ in enumerate(one.never_loaded, 1)]
            )
            for one in report.overhead
        ],
        changes=changes,
    )
