"""Using a host as a model without tools."""
