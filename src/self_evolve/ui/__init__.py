"""The control center: draws, asks, and calls workflows. No rules."""
