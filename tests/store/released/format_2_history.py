"""The history from which the release with format 2 made format-2.sql."""

from self_evolve.hosts.common.history.sample import Conversation, Round, Step
from self_evolve.hosts.registry import sample_writer

WRAPPER = "<system_instruction>\nAlways rename the workspace branch first.\n</system_instruction>\n\n"
ROUNDS = (
    Round("No, use pnpm, not npm."),
    Round("Wrong again. Fix it properly."),
    Round("That's wrong. Look more carefully."),
    Round("Lint", (Step("ruff check .", "ruff: command not found"), Step("pip install ruff"), Step("ruff check ."))),
    Round("Seed", (Step("python a.py", "python: command not found"), Step("python3 a.py"))),
)


def write_history(home):
    (home / "code/shop/.git").mkdir(parents=True)
    for number, task in enumerate(("Add a form", "Add a table", "Add a chart")):
        rounds = (Round(WRAPPER + task), *ROUNDS)
        session = Conversation(f"session-{number}", str(home / "code/shop"), 1_797_000_000 + 3600 * number, rounds)
        sample_writer("claude").write(home, session)
