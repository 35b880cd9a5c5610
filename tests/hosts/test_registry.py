"""mypy cannot check a part that is imported by name, so this says what a new host still lacks."""

from typing import get_args

import pytest

from self_evolve.hosts import registry
from self_evolve.hosts.common.history.protocol import History
from self_evolve.hosts.common.history.sample import SampleWriter
from self_evolve.hosts.common.plugin.protocol import Plugin
from self_evolve.hosts.common.view.listed import Lister
from self_evolve.hosts.common.view.protocol import Viewer
from self_evolve.hosts.names import HOSTS, Agent
from self_evolve.skills.roots import Layout

PARTS = {
    registry.history: History,
    registry.sample_writer: SampleWriter,
    registry.layout: Layout,
    registry.lister: Lister,
    registry.viewer: Viewer,
    registry.plugin: Plugin,
}
every_host = pytest.mark.parametrize("host", HOSTS)


@every_host
@pytest.mark.parametrize("part", PARTS)
def test_a_part_has_all_that_its_protocol_names(host, part):
    names = {*vars(PARTS[part]), *PARTS[part].__annotations__}
    assert [name for name in names if not name.startswith("_") and not hasattr(part(host), name)] == []


@every_host
def test_a_host_can_be_the_model_and_replay(host):
    assert registry.model_class(host).__abstractmethods__ | registry.stage_class(host).__abstractmethods__ == set()
    assert (registry.model_class(host).program, host in get_args(Agent)) == (host, True)
