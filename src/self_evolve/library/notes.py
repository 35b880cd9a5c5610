"""What a person should know, before deciding, about the place of a change to an instruction file."""

from collections.abc import Iterator
from pathlib import Path

from self_evolve.control.git import is_ignored
from self_evolve.hosts.names import HOSTS
from self_evolve.library.generated import generated_in
from self_evolve.library.loaded import LoadedFiles, is_user_level, resolved
from self_evolve.library.targets import Targets
from self_evolve.skills.frontmatter import body_start


def place_notes(loaded: LoadedFiles, targets: Targets, path: Path, text: str, replaced: str) -> Iterator[str]:
    """Yields the notes. `text` is the file as it is, and `replaced` any part of it that the change mends."""
    project = loaded.project
    if project and is_user_level(path):
        yield f"This rule comes from one project. {path} is your own file, and is read in all your projects."
    if project and targets.is_personal(path) and is_ignored(path, project) is False:
        yield f"Git does not ignore {path.name}, so it could be committed. Add it to .gitignore or .git/info/exclude."
    for host in targets.readers(path) if project and path.exists() else ():
        listed = (file for place in loaded.places for file in loaded.listed(host, place, None))
        if resolved(path) not in map(resolved, listed):
            yield (
                f"{HOSTS[host]} sees {path.name} only if the agent follows the mention in CLAUDE.md. "
                f"A line `@{path.name}` there would load it in every session."
            )
    if replaced and _is_generated(text, replaced):
        yield "A tool generates this part of the file, and may overwrite the change when it next runs."


def _is_generated(text: str, part: str) -> bool:
    text = text.replace("\r\n", "\n")
    above = text[body_start(text) :].partition(part.replace("\r\n", "\n"))[0]
    return generated_in(text).covers(above.count("\n"))
