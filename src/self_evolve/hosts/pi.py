"""The pi agent as a plain model, for people who used it as selftune's judge. Its history is not read."""

import tempfile
from pathlib import Path

from self_evolve.models import failures
from self_evolve.models.base import Tier
from self_evolve.models.process import run_child

_PLAIN = ("--print", "--no-tools", "--no-session", "--no-skills", "--no-extensions")


class PiModel:
    destination = "the provider that pi is logged in to"

    def prompt_room(self) -> int | None:
        return None

    def complete(
        self, prompt: str, *, tier: Tier, timeout: float, model: str | None = None, effort: str | None = None
    ) -> str:
        """Returns pi's answer. The person's usual model serves every tier."""
        named = ["--model", model] if model else []
        thinking = ["--thinking", "xhigh" if effort == "max" else effort] if effort else []
        with tempfile.TemporaryDirectory(prefix="self-evolve-") as empty:
            finished = run_child(
                ["pi", *_PLAIN, *named, *thinking], name="pi", stdin=prompt, timeout=timeout, folder=Path(empty)
            )
        if finished.exit_code or not finished.stdout.strip():
            raise failures.NoUsableAnswer("pi", failures.with_quote("it gave no answer", finished.stderr, prompt))
        return finished.stdout
