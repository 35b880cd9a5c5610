"""Writes a made-up history of any host and size: `python benchmarks/histories.py HOST MEGABYTES HOME`.

The mix follows real transcripts: about 650 kB and 15 prompts a session, four tool calls a prompt, tool output as most
of the bytes, and one output of a megabyte or more in every 25 MB.
"""

import random
import sys
import time
from itertools import count
from pathlib import Path

from self_evolve.hosts.common.history.sample import Conversation, Round, Step
from self_evolve.hosts.registry import sample_writer

DAY = 86400
PROJECTS = 20
SESSIONS_PER_HUGE_OUTPUT = 40
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
TASKS = (
    "Add paging to the {} list, and keep the {} filter",
    "Why does {} return an empty {}?",
    "Move the {} settings next to {}",
    "The {} page shows the wrong {}. Can you look into it?",
    "Give {} a timeout, as {} has",
    "Write a test for the case where {} has no {}",
)
HABITS = (
    "No, use pnpm, not npm.",
    "Don't commit unless I ask.",
    "Always run the linter before you push.",
    "Stop writing docstrings for private functions.",
)
RULES = ("No, use {}, not {}.", "Never call {} from {}.", "Always run {} before you change {}.")
COMMANDS = ("cat src/{}.py", "rg {} src", "sed -n 1,80p src/{}.py", "git diff", "pytest tests/test_{}.py", "make lint")
SOURCE_LINES = (
    'def {0}(self, {1}: str = "{2}") -> list[str]:',
    "    return [{0} for {0} in self.{1} if {0}.{2}]",
    "    # A {0} without a {1} falls back to its {2}.",
    '\t<{0} className="{1}" onChange={{{2}}} />',
    "tests/{0}/test_{1}.py::test_{2} ✔",
)


class Author:
    """Makes up conversations. Nearly every prompt differs, so that no cache makes reading look quicker than it is."""

    def __init__(self, seed: int = 1) -> None:
        self.random = random.Random(seed)
        self.words = [self.new_word() for _ in range(2000)]
        lines = (self.filled(self.random.choice(SOURCE_LINES)) for _ in range(80_000))
        self.source = "\n".join(lines)

    def new_word(self) -> str:
        return "".join(self.random.choices(SYLLABLES, k=3))

    def filled(self, template: str) -> str:
        return template.format(*self.random.choices(self.words, k=3))

    def text(self, median: int, spread: float = 1) -> str:
        length = min(int(self.random.lognormvariate(0, spread) * median), len(self.source) // 2)
        start = self.random.randrange(len(self.source) - length)
        return self.source[start : start + length]

    def step(self) -> Step:
        command = self.filled(self.random.choice(COMMANDS))
        thought = self.text(1000) if self.random.random() < 0.4 else ""
        if self.random.random() < 0.05:
            return Step(command, error=f"{self.text(600)}\n1 failed", thought=thought)
        return Step(command, output=self.text(2500), thought=thought)

    def prompt(self) -> str:
        roll = self.random.random()
        if roll < 0.05:
            return self.random.choice(HABITS)
        if roll < 0.06:
            return self.filled(self.random.choice(RULES))
        return self.filled(self.random.choice(TASKS)) + (f"\n\n{self.text(500)}" if roll > 0.9 else "")

    def round(self) -> Round:
        return Round(self.prompt(), tuple(self.step() for _ in range(self.random.randrange(9))), self.text(500))

    def conversation(self, number: int, home: Path) -> Conversation:
        rounds = [self.round() for _ in range(self.random.randrange(5, 26))]
        if number % SESSIONS_PER_HUGE_OUTPUT == 1:
            rounds.append(Round(self.prompt(), (Step("cat build.log", output=self.text(700_000, spread=0.3)),)))
        project = home / "code" / f"project-{int(PROJECTS * self.random.random() ** 2)}"
        (project / ".git").mkdir(parents=True, exist_ok=True)
        started = time.time() - self.random.uniform(1, 365) * DAY
        return Conversation(f"session-{number}", str(project), started, tuple(rounds))


def write(host: str, home: Path, conversation: Conversation) -> Path:
    return sample_writer(host).write(home, conversation)


def write_history(host: str, home: Path, size: float) -> None:
    author, sizes, written = Author(), {}, 0
    for number in count():
        path = write(host, home, author.conversation(number, home))
        # One file may hold every session.
        written += path.stat().st_size - sizes.get(path, 0)
        sizes[path] = path.stat().st_size
        if written >= size:
            return


def write_lessons(home: Path, lessons: int) -> None:
    """Writes a short history that teaches so many different rules, each three times. One in ten spans projects."""
    author = Author()
    rules = [author.random.choice(RULES).format(author.new_word(), author.new_word()) for _ in range(lessons)]
    for number, first in enumerate(range(0, lessons, 10)):
        for again in range(3):
            project = home / "code" / f"project-{(number + (again if number % 10 == 0 else 0)) % 4}"
            (project / ".git").mkdir(parents=True, exist_ok=True)
            rounds = tuple(map(Round, [author.filled(TASKS[0]), *rules[first : first + 10]]))
            write("claude", home, Conversation(f"rules-{number}-{again}", str(project), time.time() - DAY, rounds))


def write_skills(home: Path, skills: int) -> None:
    author = Author(seed=2)
    for number in range(skills):
        name = f"{author.filled('{}-{}')}-{number}"
        description = author.filled("Check and release the {} service. Use when a {} or a {} has to be deployed.")
        steps = "".join(author.filled("- Compare the {} with the {}, and note each {}.\n") for _ in range(60))
        path = home / ".claude" / "skills" / name / "SKILL.md"
        path.parent.mkdir(parents=True)
        path.write_text(f"---\nname: {name}\ndescription: {description}\n---\n\n# {name}\n\n{steps}", encoding="utf-8")


if __name__ == "__main__":
    write_history(sys.argv[1], Path(sys.argv[3]).resolve(), float(sys.argv[2]) * 1e6)
