"""The skills and instruction files: what is on disk, what each host shows, and where something new goes.

Start at `library.py`.
"""
