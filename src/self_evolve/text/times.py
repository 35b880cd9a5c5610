"""Times as they appear in JSON, and as people read them."""

import re
import time
from contextlib import suppress
from datetime import UTC, date, datetime

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
# None has the day and the month as numbers before the year, since 01/02/2026 is two different days.
_SPELLINGS = (
    r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_DAY}[- ]{_MONTH},?[- ](?P<year>\d{{4}})",
    rf"{_MONTH} {_DAY},? (?P<year>\d{{4}})",
)


def day_in(text: str) -> date | None:
    """Parses a date in a spelling that can mean only one day. A time may follow it."""
    for spelling in _SPELLINGS:
        if found := re.fullmatch(rf"{spelling}(?:(?:t|,? ).*)?", " ".join(text.lower().split())):
            month = _MONTHS.index(found["month"]) + 1 if found["month"] in _MONTHS else int(found["month"])
            with suppress(ValueError):
                return date(int(found["year"]), month, int(found["day"]))
    return None


def iso(moment: float) -> str:
    precision = "milliseconds" if round(moment % 1, 3) else "seconds"
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def ago(moment: str | float) -> str:
    at = datetime.fromisoformat(moment).timestamp() if isinstance(moment, str) else moment
    seconds = time.time() - at
    if seconds > 14 * 86400:
        return time.strftime("%Y-%m-%d", time.localtime(at))
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f} {unit} ago"
    return "just now"
