"""Trying a request on a real host, with nothing carried out."""
