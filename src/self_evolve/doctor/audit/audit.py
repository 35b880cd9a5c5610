"""The instruction files that a session in one folder is given, host by host."""

import re
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Literal

from msgspec import Struct

from self_evolve.doctor.audit.repository import Repository
from self_evolve.hosts.common.view.imports import imported_by, lies_in
from self_evolve.hosts.registry import hosts_with, layout
from self_evolve.library.host_views import HostViews
from self_evolve.library.loaded import LoadedFiles, as_read_by, as_text, resolved
from self_evolve.skills.reading import existing, is_prose
from self_evolve.skills.roots import Loading, folders_in_reach, is_sample_data
from self_evolve.skills.statements import Line, Statement, lines_of, statements_of
from self_evolve.text.terms import UNSPACED

Kind = Literal["shared", "personal", "user", "above", "memory", "on-demand", "unread", "attachment"]
"""An attachment is an imported file that is no document, such as `package.json`. Only its size matters."""

_MOST_ON_DEMAND = 200
_LINES_SAMPLED = 200
_ENGLISH = "the and to of is are for with use see run not this never always when it"
_OTHER_LANGUAGES = (
    "der das und nicht ist eine immer niemals siehe le les et est une des pas el los las y que para de em"
)


class Document(Struct, frozen=True, eq=False, dict=True):
    path: Path
    """The real file."""
    kind: Kind
    data: bytes
    text: str
    folder: Path | None
    """The folder that it is about, or None if it is about all projects."""

    @property
    def lines(self) -> list[Line]:
        return lines_of(self.text)

    @property
    def statements(self) -> list[Statement]:
        return statements_of(self.text)

    @property
    def is_prose(self) -> bool:
        return self.kind != "attachment" and "\0" not in self.text

    @cached_property
    def is_english(self) -> bool:
        """Whether the cues that tell a rule or an example apply to it."""
        prose = " ".join(line.text for line in self.lines[:_LINES_SAMPLED] if line.language is None)
        words = re.findall(rf"[{UNSPACED}]|[^\W\d_]+", re.sub(r"`[^`]*`|\S*[/.]\w\S*", " ", prose).lower())
        english, foreign = (sum(word in some.split() for word in words) for some in (_ENGLISH, _OTHER_LANGUAGES))
        return english >= foreign + sum(not word.isascii() for word in words) / 4

    def line(self, number: int) -> str:
        """Returns the line as it is written."""
        return self._written[number - 1]

    @cached_property
    def _written(self) -> list[str]:
        return self.text.split("\n")


class Load(Struct, frozen=True):
    """A file that a host puts in every session."""

    document: Document
    place: Path | None
    text: str
    """The part that the model gets. Lines keep their numbers."""
    times: int = 1

    @property
    def size(self) -> int:
        return len(self.text.encode()) * self.times


class Audit:
    """`folders` go from the session's folder up to the project's top. `alone` leaves out all that is outside them."""

    def __init__(self, views: HostViews, folders: Sequence[Path], *, alone: bool = False) -> None:
        self.views, self.folders = views, folders
        self.places: list[Path | None] = [*([] if alone else [None]), *reversed(folders)]
        self.repository = Repository((folders_in_reach(folders[-1]) or folders)[-1]) if folders else None
        self.is_alone = alone
        self._files = LoadedFiles(None)
        self._documents: dict[Path, Document] = {}
        self.used_here: Collection[str] = ()
        """The hosts that the stored history shows to have been used in this project."""

    @cached_property
    def loads(self) -> dict[str, list[Load]]:
        """What each host loads, judged or not, in the order of loading."""
        return {host: list(self._loads_of(host)) for host in hosts_with("layout")}

    @cached_property
    def hosts(self) -> list[str]:
        """The judged hosts. Where none is installed, as in CI, they are those that read the files present."""
        if known := self.views.chosen or [*self.views.installed, *self.used_here]:
            return [host for host in self.loads if host in known]
        return [host for host, loads in self.loads.items() if loads]

    @cached_property
    def top_documents(self) -> list[Document]:
        """The files for every session. A teammate may use any host, so those of all count, unless hosts were chosen."""
        found = [load.document for host in self._counted for load in self.loads[host]]
        for place, loading in ((place, self.loading(host, place)) for place in self.places for host in self._counted):
            found += filter(None, (self.document(path, "unread", place) for path in loading.hidden))
        return [one for one in dict.fromkeys(found) if one.kind != "attachment"]

    @cached_property
    def documents(self) -> list[Document]:
        """Those, and the files for parts of the project, which it takes a listing to find."""
        return list(dict.fromkeys([*self.top_documents, *self._on_demand()]))

    @property
    def _counted(self) -> list[str]:
        return [host for host in self.views.chosen or self.loads if host in self.loads]

    def loading(self, host: str, place: Path | None) -> Loading:
        return self._files.loading(host, place)

    def readers(self, document: Document) -> list[str]:
        return [host for host in self.hosts if any(load.document is document for load in self.loads[host])]

    def document(self, path: Path, kind: Kind, folder: Path | None) -> Document | None:
        """Returns the file, which is read once, or None if it cannot be read."""
        real = resolved(path)
        if real not in self._documents and (data := self._files.bytes_of(real)) is not None:
            self._documents[real] = Document(real, kind, data, as_text(data), folder)
        return self._documents.get(real)

    def _loads_of(self, host: str) -> Iterator[Load]:
        seen, room = set(), layout(host).instruction_limit(self.folders[-1]) if self.folders else None
        for place in self.places:
            loading = self.loading(host, place)
            for path, kind in self._paths_of(host, place):
                document = self.document(path, kind, None if kind == "above" else place)
                # A host takes a file once, however many links lead to it, and so it does with equal files.
                if document and document.text not in seen:
                    seen.add(document.text)
                    data = document.data[:room] if place else document.data
                    room = room - len(data) if place and room else room
                    times = 1 + sum(resolved(again) == document.path for again in loading.repeated)
                    yield Load(document, place, as_read_by(host, data), times)
        for path, text in layout(host).memory(self.folders[-1]).items() if self.folders and not self.is_alone else ():
            if document := self.document(path, "memory", self.folders[-1]):
                yield Load(document, None, text)

    def _paths_of(self, host: str, place: Path | None) -> Iterator[tuple[Path, Kind]]:
        if place and place == self.folders[-1] and not self.is_alone:
            yield from ((path, "above") for path in self.loading(host, place).inherited)
        personal = layout(host).personal_file(place) if place else None
        for path in existing(*self._files.listed(host, place, None)):
            yield path, "user" if place is None else "personal" if path == personal else "shared"
            for other in imported_by(path, layout(host).imports_in):
                if not is_prose(other) and (place is None or lies_in(other, place)):
                    yield other, "attachment"

    def _on_demand(self) -> Iterator[Document]:
        """Yields the files for parts of the project, except those of its examples and test data."""
        repository = self.repository
        if repository is None or not (repository.is_git or any(one.folder for one in self.top_documents)):
            return
        patterns = {pattern for host in self._counted for pattern in self.loading(host, repository.root).on_demand}
        ends = tuple(pattern.rpartition("*")[2] for pattern in patterns)
        names = [name for name in repository.files if name.endswith(ends)] if ends else []
        wanted = (name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns))
        own = [name for name in wanted if not is_sample_data(name.split("/"))]
        for name in own[:_MOST_ON_DEMAND]:
            path = repository.root / name
            folder = repository.root if name.startswith(".") else path.parent
            is_in_a_skill = repository.has(f"{name.rpartition('/')[0]}/SKILL.md")
            if lies_in(path, self.folders[0]) and not is_in_a_skill:
                yield from filter(None, [self.document(path, "on-demand", folder)])
