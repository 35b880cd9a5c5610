"""The four sections."""
