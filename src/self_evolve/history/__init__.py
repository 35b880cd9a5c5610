"""What happened in the transcripts, as the readers need it."""
