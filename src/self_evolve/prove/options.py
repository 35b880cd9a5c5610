"""The options of `improve` and `prove`, and the model that they choose for each role."""

import shutil
from pathlib import Path
from typing import Literal

from msgspec import Struct

from self_evolve.control.settings import Settings
from self_evolve.errors import Problem
from self_evolve.hosts.common.model.protocol import HostModel
from self_evolve.hosts.models import open_model
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.pi import PiModel
from self_evolve.hosts.registry import agents, hosts_with
from self_evolve.models.base import Model, Tier
from self_evolve.prove.search.scopes import Scope, Surface

Effort = Literal["low", "medium", "high", "max"]
Kind = Literal["trigger", "behaviour"]
Mode = Literal["auto", "replay", "judge"]

_TIERS: dict[str, Tier] = {"haiku": "cheap", "sonnet": "gate", "opus": "strong"}


class Options(Struct, frozen=True):
    skill: str | None = None
    skill_path: Path | None = None
    scope: Scope = "description"
    surface: Surface = "both"
    eval_set: Path | None = None
    agent: str | None = None
    teacher_agent: str | None = None
    student_agent: str | None = None
    mode: Mode = "auto"
    dry_run: bool = False
    yes: bool = False
    confidence: float = 0.6
    pareto: bool = True
    candidates: int | None = None
    max_iterations: int | None = None
    max_calls: int | None = None
    token_efficiency: bool = False
    with_baseline: bool = False
    full_model: bool = False
    proposal_model: str | None = None
    teacher_effort: Effort | None = None
    validation_model: str | None = None
    gate_model: str | None = None
    gate_effort: Effort | None = None
    adaptive_gate: bool = False
    sync_first: bool = False
    sync_force: bool = False
    task_description: str = ""
    few_shot: tuple[Path, ...] = ()
    review: bool = False
    may_fork: bool = True
    """Whether whole conversations may be sent. They may not where nobody can be asked, unless `--yes` says so."""

    @property
    def kind(self) -> Kind:
        return "trigger" if self.scope == "description" else "behaviour"

    def require_consistent(self) -> None:
        ungated = self.full_model and not self.gate_model
        clashes = {
            "--sync-force needs --sync-first.": self.sync_force and not self.sync_first,
            "With --full-model, --adaptive-gate and --gate-effort need --gate-model.": ungated
            and (self.adaptive_gate or self.gate_effort),
            "A package search cannot use --validation-mode judge.": self.scope == "package" and self.mode == "judge",
        }
        for message in (message for message, holds in clashes.items() if holds):
            raise Problem("INVALID_FLAG", message, "self-evolve improve --help")


class Role(Struct, frozen=True):
    """A model, with the tier or name and the effort to ask it with."""

    model: Model
    tier: Tier
    name: str | None = None
    effort: str | None = None

    @property
    def label(self) -> str:
        return f"{self.model.destination}, {self.name or self.tier + ' tier'}"


class Roles(Struct, frozen=True):
    """The model for each job: the teacher writes cases and candidates, the judge scores, and a gate checks again."""

    teacher: Role
    judge: Role
    gate: Role | None
    strict_gate: Role
    replay_host: str | None
    warnings: tuple[str, ...] = ()


def roles_for(options: Options, settings: Settings) -> Roles:
    teacher_spec, student_spec = (
        _model_spec(agent or options.agent, settings) for agent in (options.teacher_agent, options.student_agent)
    )
    teacher, student = _open(teacher_spec), _open(student_spec)
    rewrites = options.scope in ("routing", "body", "package")
    base = "opus" if options.full_model else "haiku"
    # An endpoint may refuse an effort that nobody asked for.
    usual_effort = "high" if rewrites and teacher_spec.partition(":")[0] in HOSTS else None
    has_gate = options.gate_model or not options.full_model
    named = student_spec.partition(":")[0]
    on_path = next((host for host in agents() if host in hosts_with("replay") and shutil.which(host)), None)
    asked_for = ((teacher, options.proposal_model), (student, options.validation_model), (student, options.gate_model))
    only_tiers = {name: model for model, name in asked_for if name in _TIERS and not _knows(model, name)}
    return Roles(
        teacher=_role(
            teacher, options.proposal_model, "opus" if rewrites else base, options.teacher_effort or usual_effort
        ),
        judge=_role(student, options.validation_model, base),
        gate=_role(student, options.gate_model, "sonnet", options.gate_effort) if has_gate else None,
        strict_gate=_role(student, None, "opus", "max" if options.gate_effort == "max" else "high"),
        replay_host=named if named in hosts_with("replay") else None if named in agents() else on_path,
        warnings=tuple(
            f"{model.name} has no model called {name}, so its {_TIERS[name]} tier is used. A full name is passed on."
            for name, model in only_tiers.items()
            if name and isinstance(model, HostModel)
        ),
    )


def _role(model: Model, asked_for: str | None, usual: str, effort: str | None = None) -> Role:
    """A tier's name stands for the tier, unless the person asked for it and the host has a model of that name."""
    name = asked_for or usual
    is_passed_on = name not in _TIERS or _knows(model, asked_for)
    return Role(model, _TIERS.get(name, "strong"), name if is_passed_on else None, effort)


def _knows(model: Model, name: str | None) -> bool:
    return isinstance(model, HostModel) and name in model.aliases


def _model_spec(agent: str | None, settings: Settings) -> str:
    """Returns the model that the flag names, else the person's own, else the first agent on PATH."""
    chosen = settings.model_spec
    if agent and chosen and chosen.partition(":")[0] == agent:
        return chosen
    spec = agent or chosen or next((name for name in agents() if shutil.which(name)), None)
    if spec is None or spec == "offline":
        cause = "You have chosen to stay offline" if spec else "No coding agent is on PATH and no model is chosen"
        raise Problem(
            "AGENT_NOT_FOUND", f"{cause}, and measuring needs a model.", "Pass --agent, or run: self-evolve model"
        )
    return spec


def _open(spec: str) -> Model:
    program = spec.partition(":")[0]
    if program in agents() and not shutil.which(program):
        raise Problem("AGENT_NOT_FOUND", f"{program} is not on PATH.", "Install it, or name another with --agent.")
    model = PiModel() if spec == "pi" else open_model(spec)
    assert model is not None
    return model
