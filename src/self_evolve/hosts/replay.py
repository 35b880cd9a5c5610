"""Opens a stage: a scratch set-up of a real host, in which to try skills out."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.hosts.common.model.protocol import Call
from self_evolve.hosts.common.replay.host_stage import unavailable
from self_evolve.hosts.common.replay.stage import Stage, Staged
from self_evolve.hosts.common.replay.stand_ins import stand_ins
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import stage_class
from self_evolve.models.failures import NoUsableAnswer
from self_evolve.models.process import signals_as_exit

TRIAL_SECONDS = 120.0


@contextmanager
def open_stage(
    host: str, skills: Sequence[Staged], *, model: str | None = None, timeout: float = TRIAL_SECONDS
) -> Iterator[Stage]:
    """Yields a stage with these skills. `model` None is the person's usual one, and `timeout` is for each trial.

    Entering makes no model call, and raises REPLAY_UNAVAILABLE if the host cannot be started.
    """
    name, stage_type = HOSTS[host], stage_class(host)
    if not (program := shutil.which(host)):
        raise unavailable(name, f"there is no `{host}` on PATH", "Install it and put it on PATH")
    with signals_as_exit(), ExitStack() as cleanup:
        try:
            temporary = tempfile.TemporaryDirectory(prefix="self-evolve-replay-", ignore_cleanup_errors=True)
            scratch = Path(cleanup.enter_context(temporary)).resolve()
            project = scratch / "project"
            project.mkdir()
            call = Call(name, str(Path(program).absolute()), "strong", TRIAL_SECONDS, scratch, project, model)
            stage = stage_type(call, stand_ins(skills), timeout)
            stage.set_up(cleanup)
        except (Problem, OSError) as error:
            raise unavailable(name, _cause_of(error), f"Check that `{host}` works on its own") from None
        yield stage


def obeys_disable_model_invocation(host: str) -> bool:
    """Whether that frontmatter key hides a skill from the host's model. Starts no host."""
    return stage_class(host).obeys_disable_model_invocation


def _cause_of(error: Problem | OSError) -> str:
    if isinstance(error, OSError):
        return f"it could not be staged ({error.strerror})"
    return error.reason if isinstance(error, NoUsableAnswer) else error.cause
