"""The scripts and targets that a repository defines, for each program that runs them."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from self_evolve.doctor.audit.repository import Repository
from self_evolve.hosts.common.view.settings_files import table, texts
from self_evolve.skills.reading import text_or_nothing
from self_evolve.text.formats import lenient_json, lenient_toml

Names = set[str] | None
"""None where they cannot be known: a file is empty or broken, or it makes names up or takes them from elsewhere."""

_MOST_FILES = 1000
_MAKE_RULE = re.compile(r"^([^\s:=#][^:=#\n]*)::?(?!=)", re.MULTILINE)
_MAKE_INCLUDE = re.compile(r"^-?s?include\s+(.+)", re.MULTILINE)
_WRITES_MAKEFILES = ("CMakeLists.txt", "configure", "configure.ac", "Makefile.in", "Makefile.am", "Makefile.PL")
_JUST_RECIPE = re.compile(
    r"^(?:alias +([\w-]+) *:=|mod\?? +([\w-]+)|@?([\w-]+)[^\n:]*(?::[^\n:]*)*?:(?!=))", re.MULTILINE
)
_MISE_FILE = re.compile(r"(?:^|/)(?:\.?mise(?:\.\w+)*|\.?mise/config(?:\.\w+)*|mise/conf\.d/[^/]+)\.toml$")
_MISE_TASK = re.compile(r"(?:^|/)\.?mise[-/]tasks/(.+)")


class Tasks:
    """A name counts wherever in the repository it is defined, since the text may be about any package."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        readers = {
            "package": self._scripts,
            "make": self._make_targets,
            "just": self._recipes,
            "mise": self._mise_tasks,
        }
        self.of: Callable[[str], Names] = cache(lambda kind: readers[kind]())

    def programs(self) -> set[str]:
        """Returns the names that a package runner may also take for an installed program."""
        groups = (table(one, key) for one in self._packages() for key in ("dependencies", "devDependencies", "bin"))
        parts = {part for group in groups for name in group for part in re.split("[@/]", name)}
        return parts | {*self._repository.inside("node_modules/.bin"), "tsc"}

    def _texts(self, *names: str) -> Iterator[str]:
        found = [path for name in names for path in self._repository.named(name)]
        return (text_or_nothing(self._repository.root / path) for path in found[:_MOST_FILES])

    def _packages(self) -> list[object]:
        return [lenient_json(text) for text in self._texts("package.json")]

    def _scripts(self) -> Names:
        packages = self._packages()
        if not packages or len(packages) == _MOST_FILES or not all(isinstance(one, dict) for one in packages):
            return None
        return {name for package in packages for name in table(package, "scripts")}

    def _make_targets(self) -> Names:
        parts = self._repository.with_suffix(".mk", ".make", "Makefile.common")
        files = list(self._texts("Makefile", "makefile", "GNUmakefile", *parts))
        included = {
            name.rpartition("/")[2] for text in files for names in _MAKE_INCLUDE.findall(text) for name in names.split()
        }
        names = {name for text in files for rule in _MAKE_RULE.findall(text) for name in rule.split()}
        is_open = (
            included - {*parts, "Makefile", ".env"}
            or names & {"%", ".DEFAULT"}
            or any("$(eval" in one for one in files)
        )
        if is_open or not all(map(str.strip, files)) or any(map(self._repository.named, _WRITES_MAKEFILES)):
            return None
        return names

    def _recipes(self) -> Names:
        parts = self._repository.with_suffix(".just")
        files = list(self._texts("justfile", "Justfile", ".justfile", *parts))
        if not files or not all(map(str.strip, files)):
            return None
        return {"".join(found) for text in files for found in _JUST_RECIPE.findall(text)}

    def _mise_tasks(self) -> Names:
        files = [name for name in self._repository.files if "mise" in name]
        settings = [
            lenient_toml(text_or_nothing(self._repository.root / one)) for one in filter(_MISE_FILE.search, files)
        ]
        scripts = [(name, found[1]) for name in files if (found := _MISE_TASK.search(name))]
        if not (settings or scripts) or not all(settings) or any(table(one, "task_config") for one in settings):
            return None
        defined = [(name, task) for one in settings for name, task in table(one, "tasks").items()]
        names = {alias for name, task in defined for alias in (name, *texts(table(task).get("alias")))}
        for path, name in scripts:
            task = name.removesuffix("/_default").replace("/", ":")
            aliases = re.findall(r"MISE\]? alias\w*\s*=(.*)", text_or_nothing(self._repository.root / path))
            names |= {task, task.rpartition(".")[0] or task, *re.findall(r"[\w:-]+", " ".join(aliases))}
        return names
