"""What a host never reads: the end of a long file, a file that another hides, and one that its settings exclude."""

import os
from collections.abc import Iterator
from pathlib import Path

from self_evolve.doctor.audit.audit import Audit, Document
from self_evolve.doctor.audit.drift import missing_for
from self_evolve.doctor.audit.results import Repair, Result, line_repair, result
from self_evolve.doctor.findings import Finding
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import layout
from self_evolve.library.loaded import as_text
from self_evolve.skills.reading import is_there, matching
from self_evolve.text.sentences import counted


def unreadable_text(audit: Audit) -> Iterator[Result]:
    for document in audit.documents:
        if not document.is_prose:
            message = "It is not UTF-8 text, so the hosts give their model noise. It may have been saved as UTF-16."
            yield result("NOT_TEXT", "error", document, 1, message, "Save it as UTF-8.")
        elif "\ufffd" in document.text and "\ufffd".encode() not in document.data:
            line = document.text.count("\n", 0, document.text.index("\ufffd")) + 1
            yield result("NOT_TEXT", "warning", document, line, "Some characters are not UTF-8.", "Save it as UTF-8.")


def dangling_links(audit: Audit) -> Iterator[Result]:
    for place in audit.places:
        usual = (path for host in audit.loads for path in layout(host).instruction_files(place)[:1])
        for link in dict.fromkeys([*usual, *(matching(place, "*.md") if place else ())]):
            is_dangling = os.path.islink(link) and not is_there(link)  # noqa: PTH114
            if is_dangling and any(link in layout(host).instruction_files(place, link) for host in audit.loads):
                message = f"It is a link to {link.readlink()}, which is not there."
                yield Result(
                    Finding("DANGLING_LINK", "error", str(link), message, "Point it at the file, or delete it.")
                )


def cut_files(audit: Audit) -> Iterator[Result]:
    for host in audit.hosts:
        limit, read = layout(host).instruction_limit(audit.folders[-1]) if audit.folders else None, 0
        for document in (load.document for load in audit.loads[host] if load.place and limit is not None):
            kept, read = max(0, (limit or 0) - read), read + len(document.data)
            if document.data[kept:].strip():
                line = as_text(document.data[:kept]).count("\n") + 1
                message = (
                    f"{HOSTS[host]} reads {limit:,} bytes of a project's instructions, "
                    f"and loses the last {len(document.data) - kept:,} of this file, from line {line:,} on."
                )
                fix = "Move what only some tasks need into skills."
                yield result("INSTRUCTIONS_CUT", "warning", document, line, message, fix, hosts=(host,))


def cut_memory(audit: Audit) -> Iterator[Result]:
    for host in audit.hosts:
        for load in (load for load in audit.loads[host] if load.document.kind == "memory"):
            whole = load.document.text.rstrip()
            read, every = load.text.count("\n") + 1, whole.count("\n") + 1
            if lost := len(whole) - len(as_text(load.text.encode()).rstrip()):
                amount = f"{every - read:,} of {every:,} lines" if every > read else counted(lost, "character")
                message = (
                    f"{HOSTS[host]} loads only its start. The last {amount}, most often the newest, are not loaded."
                )
                fix = "Keep it to 200 lines and 25,000 characters: move details into files beside it, and link to them."
                yield result("MEMORY_CUT", "warning", load.document, min(every, read + 1), message, fix, hosts=(host,))


def hidden_files(audit: Audit) -> Iterator[Result]:
    for host, place in ((host, place) for host in audit.hosts for place in audit.places):
        for path, rival in audit.loading(host, place).hidden.items():
            document, hiding = audit.document(path, "unread", place), audit.document(rival, "above", None)
            if document and hiding and (missing := missing_for(audit, host, document)):
                lines = counted(len({one.line for one in missing}), "line")
                message = f"{HOSTS[host]} does not load it, because there is {rival}, and so misses {lines}."
                # An agent that is told to read the file usually does.
                is_pointed_to = path.name in hiding.text
                message += f" {rival.name} only mentions it." if is_pointed_to else ""
                repair = _importing(document, hiding, host) if hiding.folder else None
                fix = f"Import it from {rival.name}." if repair else f"Move its rules into {rival}, or remove that."
                yield result(
                    "HIDDEN_FILE",
                    "note" if is_pointed_to else "warning",
                    document,
                    missing[0].line,
                    message,
                    fix,
                    repair=repair,
                    hosts=(host,),
                    related=(str(hiding.path),),
                )


def excluded_files(audit: Audit) -> Iterator[Result]:
    for host, place in ((host, place) for host in audit.hosts for place in audit.places):
        for path, setting in audit.loading(host, place).excluded.items():
            if document := audit.document(path, "unread", place):
                message = f"{HOSTS[host]} does not load it, because of {setting}."
                fix = "If it should be read, take it out of that list."
                yield result("EXCLUDED_FILE", "note", document, 1, message, fix, hosts=(host,))


def _importing(document: Document, into: Document, host: str) -> Repair | None:
    line = f"@{Path(os.path.relpath(document.path, into.path.parent)).as_posix()}"
    last = into.text.rstrip("\n").count("\n") + 1
    title = f"Import {document.path.name} in {into.path.name}, so that {HOSTS[host]} loads it."
    repair = line_repair(title, into, {last: f"{into.line(last)}\n\n{line}".lstrip("\n")})
    return repair if any(layout(host).imports_in(line)) else None
