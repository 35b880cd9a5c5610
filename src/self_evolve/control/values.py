"""Values that people type: times, durations and confirmation phrases."""

import re
import time
from datetime import datetime

from self_evolve.errors import Problem
from self_evolve.text.times import day_in

PURGE_ALL = "PURGE ALL SELF-EVOLVE"
REINITIALIZE = "REINITIALIZE SELF-EVOLVE"
RESET_BREAKER = "RESET SELF-EVOLVE BREAKER"
USUAL_SINCE = "30d"
"""How far back `learn`, `sync` and `report` read, unless they are told."""
CLOCK_RANGE = r"([01]\d|2[0-3]):[0-5]\d-([01]\d|2[0-3]):[0-5]\d"

_SECONDS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_DURATION = re.compile(r"(\d{1,6}) ?(m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")


def duration(text: str) -> int:
    found = _DURATION.fullmatch(text.strip().lower())
    if not found or not int(found[1]):
        raise Problem(
            "INVALID_FLAG", f"{text!r} is not a length of time.", "Use a number and a unit: 30m, 2h, 1d or 1w."
        )
    return int(found[1]) * _SECONDS[found[2][0]]


def since(text: str) -> float:
    """Returns the time that a `--since` value names. A date with no zone is in local time."""
    text = text.strip()
    if text.lower() == "all":
        return 0
    if found := _DURATION.fullmatch(text.lower()):
        return time.time() - int(found[1]) * _SECONDS[found[2][0]]
    try:
        padded = _YEAR_FIRST.sub(lambda date: f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}", text.upper(), count=1)
        return datetime.fromisoformat(padded).timestamp()
    except (ValueError, OverflowError) as error:
        if ":" not in text and (day := day_in(text)):
            return time.mktime(day.timetuple())
        suggestion = "Use an age such as 30d, a date with the year first such as 2026-01-31, or all."
        raise Problem("INVALID_FLAG", f"--since {text!r} is not a time.", suggestion) from error


def quiet_hours(text: str) -> str:
    if text.strip().lower() in ("off", "none", ""):
        return ""
    clocks = [re.fullmatch(r"(\d\d?)(?::(\d\d))?", part.strip()) for part in re.split("[-–]", text)]
    normal = "-".join(f"{clock[1]:0>2}:{clock[2] or '00'}" if clock else "?" for clock in clocks)
    if not re.fullmatch(CLOCK_RANGE, normal):
        raise Problem(
            "INVALID_FLAG", f"{text!r} is not a range of hours.", "Use local times such as 22:00-07:00, or off."
        )
    return normal


def whole_number(text: str) -> int:
    if not re.fullmatch(r"\d{1,5}", digits := text.strip()):
        raise Problem("INVALID_FLAG", f"{text!r} is not a whole number.", "Use one from 0 to 99999.")
    return int(digits)
