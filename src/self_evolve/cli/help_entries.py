"""Describes a command's arguments and flags, for its help and for the reference page."""

from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin

_VALUE_NAMES = {int: "N", float: "NUMBER", Path: "PATH"}


class Entry(NamedTuple):
    typed: str
    about: str
    heading: str


def arguments_of(command: Any) -> list[Entry]:
    return [Entry(_argument(one), _about(one), "Arguments") for one in _visible(command, "argument")]


def flags_of(command: Any) -> list[Entry]:
    return [Entry(_flag(one), _about(one), one.rich_help_panel or "Options") for one in _visible(command, "option")]


def summary_of(command: Any) -> str:
    return " ".join((command.help or "").split("\n\n")[0].split())


def _visible(command: Any, kind: str) -> list[Any]:
    return [one for one in command.params if one.param_type_name == kind and not one.hidden]


def _type_of(parameter: Any) -> Any:
    """Returns the type of one value, also of a parameter that takes several."""
    declared = parameter.type_descriptor.annotation
    return get_args(declared)[0] if get_origin(declared) is list else declared


def _choices(parameter: Any) -> str:
    kind = _type_of(parameter)
    return "|".join(get_args(kind)) if get_origin(kind) is Literal else ""


def _argument(argument: Any) -> str:
    name: str = argument.metavar or _choices(argument) or argument.name.upper()
    if name.startswith("["):
        return name
    return (name if argument.required else f"[{name}]") + ("..." if argument.nargs == -1 else "")


def _flag(flag: Any) -> str:
    names = ", ".join([*flag.opts, *flag.secondary_opts])
    if flag.is_flag:
        return names
    return f"{names} {flag.metavar or _choices(flag) or _VALUE_NAMES.get(_type_of(flag), 'TEXT')}"


def _about(parameter: Any) -> str:
    least, most = getattr(parameter, "min", None), getattr(parameter, "max", None)
    default = parameter.default
    if getattr(parameter, "secondary_opts", None):
        default = (parameter.opts if default else parameter.secondary_opts)[0]
    notes = [
        *(["required"] if parameter.required and parameter.param_type_name == "option" else []),
        *([] if least is None else [f"{least} or more" if most is None else f"{least} to {most}"]),
        *([] if default is None or default is False or default == "" else [f"default: {default}"]),
    ]
    return " ".join(filter(None, [parameter.help, f"({'; '.join(notes)})" if notes else ""]))
