"""mypy cannot check a part that is imported by name, so this says what a new host still lacks."""

import pytest

from self_evolve.hosts import registry
from self_evolve.hosts.common.history.protocol import History, Retention
from self_evolve.hosts.common.history.sample import SampleWriter
from self_evolve.hosts.common.history.usage import Usage
from self_evolve.hosts.common.hook.protocol import ToolHook
from self_evolve.hosts.common.plugin.protocol import Plugin
from self_evolve.hosts.common.view.listed import Lister
from self_evolve.hosts.common.view.protocol import Viewer
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with
from self_evolve.skills.roots import Layout

PARTS = {
    "history": (registry.history, History),
    "sample": (registry.sample_writer, SampleWriter),
    "layout": (registry.layout, Layout),
    "listing": (registry.lister, Lister),
    "view": (registry.viewer, Viewer),
    "plugin": (registry.plugin, Plugin),
    "hook": (registry.tool_hook, ToolHook),
    "usage": (registry.usage, Usage),
    "retention": (registry.retention, Retention),
}


def test_every_host_has_the_parts_that_it_needs():
    assert hosts_with("history") == hosts_with("sample") == tuple(HOSTS)
    assert {*hosts_with("view"), *hosts_with("listing")} <= {*hosts_with("layout")}


@pytest.mark.parametrize(("part", "host"), [(part, host) for part in PARTS for host in hosts_with(part)])
def test_a_part_has_all_that_its_protocol_names(part, host):
    load, protocol = PARTS[part]
    names = {*vars(protocol), *protocol.__annotations__}
    assert [name for name in names if not name.startswith("_") and not hasattr(load(host), name)] == []


@pytest.mark.parametrize("host", hosts_with("model"))
def test_a_model_part_is_complete(host):
    assert (registry.model_class(host).__abstractmethods__, registry.model_class(host).program) == (set(), host)


@pytest.mark.parametrize("host", hosts_with("replay"))
def test_a_replay_part_is_complete(host):
    assert registry.stage_class(host).__abstractmethods__ == set()
