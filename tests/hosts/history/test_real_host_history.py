"""Each host marks a headless run in its own way, and Copilot only in the wording of its system prompt."""

import pytest

from self_evolve.hosts.common.history.events import Turn
from self_evolve.hosts.common.history.protocol import Skipped
from self_evolve.hosts.registry import history
from tests.hosts.history.reading import contexts_of, turns

HEADLESS = {
    "claude": ["-p"],
    "codex": ["exec", "--skip-git-repo-check", "-"],
    "copilot": ["-s"],
    "opencode": ["run"],
}


@pytest.mark.parametrize("host", HEADLESS)
def test_a_real_headless_run_is_marked_and_fully_understood(real_hosts, home, host):
    real_hosts[host].run(home, *HEADLESS[host], stdin="No, use pnpm.")
    reader, skipped = history(host), Skipped()

    events = [event for source in reader.sources() for event in reader.read(source, skipped)]

    assert turns(events) == [("prompt", "No, use pnpm.")]
    assert [context.headless for context in contexts_of(Turn, events)] == [True]
    assert skipped == Skipped()
