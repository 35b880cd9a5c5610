"""What is on disk and what the hosts show come from one read of each file."""

from self_evolve.hosts.registry import hosts_with
from self_evolve.library.library import Library
from self_evolve.skills import scan
from tests.support.product import write_skill


def test_a_skill_file_is_read_once_however_many_hosts_and_links_lead_to_it(project, home, monkeypatch):
    path = write_skill(project / ".agents/skills", "notes", "Takes notes.")
    (project / ".claude").mkdir()
    (project / ".claude/skills").symlink_to(project / ".agents/skills")
    reads, read = [], scan.read_regular
    monkeypatch.setattr(scan, "read_regular", lambda file: reads.append(file) or read(file))

    library = Library.without_state(project)

    [skill] = library.skills
    assert library.takes_lessons(skill)
    assert skill.hosts == tuple(library.host_views().entries[path]) == hosts_with("view")
    assert reads == [path]
    assert not (home / ".local").exists()
