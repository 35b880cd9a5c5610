"""Times as they appear in JSON, and as people read them."""

import time
from datetime import UTC, datetime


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
