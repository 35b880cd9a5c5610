"""The part of a stage that is the same on every host. A host supplies its model's first step, and its skill list."""

import re
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import Event, Lock
from typing import ClassVar, TypeVar

from self_evolve.errors import Problem
from self_evolve.hosts.common.model.protocol import Call, HostModel
from self_evolve.hosts.common.replay.conversation import Fork
from self_evolve.hosts.common.replay.stage import CONCURRENT_TRIALS, MOST_STEPS, Attempt
from self_evolve.hosts.common.replay.stand_ins import WORD_JOINER, StandIn, without_mentions
from self_evolve.hosts.common.replay.steps import Step
from self_evolve.models import failures

_GO_ON = (
    "\n\nYou have already done the following, and it showed nothing that changes the task. "
    "Do not look around any further: take the next step.\n"
)
_LONGEST_LOOK = 300
_CODES_OF_ONE_TRIAL = ("MODEL_TIMEOUT", "MODEL_FAILED", "AGENT_NOT_FOUND")

_Trial = TypeVar("_Trial")
_Result = TypeVar("_Result")


def unavailable(name: str, cause: str, remedy: str) -> Problem:
    return Problem(
        "REPLAY_UNAVAILABLE",
        f"Could not replay on {name}: {cause.rstrip('.')}.",
        f"{remedy}, or use `--validation-mode judge`.",
        consequence="Nothing was sent.",
    )


class HostStage(ABC):
    plain_model: ClassVar[type[HostModel]]
    obeys_disable_model_invocation: ClassVar[bool] = False
    """Whether that frontmatter key hides a skill from the host's model."""
    has_one_folder: ClassVar[bool] = False
    """Whether all trials run in the stage's folder, as those of one server do."""
    why_name_only = ("The host shows its model only the name of this skill", "Name it for the task that should load it")
    """The cause and the remedy, for a skill that is listed without its description."""

    def __init__(self, call: Call, skills: Sequence[StandIn], timeout: float) -> None:
        self.call = call
        self.skills = skills
        self.calls = 0
        self._counting = Lock()
        self._timeout = timeout

    @abstractmethod
    def set_up(self, cleanup: ExitStack) -> None:
        """Stages the skills and makes sure that the host starts."""

    @abstractmethod
    def first_step(self, call: Call, prompt: str) -> Step | None:
        """Returns the model's first reply, with none of it carried out. None if the host broke."""

    @abstractmethod
    def next_step(self, call: Call, fork: Fork, instructions: str) -> Step | None:
        """Returns the model's next reply in a copy of that conversation, like `first_step`.

        The call's scratch folder is its own. The instructions take the place of any that the host would load.
        """

    @abstractmethod
    def shown(self, call: Call) -> dict[str, str]:
        """Returns the description that the model would be given for each skill that it is told of. Asks no model."""

    def why_hidden(self, name: str) -> str:
        cause, remedy = self._hidden(name) or ("", "")
        return cause and f"{cause}, so rewording the description cannot help. {remedy}."

    def route(self, queries: Sequence[str]) -> list[tuple[str, ...] | None]:
        return self._each(self._route, queries)

    def act(self, prompts: Sequence[str]) -> list[Attempt | None]:
        return self._each(self._act, prompts)

    def go_on(self, trials: Sequence[tuple[Fork, str]]) -> list[Attempt | None]:
        return self._each(self._go_on, trials)

    def check_status(self, status: int | None) -> None:
        """Raises the Problem for a refusal that every other trial would meet too."""
        if status:
            raise failures.from_status(self.call.name, status, f"HTTP {status}", self.plain_model.how_to_log_in)

    def check_start(self, *arguments: str) -> str:
        finished = self.call.run(*arguments)
        if finished.exit_code:
            cause = failures.with_quote(f"it exited with code {finished.exit_code}", finished.stderr, prompt="")
            raise failures.NoUsableAnswer(self.call.name, cause)
        return finished.stdout

    def _hidden(self, name: str) -> tuple[str, str] | None:
        host = self.call.name
        skill = next((skill for skill in self.skills if skill.name == name and skill.folder), None)
        if not skill:
            return f"{name} could not be staged", "It needs UTF-8 text, and a name that no other skill has"
        if not (self._shown and skill.document.description) or self._shown.get(skill.folder):
            return None
        if skill.folder in self._shown:
            return self.why_name_only
        for key in ("disable-model-invocation", "paths"):
            if skill.document.fields.get(key):
                return f"{host} does not offer {name} to its model, because it sets `{key}`", "Remove that key"
        return (
            f"{host} does not offer {name} to its model",
            f"Check that the skill is turned on in {host}, and run `self-evolve catalog`",
        )

    @cached_property
    def _shown(self) -> dict[str, str]:
        """The result of `shown`. Empty where the list cannot be read, which is no evidence that anything is hidden."""
        try:
            return self.shown(replace(self.call, started=time.monotonic()))
        except (Problem, OSError, ValueError):
            return {}

    def _route(self, query: str, cancelled: Event) -> tuple[str, ...] | None:
        if not (step := self._step(query, cancelled)):
            return None
        names = {skill.folder: skill.name for skill in self.skills}
        return tuple(dict.fromkeys(names.get(skill, skill) for use in step.tool_uses for skill in use.skills))

    def _act(self, prompt: str, cancelled: Event) -> Attempt | None:
        """Returns the agent's first real actions. After a mere look, it is asked afresh and told that it has looked."""
        looks: list[str] = []
        for _ in range(MOST_STEPS):
            told = _GO_ON + "\n".join(f"- {look[:_LONGEST_LOOK]}" for look in looks) if looks else ""
            if not (step := self._step(prompt + told, cancelled)):
                return None
            actions = [use.action.replace(WORD_JOINER, "") for use in step.tool_uses if not use.only_looks]
            if actions or not step.tool_uses:
                return Attempt(tuple(actions), step.reply.replace(WORD_JOINER, ""))
            looks += [use.action for use in step.tool_uses]
        return Attempt(tuple(dict.fromkeys(looks)), "")

    def _go_on(self, trial: tuple[Fork, str], cancelled: Event) -> Attempt | None:
        fork, instructions = trial
        with tempfile.TemporaryDirectory(dir=self.call.scratch, ignore_cleanup_errors=True) as scratch:
            folder = self.call.folder if self.has_one_folder else Path(scratch, "project")
            folder.mkdir(exist_ok=True)
            # The host tells its model where it runs, and the conversation has to agree with that.
            moved = fork.rewritten(lambda text: _moved(text, fork.folder, str(folder)))
            moved = Fork(moved.past, without_mentions(moved.prompt))
            own = replace(self.call, scratch=Path(scratch), folder=folder)
            step = self._counted(lambda call: self.next_step(call, moved, instructions), own, cancelled)
        if not step:
            return None
        texts = (step.reply, *(use.action for use in step.tool_uses))
        reply, *actions = (text.replace(WORD_JOINER, "").replace(str(folder), fork.folder or ".") for text in texts)
        return Attempt(tuple(actions), reply)

    def _step(self, prompt: str, cancelled: Event) -> Step | None:
        return self._counted(lambda call: self.first_step(call, without_mentions(prompt)), self.call, cancelled)

    def _counted(self, ask: Callable[[Call], Step | None], call: Call, cancelled: Event) -> Step | None:
        if cancelled.is_set():
            return None
        with self._counting:
            self.calls += 1
        try:
            step = ask(replace(call, timeout=self._timeout, started=time.monotonic(), cancelled=cancelled))
        except Problem as problem:
            if problem.code in _CODES_OF_ONE_TRIAL:
                return None
            # Here rather than in the waiting thread, or this one would start another trial first.
            cancelled.set()
            raise
        return step if step and (step.tool_uses or step.reply.strip()) else None

    def _each(self, run: Callable[[_Trial, Event], _Result], trials: Sequence[_Trial]) -> list[_Result]:
        cancelled = Event()
        with ThreadPoolExecutor(CONCURRENT_TRIALS) as pool:
            try:
                futures = [pool.submit(run, trial, cancelled) for trial in trials]
                for future in as_completed(futures):
                    future.result()
            finally:
                # Ctrl-C reaches this thread alone.
                cancelled.set()
        return [future.result() for future in futures]


def _moved(text: str, old: str, new: str) -> str:
    return re.sub(rf"(?<![\w./-]){re.escape(old)}(?![\w-])", lambda _: new, text) if Path(old).name else text
