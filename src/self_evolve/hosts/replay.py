"""Opens a stage on a real host."""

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
from self_evolve.models.process import termination_unwinds

TRIAL_SECONDS = 120.0


@contextmanager
def open_stage(
    host: str, skills: Sequence[Staged], *, model: str | None = None, timeout: float = TRIAL_SECONDS
) -> Iterator[Stage]:
    """`model` None is the person's usual one, and `timeout` is the deadline of each trial.

    Entering makes no model call, and raises REPLAY_UNAVAILABLE if the host cannot be started.
    """
    name, stage_type = HOSTS[host], stage_class(host)
    if not (program := shutil.which(host)):
        raise unavailable(name, f"there is no `{host}` on PATH", "Install it and put it on PATH")
    with termination_unwinds(), ExitStack() as cleanup:
        try:
            temporary = tempfile.TemporaryDirectory(prefix="self-evolve-replay-", ignore_cleanup_errors=True)
            scratch = Path(cleanup.enter_context(temporary)).resolve()
            project = scratch / "project"
            project.mkdir()
            call = Call(name, str(Path(program).absolute()), "strong", TRIAL_SECONDS, scratch, project, model)
            stage = stage_type(call, stand_ins(skills), timeout)
            stage.set_up(cleanup)
        except (Problem, OSError) as error:
            cause = error.message if isinstance(error, Problem) else f"it could not be staged ({error.strerror})"
            cause = cause.removeprefix(f"No usable answer came from {name}: ").removesuffix(" Nothing was sent.")
            raise unavailable(name, cause, f"Check that `{host}` works on its own") from None
        yield stage
