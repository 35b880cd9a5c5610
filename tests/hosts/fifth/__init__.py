"""A host with only the two parts that every host needs. Its transcripts are one JSON object a file."""
