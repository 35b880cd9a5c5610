"""What tests of the installed plugins share."""

import os
import time

import psutil

from tests.support.terminal import PATIENCE_SECONDS

# How each host names the plugin's skill to its model.
SKILL_LISTED = {
    "claude": "- self-evolve:self-evolve: Reports what",
    "codex": "- self-evolve:self-evolve: (file:",
    "copilot": "<name>self-evolve</name>",
    "opencode": "<name>self-evolve</name>",
}


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.1)
    return found


def wait_for_workers():
    """Until no detached worker of this test's home is left."""

    def is_ours(process):
        try:
            return process.cmdline()[-1:] == ["work"] and process.environ().get("HOME") == os.environ["HOME"]
        except psutil.Error:
            return False

    wait_for(lambda: not any(map(is_ours, psutil.process_iter())), "the workers to end")


def plugin_health(cli, host, **options):
    return next(found["plugin"] for found in cli("health", **options)["hosts"] if found["host"] == host)
