"""The removed commands of opencode-self-evolve, which people may still type. They print guidance and touch nothing."""

from collections.abc import Callable

from self_evolve.cli.app import app
from self_evolve.cli.output import say, show

_ONE_PREFERENCE = "There is one preference: `self-evolve on` or `self-evolve off`."
_GUIDANCE = {
    "scan": "`self-evolve learn` reads your history now.",
    "manual": f"{_ONE_PREFERENCE} `self-evolve learn` runs on request.",
    "auto": _ONE_PREFERENCE,
    "yolo": "Nothing is ever written without your approval: `self-evolve review`.",
    "repo": "In a project, use `self-evolve include` or `self-evolve exclude`.",
    "pause": "Use `self-evolve off`, or `self-evolve kill-switch on` for an Emergency Stop.",
    "resume": "Use `self-evolve on`, or `self-evolve kill-switch off` after an Emergency Stop.",
    "disable": "Use `self-evolve off`.",
    "consent passive": "The permissions are observations, excerpts and cross-repo. `self-evolve on` grants all three.",
}


def give_guidance(verb: str) -> None:
    message = f"`{verb}` has been removed, and nothing was changed. {_GUIDANCE[verb]}"
    show({"removed": verb, "message": message}, lambda _: say(message))


def _command(verb: str) -> Callable[[], None]:
    return lambda: give_guidance(verb)


for _verb in (verb for verb in _GUIDANCE if " " not in verb):
    app.command(_verb, hidden=True, context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(
        _command(_verb)
    )
