"""Works out why a rule that is written down did not stop the friction."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from self_evolve.doctor.hidden import Hidden, shows_names_only, why_hidden
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with
from self_evolve.learn.lessons import Lesson
from self_evolve.learn.records import Observation
from self_evolve.library.catalog import Skill
from self_evolve.library.library import Library
from self_evolve.outcome.sessions import has_loaded
from self_evolve.recommend.records import Cause
from self_evolve.text.topics import EVERY_TASK, holds_for_every_task


class Diagnosis(Struct, frozen=True):
    cause: Cause
    sentence: str
    path: Path
    """The file that has the rule."""
    skill: Skill | None = None
    host: str = ""
    """The host on which it most often did not load."""
    hidden: Hidden | None = None
    names_only: bool = False


def diagnose(lesson: Lesson, incidents: Sequence[Observation], path: Path, library: Library) -> Diagnosis:
    """Returns the cause of most of the incidents."""
    skill, unloaded = _skill_at(path, library), incidents_without_file_loaded(path, incidents, library)
    holder = f"The {skill.name} skill" if skill else path.name
    if 2 * len(unloaded) < len(incidents):
        times = _share_in_words(len(incidents) - len(unloaded), len(incidents))
        sentence = (
            f"The rule was loaded and ignored. {holder} has it, and was loaded {times}, so a copy would not help."
        )
        return Diagnosis("ignored", sentence, path, skill)
    host = Counter(one.host for one in unloaded).most_common(1)[0][0]
    if skill is None:
        sentence = f"The host hid the rule. {holder} has it, but {HOSTS[host]} does not read that file."
        return Diagnosis("hidden", sentence, path, host=host)
    if hidden := why_hidden(path, host, library):
        return Diagnosis("hidden", f"The host hid the {skill.name} skill. {hidden.message}", path, skill, host, hidden)
    has_it = "is for these requests" if lesson.kind == "missed-skill" else "has the rule"
    sentence = (
        f"{holder} {has_it}, and did not load {_share_in_words(len(unloaded), len(incidents), every='any of the')}."
    )
    if lesson.kind == "correction" and holds_for_every_task(lesson.title):
        return Diagnosis("every-task", f"{sentence} {EVERY_TASK}", path, skill, host)
    if shows_names_only(host, library):
        sentence += f" {HOSTS[host]} shows the model its name alone."
        return Diagnosis("not-loaded", sentence, path, skill, host, names_only=True)
    return Diagnosis("not-loaded", sentence, path, skill, host)


def incidents_without_file_loaded(path: Path, incidents: Sequence[Observation], library: Library) -> list[Observation]:
    """Returns the incidents in which the agent had not loaded that file."""
    if skill := _skill_at(path, library):
        return [one for one in incidents if not has_loaded(one.skills, (skill.name, path.parent.name))]
    readers = {host for host in hosts_with("layout") if library.is_read_by(path, host)}
    return [one for one in incidents if one.host not in readers]


def _skill_at(path: Path, library: Library) -> Skill | None:
    return next((skill for skill in library.skills if skill.path == path), None)


def _share_in_words(some: int, of: int, every: str = "all") -> str:
    if some < of:
        return f"in {some} of the {of} incidents"
    return f"in {every} {of} incidents" if of > 1 else "in the one incident"
