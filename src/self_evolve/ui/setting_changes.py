"""Each setting's question, and the workflow that takes the answer. Each returns what to tell the person."""

from collections.abc import Callable
from pathlib import Path

from self_evolve.control import values
from self_evolve.errors import Problem
from self_evolve.hosts.names import HOSTS
from self_evolve.text.paths import short_path
from self_evolve.text.sentences import counted, listed
from self_evolve.ui.controller import Controller
from self_evolve.ui.dialogs import Choice, Confirm, Prompt, phrase_prompt
from self_evolve.ui.words import MUTED, text
from self_evolve.workflows import preferences, switches
from self_evolve.workflows.data import export, purge
from self_evolve.workflows.data.reinitialize import reinitialize as start_again

_ANOTHER = "another"
_EXPORTS: dict[export.Scope, str] = {
    "project": "Everything about this project",
    "observations": "This project's observations",
    "proposals": "This project's recommendations",
    "global-recommendations": "Global lessons and recommendations",
    "all": "Everything, from every project",
}
_PURGES: dict[purge.Scope, str] = {
    "observations": "This project's observations",
    "project-evidence": "This project's observations, lessons and recommendations",
    "proposals": "This project's recommendations",
    "project": "Everything about this project",
    "global-recommendations": "Global recommendations",
}


async def turn_automatic(controller: Controller, *, on: bool) -> str | None:
    word = "On" if on else "Off"
    consequence = (
        "This grants all three permissions, from now. No file is written without your approval."
        if on
        else "Nothing from while they are Off will ever be read, even by Learn. Your data and recommendations stay.\n\n"
        "If you only want no model calls in the background, stay On and set the calls an hour to 0."
    )
    if not await controller.ask(Confirm(f"Turn automatic recommendations {word}?", consequence, f"Turn {word}")):
        return None
    await controller.change(switches.turn_on if on else switches.turn_off)
    return f"Automatic recommendations are {word}."


async def set_permission(controller: Controller, name: str, *, granted: bool) -> str | None:
    verb = "Grant" if granted else "Revoke"
    consequence = (
        "This does not turn automatic recommendations On."
        if granted
        else "This deletes what it covered, for good, and turns automatic recommendations Off. "
        "Apply is blocked until you grant it again."
    )
    if not await controller.ask(Confirm(f"{verb} the {name} permission?", consequence, verb)):
        return None
    await controller.change(switches.set_permission, name, granted=granted)
    return f"The {name} permission is {'granted' if granted else 'revoked, and what it covered is deleted'}."


async def set_included(controller: Controller, *, included: bool) -> str | None:
    verb = "Include" if included else "Exclude"
    consequence = "Nothing from while it is excluded is ever read. What is already stored stays until you purge it."
    if not await controller.ask(Confirm(f"{verb} this project?", consequence, verb)):
        return None
    root = await controller.change(switches.set_included, included=included)
    return f"{short_path(root)} is {verb.lower()}d."


async def set_emergency_stop(controller: Controller, *, engaged: bool) -> str | None:
    if not engaged and not await controller.ask(
        Confirm("Lift Emergency Stop?", "Automatic work and Apply go on.", "Lift")
    ):
        return None
    await controller.change(switches.set_emergency_stop, engaged=engaged)
    return "Emergency Stop is on. Reject and Undo still work." if engaged else "Emergency Stop is lifted."


async def set_budget(controller: Controller, label: str, about: str, name: str, now: int | str) -> str | None:
    read: Callable[[str], int | str] = values.whole_number if isinstance(now, int) else values.quiet_hours
    if (value := await controller.ask(Prompt(label, about, read, value=str(now)))) is None:
        return None
    await controller.change(preferences.budget, **{name: value})
    return "Saved."


async def set_retention(controller: Controller, label: str, about: str, name: str, now: int) -> str | None:
    if (value := await controller.ask(Prompt(label, about, values.whole_number, value=str(now)))) is None:
        return None
    shorter = f"This goes from {now} to {value}. Whatever is older is deleted at once, for good."
    if value < now and not await controller.ask(Confirm("Keep it for less time?", shorter, "Shorten")):
        return None
    await controller.change(preferences.retention, **{name: value})
    return "Saved."


async def choose_creation_root(controller: Controller) -> str | None:
    known: dict[str, list[str]] = (await controller.workers.deciding.call(preferences.creation_root, None))["choices"]
    options = {
        root: text(short_path(root), (f"  read by {listed([HOSTS[host] for host in hosts])}", MUTED))
        for root, hosts in known.items()
    }
    title = "Where should new global skills go?"
    root = await controller.ask(
        Choice(title, "Other hosts that you use get a link.", options | {_ANOTHER: text("Another…")})
    )
    if root == _ANOTHER:
        root = await controller.ask(Prompt(title, "The full path of a folder.", _full_path))
    if not root:
        return None
    chosen = await controller.change(preferences.creation_root, Path(root))
    return f"New global skills go in {short_path(chosen['creation_root'])}."


def _full_path(given: str) -> str:
    if not (path := given.strip()).startswith("~/") and not Path(path).is_absolute():
        raise Problem("INVALID_FLAG", "That is not a full path.", "Start it with / or ~/.")
    return path


async def export_data(controller: Controller) -> str | None:
    if not (scope := await controller.ask(Choice("Export what?", "", _EXPORTS, "Export"))):
        return None
    done = await controller.change(export.export, scope)
    return f"Wrote {counted(done.items, 'item')}{', the most that fit,' * done.truncated} to {short_path(done.path)}"


async def purge_some(controller: Controller) -> str | None:
    if not (scope := await controller.ask(Choice("Purge what?", "", _PURGES))):
        return None
    consequence = f"{_PURGES[scope]} will be deleted for good. Skill files stay."
    if not await controller.ask(Confirm("Purge it?", consequence, "Purge")):
        return None
    done = await controller.change(purge.purge, scope)
    kept = f" What Undo needs stays, for {counted(done.kept_in_place, 'applied change')}." if done.kept_in_place else ""
    deleted = f"{counted(done.observations, 'observation')} and {counted(done.recommendations, 'recommendation')}"
    return f"Deleted {deleted}.{kept}"


async def purge_everything(controller: Controller) -> str | None:
    consequence = "All stored data is deleted for good. Applied skills stay, and can no longer be undone here."
    if not await controller.ask(phrase_prompt("Purge everything?", consequence, values.PURGE_ALL, "Purge")):
        return None
    await controller.change(purge.purge_all)
    return "All data is deleted. self-evolve is stopped until you reinitialize it."


async def reset_breaker(controller: Controller) -> str | None:
    consequence = "Automatic work and Apply go on. Activity lists the faults that stopped them."
    if not await controller.ask(phrase_prompt("Go on after faults?", consequence, values.RESET_BREAKER, "Reset")):
        return None
    await controller.change(switches.reset_breaker)
    return "Work goes on."


async def reinitialize(controller: Controller) -> str | None:
    consequence = "self-evolve starts again with its defaults. Damaged files are set aside, not deleted."
    if not await controller.ask(phrase_prompt("Reinitialize?", consequence, values.REINITIALIZE, "Reinitialize")):
        return None
    done = await controller.change(start_again)
    kept = f" The old state is kept as {short_path(done.set_aside[0])}." if done.set_aside else ""
    return f"Started afresh.{kept} {done.note}".strip()
