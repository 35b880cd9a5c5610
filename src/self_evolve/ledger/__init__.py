"""The correction ledger and its drafts, as files in a project. The formats are those of oh-my-copilot."""
