import pytest

HOMES = {"claude": ".claude", "codex": ".codex", "copilot": ".copilot", "opencode": ".config/opencode"}


@pytest.fixture
def install(home):
    """Makes it look as if these hosts, or all four, had been used here."""

    def make_homes(*hosts):
        for host in hosts or HOMES:
            (home / HOMES[host]).mkdir(parents=True, exist_ok=True)

    return make_homes


@pytest.fixture
def found(cli, project):
    """The findings of a run in the project, each as its code and the name of its folder."""

    def run(*arguments):
        findings = cli("doctor", *arguments, cwd=project)["findings"]
        return [(one["code"], one["path"].removesuffix("/SKILL.md").rpartition("/")[2]) for one in findings]

    return run
