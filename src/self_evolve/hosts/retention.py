"""Tells which hosts delete their own history."""

from self_evolve.hosts.registry import hosts_with, retention


def deletion_notes(since: float) -> list[str]:
    """Returns a note for each host that can have deleted transcripts written after `since`."""
    return [note for host in hosts_with("retention") if (note := retention(host).deletion_note(since))]
