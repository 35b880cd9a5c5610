"""Times as they appear in JSON."""

from datetime import UTC, datetime


def iso(moment: float) -> str:
    precision = "milliseconds" if round(moment % 1, 3) else "seconds"
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec=precision).replace("+00:00", "Z")
