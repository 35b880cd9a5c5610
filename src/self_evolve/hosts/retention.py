"""Which hosts delete their own history."""

from self_evolve.hosts.claude import retention as claude


def deletion_notes(since: float) -> list[str]:
    """A note for each host that can have deleted transcripts written after `since`."""
    return [note for note in (claude.deletion_note(since),) if note]
