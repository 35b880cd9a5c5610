"""Paths that an instruction file sends the agent to, and that are not in the repository."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from self_evolve.doctor.audit.audit import Audit, Document
from self_evolve.doctor.audit.cues import is_made_by_tools, is_placeholder
from self_evolve.doctor.audit.mentions import SOURCE_SUFFIXES, Mention, paths_in, suffix_of
from self_evolve.doctor.audit.near import advice, is_same_file, near_path
from self_evolve.doctor.audit.repository import Repository
from self_evolve.doctor.audit.results import Result, line_repair, renaming, result
from self_evolve.doctor.findings import Severity
from self_evolve.skills.reading import is_there

_ADDRESS = re.compile(r"[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|io|dev|in|ai|co|sh|app)/")
_LIBRARY = re.compile(r"(?:[A-Z]\w+|node|next|vue|nuxt|three|d3|chart|express)\.js")
_IN_A_HOME = re.compile(r"/(?:Users|home)/[^/]+/(.+)")
_OF_A_TOOL = re.compile(
    r"\.\w+rc\.\w+|\w+\.config\.\w+|tsconfig[\w.]*|requirements[\w-]*\.txt|\.?(?:rustfmt|clippy|ruff|biome|turbo"
    r"|pyproject|Cargo|tox|setup|mypy|pytest|golangci|rubocop|pre-commit-config|docker-compose)\.\w+"
)
_READ_IF_THERE = re.compile(r"(?:AGENTS|CLAUDE|GEMINI|SKILL|MEMORY)(?:\.\w+)?\.md")


def dead_paths(audit: Audit) -> Iterator[Result]:
    for document in (one for one in audit.documents if one.is_prose):
        mentions = list(paths_in(document))
        # What one line calls generated or optional is so in all, and a line may give only its name.
        excused = {one.written.rstrip("/") for one in mentions if one.need_not_exist}
        excused_names = {name for name in excused if not (audit.repository and audit.repository.named(name))}
        claims: dict[str, list[Mention]] = defaultdict(list)
        for mention in mentions:
            path = mention.written.rstrip("/")
            is_claim = mention.form == "link" or not (path in excused or path.rpartition("/")[2] in excused_names)
            if (
                is_claim
                and not is_placeholder(mention.written)
                and not is_made_by_tools(mention.written, audit.repository)
            ):
                claims[mention.written].append(mention)
        yield from _missing_at_home(document, claims)
        if audit.repository and document.folder:
            yield from _of_one_machine(document, mentions, audit.repository)
            yield from _InProject(audit.repository, document, mentions).dead(claims)


class _InProject:
    def __init__(self, repository: Repository, document: Document, mentions: list[Mention]) -> None:
        self._repository, self._document = repository, document
        folders = (document.folder or repository.root, document.path.parent, repository.root)
        root = os.path.realpath(repository.root)
        self._starts = list(
            dict.fromkeys(Path(os.path.relpath(os.path.realpath(one), root)).as_posix() for one in folders)
        )
        self._named = {one.written.rstrip("/").rpartition("/")[2] for one in mentions}

    def dead(self, claims: dict[str, list[Mention]]) -> Iterator[Result]:
        relative = (written for written in claims if not written.startswith(("/", "~")) and not _ADDRESS.match(written))
        missing = [written for written in relative if not self._is_there(written)]
        ignored = self._repository.ignored({one for path in missing for one in self._as_files_and_folders(path)})
        for written in (path for path in missing if ignored.isdisjoint(self._as_files_and_folders(path))):
            path = posixpath.normpath(written)
            near = self._near(path)
            if any(self._is_meant_as_a_path(path, mention, near) for mention in claims[written]):
                yield from _dead(self._document, claims[written], near and near + "/" * written.endswith("/"))

    def _from_the_root(self, written: str) -> list[str]:
        return [posixpath.normpath(f"{start}/{written}") for start in self._starts]

    def _as_files_and_folders(self, written: str) -> list[str]:
        inside = [path for path in self._from_the_root(written) if not path.startswith("..")]
        return [*inside, *(f"{path}/" for path in inside)]

    def _is_there(self, written: str) -> bool:
        """Whether it exists from here, from the root, or below any folder, which the text may have named earlier."""
        repository, path = self._repository, posixpath.normpath(written)
        places = self._from_the_root(written)
        if any(map(repository.has, places)) or all(place.startswith("..") for place in places):
            return True
        end = re.sub(r"^(?:\.\./)+", "", path)
        if repository.ending_in(end) or any(map(repository.is_in_a_submodule, places)):
            return True
        # An import leaves out the extension, and one in TypeScript writes `.js` for it.
        others = [] if suffix_of(end) else [f"{end}.{suffix}" for suffix in SOURCE_SUFFIXES]
        others += [f"{end[:-2]}ts"] if written.startswith(".") and end.endswith(".js") and "/" in written else []
        return any(map(repository.ending_in, others))

    def _near(self, path: str) -> str:
        for place in (one for one in dict.fromkeys([*self._from_the_root(path), path]) if not one.startswith("..")):
            if near := near_path(place, self._repository, self._named):
                start = place.removesuffix(path) if place.endswith(path) else ""
                return near.removeprefix(start)
        return ""

    def _is_meant_as_a_path(self, path: str, mention: Mention, near: str) -> bool:
        """Whether it is one of this repository's, and not a branch, a route, a package or a user's file."""
        repository, suffix = self._repository, suffix_of(path)
        folder = path.rpartition("/")[0]
        if mention.form == "link":
            return bool(suffix or near or mention.written.endswith("/"))
        if not folder and mention.written.endswith("/"):
            return mention.is_entry and any(map(self._is_there, self._entries_near(mention)))
        if not folder:
            is_code = suffix in SOURCE_SUFFIXES and repository.uses(suffix)
            is_other_spelling = near.rpartition(".")[0].lower() == path.rpartition(".")[0].lower()
            is_document = suffix == "md" and not _READ_IF_THERE.fullmatch(path)
            is_own = is_other_spelling or (
                mention.is_pointed_at and bool(is_code or is_document or _OF_A_TOOL.fullmatch(path))
            )
            return is_own and not _LIBRARY.fullmatch(path)
        starts_here = any(map(repository.has, self._from_the_root(path.partition("/")[0])))
        has_its_folder = self._is_there(folder) and (starts_here or "/" in folder)
        if suffix or mention.written.endswith("/"):
            is_of_a_tool = path.startswith(".") and not starts_here
            return self._is_there(folder) or (
                (starts_here or mention.is_pointed_at or not self._document.is_english) and not is_of_a_tool
            )
        is_a_name_in_code = "." in path.rpartition("/")[2]
        return has_its_folder and not is_a_name_in_code and (mention.is_pointed_at or bool(near) or "/" in folder)

    def _entries_near(self, mention: Mention) -> list[str]:
        lines = (line.text for line in self._document.lines if 0 < abs(line.number - mention.line) <= 1)
        return [name for line in lines for name in re.findall(r"`([\w.-]+/)`", line)[:1]]


def _of_one_machine(document: Document, mentions: list[Mention], repository: Repository) -> Iterator[Result]:
    """Finds files of the project that are given by their path in somebody else's home folder."""
    for mention in mentions:
        if (at_home := _IN_A_HOME.fullmatch(mention.written)) and not is_there(Path(mention.written)):
            parts = at_home[1].split("/")
            ends = ("/".join(parts[start:]) for start in range(1, len(parts) - 1))
            if near := next((name for end in ends for name in repository.ending_in(end)), ""):
                yield from _dead(document, [mention], near, "is a path on one person's machine")


def _missing_at_home(document: Document, claims: dict[str, list[Mention]]) -> Iterator[Result]:
    """Checks paths in the home folder, for a file that only this person is given."""
    for written, mentions in claims.items() if document.kind in ("user", "personal") else ():
        if written.startswith("~/") and suffix_of(written) and not is_there(Path.home() / written[2:]):
            yield from _dead(document, mentions, "")


def _dead(document: Document, mentions: list[Mention], near: str, how: str = "does not exist") -> Iterator[Result]:
    written, numbers = mentions[0].written, [mention.line for mention in mentions]
    bullets = {one.line for one in document.statements if one.is_whole_bullet}
    entries = [one.line for one in mentions if one.is_entry and one.line in bullets]
    for mention in mentions:
        repair, fix = None, "Correct the path, or remove it."
        if near:
            fix = advice(near, is_sure=is_same_file(written, near))
            repair = renaming(document, numbers, written, near) if is_same_file(written, near) else None
        elif mention.line in entries:
            title = f"Take `{written}` off the list in {document.path.name}."
            fix, repair = "Correct the path, or remove the line.", line_repair(title, document, dict.fromkeys(entries))
        # In another language, nothing tells an example or a ban from a claim.
        is_sure = document.is_english or near or mention.is_entry or mention.form in ("link", "command")
        severity: Severity = "warning" if is_sure else "note"
        yield result("DEAD_PATH", severity, document, mention.line, f"`{written}` {how}.", fix, repair=repair)
