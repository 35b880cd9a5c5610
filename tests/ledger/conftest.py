import subprocess
import time

import pytest


class Ledger:
    """A git repository that has `.omp/`, and is the working directory."""

    def __init__(self, cli, root):
        self.cli, self.root = cli, root
        self.path = root / ".omp/self-evolve/log.md"
        self.drafts = root / ".omp/self-evolve/drafts"
        self.skills = root / ".github/skills"

    def log(self, summary="Use pnpm, not npm.", topic="use-pnpm", **options):
        return self.cli("log", "--topic", topic, "--area", "tooling", summary, **options)

    def add(self, times=3, topic="use-pnpm", summary="Use pnpm, not npm.", day=None, path=None):
        """As oh-my-copilot's agent does, straight into the file."""
        path = path or self.path
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(f"- {day or time.strftime('%Y-%m-%d')} | {topic} | - | {summary}\n" * times)

    def draft(self, slug="small-prs", description="Use when opening a pull request.", body="Keep it small.\n", more=""):
        path = self.drafts / slug / "SKILL.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\nname: learned-{slug}\ndescription: {description}\nstatus: draft\n{more}---\n\n{body}")
        return path

    def git(self, *arguments):
        command = ["git", "-c", "user.name=T", "-c", "user.email=t@example.com", *arguments]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def ledger(cli, project, monkeypatch):
    (project / ".omp").mkdir()
    monkeypatch.chdir(project)
    made = Ledger(cli, project)
    made.git("init", "-q")
    return made
