"""Rules that one host in use gets and another does not."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from self_evolve.doctor.audit.audit import Audit, Document
from self_evolve.doctor.audit.results import Repair, Result, quoted, result
from self_evolve.doctor.audit.rules import rules_of, scope_of
from self_evolve.doctor.findings import Severity
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import layout
from self_evolve.library.instructions import heading_for, with_rules
from self_evolve.library.library import Library
from self_evolve.library.loaded import resolved
from self_evolve.library.rules import meaning_of, wording
from self_evolve.recommend.change import Change
from self_evolve.skills.statements import Statement
from self_evolve.text.gist import agreement, gist
from self_evolve.text.index import TermIndex
from self_evolve.text.sentences import counted, listed

_ABOUT_ONE_HOST = re.compile(rf"\b(?:{'|'.join(HOSTS)}|gemini|this file|agents\.md)\b|(?<!\S)@\S+\.md", re.IGNORECASE)
_MOST_COPIED, _MOST_PER_TERM = 3, 40
_FEWEST_WORDS = 2


def drifted_rules(audit: Audit) -> Iterator[Result]:
    """There is one finding for each file and set of hosts, since the cause is most often the file as a whole."""
    documents = [one for one in audit.top_documents if one.kind in ("shared", "user") and one.is_prose]
    told: set[tuple[str, str]] = set()
    for document in sorted(documents, key=lambda one: -len(audit.readers(one))):
        readers, lacking = audit.readers(document), defaultdict(list)
        for host in audit.hosts if readers else ():
            if (
                host not in readers
                and (host, document.kind) not in told
                and not _is_reported_or_meant(audit, host, document)
            ):
                lacking[tuple(missing_for(audit, host, document))].append(host)
        for missing, hosts in lacking.items():
            if missing:
                yield _drift(audit, document, missing, hosts, readers)
                # A host with no file needs one link, to the file that most hosts read.
                told |= {(host, document.kind) for host in hosts if not _own_file(audit, host, document)}


def missing_for(audit: Audit, host: str, document: Document) -> list[Statement]:
    """Returns the statements of the file that the host gets in no wording. The rules come first."""
    loaded = [load.document for load in audit.loads[host] if load.document.kind != "memory" and load.document.is_prose]
    theirs = [meaning_of(statement) for one in loaded for statement in one.statements]
    worded = set(map(wording, theirs))
    rules = rules_of(document)
    items = [one for one in document.statements if one.is_whole_bullet or not rules]
    own = (one for one in dict.fromkeys([*rules, *items]) if len(wording(one.text)) >= _FEWEST_WORDS)
    left = [one for one in own if wording(meaning_of(one)) not in worded and not _ABOUT_ONE_HOST.search(one.text)]
    index: TermIndex[str] = TermIndex(_MOST_PER_TERM)
    for text in theirs if left else ():
        index.add(gist(text).terms, text)
    meanings = ((one, gist(meaning_of(one))) for one in left)
    return [one for one, ours in meanings if not any(agreement(ours, gist(text)) for text in index.near(ours.terms))]


def _is_reported_or_meant(audit: Audit, host: str, document: Document) -> bool:
    """Whether another check tells why the host does not load the file, or the host's own files send the agent to it."""
    loading = audit.loading(host, document.folder)
    if document.path in map(resolved, [*loading.hidden, *loading.excluded]):
        return True
    return any(document.path.name in load.text for load in audit.loads[host] if load.place == document.folder)


def _drift(
    audit: Audit, document: Document, missing: tuple[Statement, ...], hosts: list[str], readers: list[str]
) -> Result:
    names, others = listed([HOSTS[host] for host in hosts]), len({one.line for one in missing}) - 1
    more = f", nor {counted(others, 'other line')} of this file" if others else ""
    message = f"{names} {'do' if hosts[1:] else 'does'} not get {quoted(missing[0].text)}{more}."
    message += f" {listed([HOSTS[host] for host in readers])} {'do' if readers[1:] else 'does'}."
    theirs = _own_file(audit, hosts[0], document)
    if theirs is None:
        usual = layout(hosts[0]).instruction_files(document.folder)[0]
        fix, repair = f"Make {usual} a link to this file.", _linking(document, usual, names)
    elif any(theirs.path in map(resolved, audit.loading(host, theirs.folder).hidden) for host in readers):
        fix, repair = f"Move it to {theirs.path}, and import that file here.", None
    elif len(missing) <= _MOST_COPIED:
        fix, repair = f"Add it to {theirs.path}.", _copying(missing, theirs)
    else:
        fix, repair = f"Keep the rules in one file, and make the other import it or link to it: {theirs.path}.", None
    severity = _severity(audit, document, hosts, theirs)
    related = (str(theirs.path),) if theirs else ()
    return result(
        "DRIFT", severity, document, missing[0].line, message, fix, repair=repair, hosts=(*hosts,), related=related
    )


def _own_file(audit: Audit, host: str, like: Document) -> Document | None:
    return next((load.document for load in audit.loads[host] if load.document.kind == like.kind), None)


def _severity(audit: Audit, document: Document, hosts: list[str], theirs: Document | None) -> Severity:
    """Returns a warning if the host works in this project, unless the file only adds to the one that it reads."""
    known = audit.views.chosen or audit.used_here
    is_used = any(host in known for host in hosts) if known else theirs is not None
    is_supplement = theirs is not None and set(audit.readers(document)) <= set(audit.readers(theirs))
    return "warning" if is_used and document.folder and not is_supplement else "note"


def _linking(document: Document, link: Path, names: str) -> Repair | None:
    change = Change(str(document.path), document.data, document.data, (str(resolved(link)),))
    title = f"Link {link.name} to {document.path.name}, for {names}."
    is_beside = resolved(link.parent) == document.path.parent and not os.path.lexists(link)
    return Repair(title, lambda _: change, document.folder) if is_beside and document.folder else None


def _copying(missing: tuple[Statement, ...], into: Document) -> Repair | None:
    """Returns the repair that copies each rule under its own heading, which may give it its scope or make it a ban."""
    if not all(scope_of(one) == set(one.headings) and len(one.headings) < 2 for one in missing):
        return None
    title = f"Add to {into.path.name}: {' '.join(quoted(meaning_of(one)) for one in missing)}"
    return Repair(title, partial(_with_rules, missing, into), into.folder, lines=tuple(map(meaning_of, missing)))


def _with_rules(rules: tuple[Statement, ...], into: Document, _: Library) -> Change:
    content = into.data
    for rule in rules:
        heading = rule.headings[0] if rule.headings else heading_for(into.text, rule.text)
        content = with_rules(content, [rule.text if rule.headings else meaning_of(rule)], heading)
    return Change(str(into.path), into.data, content)
