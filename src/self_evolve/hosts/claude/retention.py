"""Whether Claude Code's clean-up can have deleted transcripts that a person asked to read."""

import time
from datetime import datetime

from self_evolve.hosts.claude.history import sources
from self_evolve.hosts.claude.home import claude_home, state_file
from self_evolve.hosts.common.history.protocol import Source
from self_evolve.hosts.common.view.settings_files import json_file
from self_evolve.text.sentences import counted

USUAL_DAYS = 30
_DAY = 86400


def deletion_note(since: float) -> str | None:
    """What to tell the person, or None where the clean-up cannot be why history after `since` is missing."""
    settings = claude_home() / "settings.json"
    days = json_file(settings).get("cleanupPeriodDays")
    if type(days) is not int or not 0 <= days < 10**9:
        days = USUAL_DAYS
    deleted_before = time.time() - days * _DAY
    first_start = _first_start()
    if since > deleted_before - _DAY or (first_start is not None and first_start > deleted_before):
        return None
    kept = [source.modified for source in sources() if isinstance(source, Source)]
    if first_start is None and (days > USUAL_DAYS or not kept):
        return None
    # The clean-up runs when Claude Code starts. A transcript that it would have deleted shows that it does not.
    if kept and min(kept) < max(kept) - (days + 1) * _DAY:
        return None
    what = f"deletes a transcript after {counted(days, 'day')}" if days else "is set to keep no transcripts"
    return f"Claude Code {what}. To keep more from now on, raise `cleanupPeriodDays` in {settings}."


def _first_start() -> float | None:
    try:
        return datetime.fromisoformat(str(json_file(state_file()).get("firstStartTime"))).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
