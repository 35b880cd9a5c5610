"""The activity trail by topic, and the diagnostics, as the control center shows them."""

import re
from typing import Literal

from msgspec import Struct

from self_evolve.hosts.names import HOSTS
from self_evolve.recommend import store as recommendations
from self_evolve.store import activity
from self_evolve.text.paths import short_path
from self_evolve.text.sentences import counted
from self_evolve.workflows.state import open_state

Topic = Literal["Decisions", "Learning", "Model", "Settings", "Faults"]

MOST_ENTRIES = 1000
_MOST_PROBLEMS = 50
_NAMED = re.compile(r"Recommendation (\w+)")
_ACTIONS: dict[Topic, tuple[str, ...]] = {
    "Decisions": ("applied", "undone", "rejected", "dismissed", "snoozed", "dropped"),
    "Model": ("model-call", "searching", "created", "validated"),
    "Settings": (
        *("on", "off", "consent", "project", "emergency-stop", "setting", "set-up"),
        *("exported", "purged", "reinitialized"),
    ),
    "Faults": ("fault", "breaker"),
}
_TOPICS = {action: topic for topic, actions in _ACTIONS.items() for action in actions}


class ActivityEntry(Struct, frozen=True):
    at: float
    topic: Topic
    message: str
    automatic: bool
    recommendation: str
    """The id of the recommendation that it is about, or "".

    The message gives its title, which the trail does not hold.
    """


class Diagnostic(Struct, frozen=True):
    subject: str
    message: str
    is_wrong: bool = False


def activity_entries() -> list[ActivityEntry]:
    """Returns the latest entries of the trail, the newest first."""
    with open_state(create=False) as db:
        titles = {one.id: one.draft.title.removesuffix(".") for one in recommendations.in_states(db)}
        entries = activity.latest(db, MOST_ENTRIES)
    found = []
    for entry in entries:
        named = _NAMED.search(entry.message)
        # A search notes the candidates that it discards as "rejected" too.
        topic = "Model" if entry.action == "rejected" and not named else _TOPICS.get(entry.action, "Learning")
        about = named[1] if named and named[1] in titles else ""
        message = entry.message.replace(f"Recommendation {about}", f"“{titles[about]}”") if about else entry.message
        found.append(ActivityEntry(entry.at, topic, message, entry.automatic, about))
    return found


def diagnostics() -> list[Diagnostic]:
    from self_evolve.workflows.health import health

    now = health()
    trouble = now.state_problem
    sound = f"It is sound, in {short_path(now.state_folder)}."
    found = [
        Diagnostic("Stored data", trouble.message if trouble else sound, bool(trouble)),
        Diagnostic("Automatic", f"{counted(now.recent_faults, 'fault')} in the last day.", bool(now.recent_faults)),
    ]
    for host in now.hosts:
        name = HOSTS[host.host]
        read = f"{counted(host.sessions_found, 'transcript')} found, {host.sessions_read:,} read."
        step = f" Next: {host.plugin.next_step}" if host.plugin and host.plugin.next_step else ""
        found.append(Diagnostic(name, f"{read} Plugin: {host.plugin.in_words}.{step}" if host.plugin else read))
        if unknown := sum(host.unknown_records.values()):
            found.append(Diagnostic(name, f"Skipped {counted(unknown, 'record')} of a kind that is not known."))
        found += [
            Diagnostic(name, f"{problem.message} ({short_path(problem.path)})", True)
            for problem in host.problems[:_MOST_PROBLEMS]
        ]
        if len(host.problems) > _MOST_PROBLEMS:
            found.append(Diagnostic(name, "There are more: self-evolve health --json", True))
    return found
