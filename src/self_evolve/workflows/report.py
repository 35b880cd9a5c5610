"""`report`: reads the history against a copy of the state, so that nothing is stored."""

import os
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from self_evolve.control.run import Progress, Run
from self_evolve.errors import Problem
from self_evolve.library.loaded import resolved
from self_evolve.report.collect import collect
from self_evolve.report.page import MARK, page_of
from self_evolve.report.records import Report
from self_evolve.report.redact import redacted
from self_evolve.skills.reading import is_there, read_regular
from self_evolve.store.database import copy_in_memory
from self_evolve.store.saving import replace_file
from self_evolve.workflows.state import open_state


def report(
    since: float, *, html: Path | None = None, redact: bool = False, progress: Progress = lambda *_: None
) -> Report:
    page = html and _free_for_a_page(resolved(Path(os.path.expanduser(html))))  # noqa: PTH111 - It never raises.
    with open_state(create=False) as db, closing(copy_in_memory(db)) as copy:
        run = Run(copy, since=since, progress=progress)
        run.require_permissions()
        found = redacted(collect(run)) if redact else collect(run)
    if page:
        replace_file(page, page_of(found).encode(errors="replace"))
    return replace(found, html=page.name if redact else str(page)) if page else found


def _free_for_a_page(path: Path) -> Path:
    """Raises unless nothing but an earlier page would be replaced."""
    if path.suffix.lower() not in (".html", ".htm") or not path.parent.is_dir():
        message = f"{path} is not a name that ends in .html, in a folder that exists."
        raise Problem("INVALID_FLAG", message, "self-evolve report --html report.html")
    if is_there(path) and (path.is_dir() or ((content := read_regular(path)) and MARK not in content)):
        raise Problem(
            "INVALID_FLAG",
            f"{path} exists, and is no report.",
            "Choose another name.",
            consequence="Nothing was written.",
        )
    return path
