"""Finding transcripts, and turning their records into events."""
