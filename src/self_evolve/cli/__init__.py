"""Parse a command line, call a workflow, print. No rules live here."""
