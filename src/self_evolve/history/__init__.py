"""Reads the hosts' transcripts as exchanges, and remembers which turns it has seen. Start at `sync.py`."""
