"""What review shows of a guard, in words that the terminal, the control center and OpenCode share."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import asdict

from self_evolve.control import projects
from self_evolve.guards import store as guard_store
from self_evolve.guards.backtest import Backtest
from self_evolve.guards.from_sentence import guards_for
from self_evolve.guards.rules import Guard
from self_evolve.guards.shell_line import Line
from self_evolve.history.store import sources
from self_evolve.hosts.common.plugin.tool_hooks import wanted_events
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with, plugin
from self_evolve.recommend.edits import AddGuard
from self_evolve.recommend.guards import accepted_guards
from self_evolve.recommend.records import Recommendation
from self_evolve.store.database import Database
from self_evolve.text.commands import command_line
from self_evolve.text.sentences import listed

_ADVICE = re.compile(r"(?<!never )(?<!not )(?<!n't )\b(?:use|run|with|via) `?(?=((?:[^`,;.]|\.\S)+))", re.IGNORECASE)


class Tested(Backtest, frozen=True, kw_only=True):
    recommended: bool
    """False if it would mostly have stopped work that the person had asked for."""
    in_words: str


def backtest_shown(db: Database, recommendation: Recommendation) -> Tested | None:
    found = guard_store.backtest_of(db, recommendation.id) if recommendation.draft.guard else None
    return Tested(**asdict(found), recommended=not found.stops_wanted_work, in_words=found.summary) if found else None


def guard_in_words(recommendation: Recommendation) -> tuple[str, ...]:
    if (guard := recommendation.draft.guard) is None:
        return ()
    yields = "It never yields." if guard.always else "It stops a call once. The agent may then repeat it on purpose."
    return f"The agent is told: {guard.say}", yields


def guard_notes(db: Database, pending: Recommendation) -> list[str]:
    """Returns what speaks against a new guard, and what it still needs to have any effect."""
    if not (added := pending.draft.edit_of(AddGuard)):
        return []
    notes, backtest = [], guard_store.backtest_of(db, pending.id)
    if backtest and backtest.stops_wanted_work:
        notes.append("Not recommended: most of the calls that it would have stopped are ones that you had asked for.")
    elif backtest and 2 * backtest.failed > backtest.calls:
        notes.append("Most of these calls failed anyway, so stopping them saves little.")
    if backtest and not backtest.sessions_read:
        notes.append("To try it on older history, run `self-evolve sync --since all`, then add it again.")
    root, used = Path(projects.get(db, pending.project or "").root), sources.hosts_in(db, [pending.project or ""])
    hosts = [host for host in hosts_with("hook") if host in used or (not used and shutil.which(host))]
    notes += [*_stops_its_own_advice(added.guard), *_misses_its_path(added.guard, root)]
    notes += _rest_of_the_rule(added.guard, [guard for _, guard in accepted_guards(db, pending.project)])
    states = {host: [plugin(host).status(scope) for scope in (None, root)] for host in hosts or hosts_with("hook")}
    if without := [host for host, found in states.items() if not any(one.registered for one in found)]:
        names = listed([HOSTS[host] for host in without])
        notes.append(f"It has no effect in {names} until the plugin is there: self-evolve install")
    first = [] if wanted_events() else [plugin(host).GUARD_NOTE for host in states if host not in without]
    return [*notes, *filter(None, first)]


def _stops_its_own_advice(guard: Guard) -> Iterator[str]:
    """A guard on `pytest` also stops `uv run pytest`, which its message may well ask for."""
    for advice in _ADVICE.findall(guard.say) if guard.command and not guard.needs else ():
        line = Line(advice)
        if len(line.commands) > 1 and guard.pattern.stops(line, [], lambda: False):
            word = line.commands[0].words[0]
            if word != guard.pattern.command[0]:
                yield f"It also stops the form with `{word}` that its message asks for. To allow it: --unless {word}"
                return


def _misses_its_path(guard: Guard, root: Path) -> Iterator[str]:
    folder = re.sub(r"[^/]*[*?].*|[^/]*$", "", guard.path.strip("/")).rstrip("/")
    if not (root / folder).exists():
        yield f"The project has no folder {folder}. A guard's path starts at the top of the project."


def _rest_of_the_rule(guard: Guard, accepted: list[Guard]) -> Iterator[str]:
    """A rule may name several commands or paths, and a guard has one."""
    called_for = guards_for(guard.say)
    for other in called_for if guard in called_for else ():
        if not any(map(other.stops_the_same_as, [guard, *accepted])):
            given = [("command", other.command), ("needs", other.needs), ("path", other.path), ("say", other.say)]
            given += [("unless", word) for word in other.unless]
            flags = (word for name, value in given if value for word in (f"--{name}", value))
            yield f"It enforces only part of the rule. For another part: {command_line('guard', 'add', *flags)}"
