"""Turns transcripts into exchanges, and records which turns have been read."""
