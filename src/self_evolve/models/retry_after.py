"""Reads how long a server asks us to wait."""

import re
import time
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime

_SECONDS = re.compile(r"[0-9]{1,9}(?:\.[0-9]+)?")


def seconds_to_wait(headers: Mapping[str, str]) -> float | None:
    """Returns the wait in `Retry-After`. A date is compared with the server's clock, which may not be ours."""
    value = headers.get("retry-after", "").strip()
    if _SECONDS.fullmatch(value):
        return float(value)
    if (until := _time_in(value)) is None:
        return None
    return max(0, until - (_time_in(headers.get("date", "")) or time.time()))


def _time_in(date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
