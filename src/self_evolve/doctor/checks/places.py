"""Findings about where skills lie: under one name, out of a host's reach, or behind a link that leads nowhere."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from self_evolve.doctor.checks.text import sentences_by_host
from self_evolve.doctor.findings import Finding, Severity, some_of
from self_evolve.doctor.repairs import repaired_text
from self_evolve.hosts.common.view.protocol import Loss
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import viewer
from self_evolve.library.host_views import HostViews
from self_evolve.skills.reading import why_unreadable
from self_evolve.skills.scan import SKILL_FILE, SkillFile
from self_evolve.text.sentences import counted, listed


def same_names(views: HostViews) -> Iterator[Finding]:
    """Finds skills that share a name. There is one finding for each pair, even if the hosts disagree on which loses."""
    pairs: dict[frozenset[Path], dict[str, tuple[SkillFile, Loss]]] = defaultdict(dict)
    for file in views.files:
        for host, entry in views.judged(file).items():
            for loss in entry.losses:
                if loss.rival and not _is_needed_copy(entry.file, loss.rival, host):
                    pairs[frozenset((file.real, loss.rival.real))].setdefault(host, (entry.file, loss))
    for by_host in pairs.values():
        file, loss = min(by_host.values(), key=lambda pair: pair[1].code != "SHADOWED")
        assert loss.rival
        message = _about_namesakes(file, loss.rival, by_host)
        severity: Severity = "error" if file.data != loss.rival.data else "warning"
        if not views.search.are_installed_together([file, loss.rival]):
            severity, message = "note", f"If both are installed: {message}"
        hosts, related = tuple(by_host), (str(loss.rival.real),)
        yield Finding(loss.code, severity, str(file.real), message, loss.remedy, hosts, related)


def out_of_reach(views: HostViews) -> Iterator[Finding]:
    for file in views.files:
        losses = {host: loss for host, e in views.judged(file).items() for loss in e.losses if loss.code == "NOT_READ"}
        if losses and not views.is_put_aside(file):
            message = sentences_by_host({host: loss.reason for host, loss in losses.items()})
            severity: Severity = "note" if views.listing(file) else "warning"
            step = next(iter(losses.values())).remedy
            yield Finding("NOT_READ", severity, str(file.real), message, step, tuple(losses))


def unread_folders(views: HostViews) -> Iterator[Finding]:
    """Finds folders that a host does not read. There is one finding for each, since that is often a choice."""
    missed: dict[tuple[Path, bool], dict[Path, tuple[str, ...]]] = defaultdict(dict)
    for file in views.files if views.present else ():
        if hosts := hosts_missing(views, file):
            missed[file.root, not views.judged(file)][file.real] = hosts
    for (root, by_none), files in missed.items():
        hosts = tuple(host for host in views.all if any(host in missing for missing in files.values()))
        names = some_of([path.parent.name for path in files])
        message = (
            f"{listed([HOSTS[host] for host in hosts])} {'do' if hosts[1:] else 'does'} not read this folder, "
            f"and so {'miss' if hosts[1:] else 'misses'} {counted(len(files), 'skill')}: {names}."
        )
        chosen = "" if by_none else "If you want them there, "
        step = f"{chosen}`--host {','.join(hosts)} --fix` offers a link for each."
        severity: Severity = "warning" if by_none else "note"
        yield Finding("NOT_READ", severity, str(root), message, step, hosts, tuple(map(str, files)), by_none)


def hosts_missing(views: HostViews, file: SkillFile) -> tuple[str, ...]:
    """Returns the judged hosts that miss the file, would list it once repaired, and have no skill of its name."""
    if views.is_switched_off(file) or views.is_put_aside(file):
        return ()
    entries = {host: viewer(host).read(file) for host in views.hosts if host not in views.entries[file.real]}
    if not all(entry.listed for entry in entries.values()):
        repaired = file.with_data(repaired_text(views, file)[0])
        entries = {host: viewer(host).read(repaired) for host in entries}
    return tuple(host for host, entry in entries.items() if entry.listed and entry.name not in views.names[host])


def unopenable_files(views: HostViews) -> Iterator[Finding]:
    """Finds what was meant as a skill and no host can open: a link to nothing, or a misspelt SKILL.md."""
    roots = [root.path for host in views.all for root in views.search.roots(host)] + [*views.search.only]
    for root in {os.path.realpath(root) if os.path.isdir(root) else root: root for root in roots}.values():  # noqa: PTH112
        for path in [root, *_inside(root)]:
            files = [] if path is root else _inside(path)
            for link in (
                one
                for one in (path, *files)
                if _dangles(one) and (one.name == SKILL_FILE or (one is path and one.suffix != ".md"))
            ):
                message = f"It is a link to {link.readlink()}, which is not there."
                yield Finding("DANGLING_LINK", "error", str(link), message, "Point it at the skill, or delete it.")
            names = [file.name for file in files if file.name.upper() == SKILL_FILE.upper()]
            if names and SKILL_FILE not in names:
                message = f"The hosts look for {SKILL_FILE}, in that spelling."
                yield Finding("REJECTED", "error", str(path / names[0]), message, f"Rename it to {SKILL_FILE}.")


def unreadable_folders(views: HostViews) -> Iterator[Finding]:
    """Finds the folders whose skills neither a host nor these checks can see. Only the outermost is named."""
    roots = [root.path for host in views.all for root in views.search.roots(host)] + [*views.search.only]
    found = {}
    for folder in dict.fromkeys(path for root in roots for path in (root, *_inside(root))):
        if problem := why_unreadable(folder):
            while outer := folder.parent != folder and not os.path.lexists(folder) and why_unreadable(folder.parent):
                folder, problem = folder.parent, outer
            found[folder] = problem
    for folder, problem in found.items():
        yield Finding("UNREADABLE", "warning", str(folder), f"{problem.message} It was skipped.", problem.suggestion)


def _is_needed_copy(file: SkillFile, rival: SkillFile, host: str) -> bool:
    """Returns whether the two are an installer's equal copies for different hosts, which this host does not mind."""
    is_copy = file.data == rival.data and file.reach == rival.reach and file.root != rival.root
    return is_copy and not viewer(host).LISTS_NAMESAKES


def _about_namesakes(file: SkillFile, rival: SkillFile, by_host: dict[str, tuple[SkillFile, Loss]]) -> str:
    reasons = {
        host: "loads only this one" if loss.code == "SHADOWED" and loser.real != file.real else loss.reason
        for host, (loser, loss) in by_host.items()
    }
    same = " and text" if file.data == rival.data else ""
    return f"{rival.path} has the same name{same}. {sentences_by_host(reasons)}"


def _inside(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(folder.iterdir())
    return []


def _dangles(path: Path) -> bool:
    return os.path.islink(path) and not os.path.exists(path)  # noqa: PTH110, PTH114
