"""Imports that load nothing: of a file that is not there, or written in a way that the host passes over."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from self_evolve.doctor.audit.audit import Audit, Document
from self_evolve.doctor.audit.cues import is_made_by_tools
from self_evolve.doctor.audit.mentions import suffix_of
from self_evolve.doctor.audit.near import advice, is_same_file, near_path
from self_evolve.doctor.audit.results import Result, line_repair, renaming, result
from self_evolve.hosts.common.view.imports import import_path, lies_in, lines_that_may_import
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import layout
from self_evolve.library.loaded import resolved
from self_evolve.skills.reading import existing, is_prose, is_there
from self_evolve.text.sentences import listed

_LOOKS_LIKE_ONE = re.compile(r"(?<!\w)@([\w.~][\w./~-]*\w)", re.ASCII)


def dead_imports(audit: Audit) -> Iterator[Result]:
    for document in (one for one in audit.documents if one.is_prose and one.kind != "memory"):
        found = {named for host in audit.loads for named in layout(host).imports_in(document.text)}
        for number, name in sorted(found):
            if re.fullmatch(r"[\w.~][\w./~ -]*\w", name) and _is_dead(audit, document, name):
                yield _dead_import(audit, document, number, name)


def skipped_imports(audit: Audit) -> Iterator[Result]:
    """Finds imports of a document that is there, which a host that follows imports does not load."""
    importing = [host for host in audit.hosts if any(layout(host).imports_in("@a.md"))]
    for document in (one for one in audit.documents if one.is_prose and one.kind in ("shared", "personal", "user")):
        for number, line in lines_that_may_import(document.text):
            for name in _LOOKS_LIKE_ONE.findall(line):
                path = import_path(document.path, name)
                hosts = [host for host in importing if host in audit.readers(document) and _lacks(audit, host, path)]
                if hosts and existing(path) and is_prose(path) and _is_within_reach(document, path):
                    yield from _skipped_import(document, number, name, hosts)


def _is_dead(audit: Audit, document: Document, name: str) -> bool:
    path = import_path(document.path, name)
    if existing(path) or "path/to" in name or is_made_by_tools(name, audit.repository):
        return False
    # The team's file may import one that each person has or has not.
    if document.kind in ("shared", "on-demand", "unread") and not _is_within_reach(document, path):
        return False
    # Without an extension it may be a package, a person or a decorator.
    is_a_path = name.startswith(("./", "../", "~/")) or ("/" in name and is_there(path.parent))
    runs_on = not suffix_of(name) and re.search(r"\.md\w", name)  # Text without spaces follows the name.
    if not (suffix_of(name) or is_a_path) or runs_on or (is_there(path) and not name.startswith(".")):
        return False
    root = audit.repository.root if audit.repository and document.folder else None
    return not (audit.repository and root and audit.repository.ignored([os.path.relpath(path, root)]))


def _dead_import(audit: Audit, document: Document, number: int, name: str) -> Result:
    path, repository, near = import_path(document.path, name), audit.repository, ""
    if repository and document.folder:
        root = resolved(repository.root)
        found = name if repository.has(name) else near_path(Path(os.path.relpath(path, root)).as_posix(), repository)
        near = Path(os.path.relpath(root / found, document.path.parent)).as_posix() if existing(root / found) else ""
    if near:
        fix = advice(f"@{near}", is_sure=is_same_file(name, near))
        repair = renaming(document, [number], f"@{name}", f"@{near}") if is_same_file(name, near) else None
    else:
        is_alone = document.line(number).strip().lstrip("-*+ ") == f"@{name}"
        title = f"Remove the import of `{name}` from {document.path.name}."
        fix = "Correct the path, or remove the import."
        repair = line_repair(title, document, {number: None}) if is_alone else None
    why = "it is a folder" if is_there(path) else "there is no such file"
    return result("DEAD_IMPORT", "error", document, number, f"`@{name}` loads nothing: {why}.", fix, repair=repair)


def _skipped_import(document: Document, number: int, name: str, hosts: list[str]) -> Iterator[Result]:
    unseen = tuple(host for host in hosts if (number, name) not in layout(host).imports_in(document.text))
    names = listed([HOSTS[host] for host in unseen or hosts])
    if unseen:
        message = f"{names} {'do' if unseen[1:] else 'does'} not take `@{name}` for an import, as it is written here."
        title = f"Import `{name}` in {document.path.name} on a line of its own."
        last = document.text.rstrip("\n").count("\n") + 1
        repair = line_repair(title, document, {last: f"{document.line(last)}\n\n@{name}"})
        fix = "Put it on a line of its own, with no indent."
        yield result("SKIPPED_IMPORT", "warning", document, number, message, fix, repair=repair, hosts=unseen)
    else:
        message = f"{names} {'do' if hosts[1:] else 'does'} not follow `@{name}` from this file."
        fix = "Import it from the top instruction file."
        yield result("SKIPPED_IMPORT", "warning", document, number, message, fix, hosts=tuple(hosts))


def _lacks(audit: Audit, host: str, path: Path) -> bool:
    """Whether the host does not load the file by any route, and has not been told to leave it out."""
    texts = {load.document.text for load in audit.loads[host]}
    document = audit.document(path, "unread", None)
    is_excluded = any(path in audit.loading(host, place).excluded for place in audit.places)
    return document is not None and document.text not in texts and not is_excluded


def _is_within_reach(document: Document, path: Path) -> bool:
    return document.folder is None or lies_in(path, document.folder)
