"""From a transcript's events to observations and lessons."""
