"""Any shell command as a model: the prompt on stdin, the answer on stdout, the tier in SELF_EVOLVE_TIER."""

import sys
from dataclasses import dataclass

from self_evolve.models import failures
from self_evolve.models.base import Tier
from self_evolve.models.process import run_child

# The command line itself stays out of errors, because it may hold a key.
_NAME = "the model command"
_SHELL_COULD_NOT_START = {126: "it is not executable", 127: "the shell did not find it"}


@dataclass(frozen=True)
class CommandModel:
    command: str

    @property
    def destination(self) -> str:
        return f"your command `{failures.without_keys(self.command)}`"

    def prompt_room(self) -> int | None:
        return None

    def complete(
        self, prompt: str, *, tier: Tier, timeout: float, model: str | None = None, effort: str | None = None
    ) -> str:
        variables = {
            "SELF_EVOLVE_TIER": tier,
            "SELF_EVOLVE_MODEL_NAME": model or "",
            "SELF_EVOLVE_EFFORT": effort or "",
            "SELF_EVOLVE_COMMAND": self.command,
        }
        # Any user can read a process's arguments, and only its owner its environment.
        line = self.command if sys.platform == "win32" else 'eval "$SELF_EVOLVE_COMMAND"'
        finished = run_child(line, name=_NAME, stdin=prompt, timeout=timeout, variables=variables)
        if finished.exit_code in _SHELL_COULD_NOT_START:
            raise failures.not_found(_NAME, _SHELL_COULD_NOT_START[finished.exit_code])
        if answer := finished.exit_code == 0 and finished.stdout.strip():
            return answer
        cause = f"it exited with code {finished.exit_code}" if finished.exit_code else "it printed nothing"
        raise failures.NoUsableAnswer(_NAME, failures.with_quote(cause, finished.stderr, prompt))
