"""Where each command is listed: among the everyday ones, or in a group. A group's name may be left out when typing."""

from typing import NamedTuple


class Section(NamedTuple):
    about: str
    commands: str
    """Their names, in the order in which a person meets them."""


EVERYDAY, THE_REST = "", "more"
MENU = {
    EVERYDAY: Section("", "report learn review apply undo add doctor guard share team improve outcomes install ui"),
    "settings": Section(
        "Choose the model, what is read, and the limits on automatic work.",
        "model consent headless retention creation-root allowlist on off include exclude budget kill-switch "
        "reset-breaker",
    ),
    "data": Section("Export or delete what is stored.", "export purge reinitialize"),
    "inspect": Section(
        "See the status, your skills, and what was found in your history.",
        "status health activity catalog transcript observations eligibility",
    ),
    THE_REST: Section(
        "The inbox, reject, snooze, draft, prove, demo, uninstall and others.",
        "inbox reject snooze approve drop promote demo draft sync log prove eval retire uninstall work",
    ),
}
GROUPS = [name for name in MENU if name != EVERYDAY]
_ONLY_IN_ITS_GROUP = ("transcript", "observations", "eligibility")


def without_group(arguments: list[str]) -> list[str]:
    """Returns `settings model …` as `model …`, so that both spellings take one path and print the same."""
    match arguments:
        case [group, name, *_] if group in GROUPS and name not in _ONLY_IN_ITS_GROUP:
            return arguments[1:] if name in MENU[group].commands.split() else arguments
    return arguments
