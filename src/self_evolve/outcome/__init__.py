"""What became of an applied change, why, and what to do about it."""
