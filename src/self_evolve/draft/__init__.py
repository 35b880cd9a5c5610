"""Turns a lesson into the words of a change."""
