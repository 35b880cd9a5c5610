"""SQL for the transcripts that have been seen, and for their typed turns."""
