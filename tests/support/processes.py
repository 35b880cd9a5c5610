"""Finds what a test has left running."""

import time

import psutil


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def running_in(home):
    """Every test has its own home, which its children inherit however they detach."""
    return [
        process.info["cmdline"]
        for process in psutil.process_iter(["environ", "cmdline"])
        if process.pid != psutil.Process().pid and (process.info["environ"] or {}).get("HOME") == str(home)
    ]
