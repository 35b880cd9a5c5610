"""A scratch home with a small made-up history in the four hosts' formats."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from self_evolve.control.limits import DAY
from self_evolve.hosts.common.history.sample import Conversation, Round, Step
from self_evolve.hosts.registry import sample_writer

_KEPT_VARIABLES = (
    *("TERM", "TERMINFO", "COLORTERM", "COLORFGBG", "NO_COLOR", "COLUMNS"),
    *("LANG", "LC_ALL", "TZ", "SYSTEMROOT", "TMPDIR"),
)
_NO_PYTHON = "bash: python: command not found"
_RELEASE = (Step("pnpm changeset version"), Step("pnpm build"), Step("pnpm publish --access public"))
_INSTRUCTIONS = """# Shop

## Commands

- Seed the database with `python seed.py`.
- Start the storefront with `make dev`.

## Dependencies

- Pin exact versions.
"""

_SESSIONS: tuple[tuple[str, *tuple[Round, ...]], ...] = (
    (
        "claude",
        Round("Add a date picker to the checkout form", (Step("npm install react-day-picker"),), "Installed with npm."),
        Round("No, use pnpm, not npm.", (Step("pnpm add react-day-picker"),)),
        Round("Seed the database", (Step("python seed.py", _NO_PYTHON), Step("python3 seed.py"))),
    ),
    (
        "codex",
        Round("The cart total is off by a cent", (Step("npm test", "1 failed: expected 1999"),), "Fixed the rounding."),
        Round("We use pnpm here. And don't commit to main."),
        Round("continue"),
        Round("Cut a release", _RELEASE),
    ),
    (
        "copilot",
        Round("Export last month's orders", (Step("python export.py", _NO_PYTHON), Step("python3 export.py"))),
        Round("Upgrade the router", (Step("npm install react-router"),), "Upgraded."),
        Round("Why did you use npm again? Always use pnpm."),
    ),
    (
        "opencode",
        Round("Rename the price column", (Step("python migrate.py", _NO_PYTHON), Step("python3 migrate.py"))),
        Round("Never edit the generated client by hand."),
        Round("sorry, I meant the cost column"),
        Round("Cut a release", _RELEASE),
    ),
    (
        "claude",
        Round("Add the refund endpoint", (), "I added it, and patched the generated client."),
        Round("Don't edit the generated client, regenerate it."),
        Round("stop using npm, use pnpm"),
        Round("cut the release", _RELEASE),
    ),
)


@contextmanager
def sample_home() -> Iterator[Path]:
    """Yields the scratch home. Until it ends, this process sees nothing of the person's own home, settings or hosts."""
    environment = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="self-evolve-demo-") as scratch:
        home = Path(scratch).resolve()
        project = home / "shop"
        (project / ".git").mkdir(parents=True)
        (project / "AGENTS.md").write_text(_INSTRUCTIONS, encoding="utf-8")
        os.environ.clear()
        os.environ.update({name: environment[name] for name in _KEPT_VARIABLES if name in environment})
        os.environ.update(HOME=str(home), USERPROFILE=str(home), SELF_EVOLVE_HOME=str(home / "state"), PATH="")
        try:
            for number, (host, *rounds) in enumerate(_SESSIONS):
                started = time.time() - (len(_SESSIONS) - number) * 3 * DAY
                conversation = Conversation(f"sample-{number}", str(project), started, tuple(rounds))
                sample_writer(host).write(home, conversation)
            with chdir(project):
                yield home
        finally:
            os.environ.clear()
            os.environ.update(environment)
