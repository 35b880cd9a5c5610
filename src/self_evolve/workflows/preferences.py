"""Shows and changes the model, budgets, retention, and the places where self-evolve may write."""

import os
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from self_evolve.control import limits, projects
from self_evolve.control import settings as settings_store
from self_evolve.control.settings import Settings
from self_evolve.errors import Problem
from self_evolve.hosts.models import logged_in_hosts, open_model, remember_provider
from self_evolve.ledger import draft_files
from self_evolve.library.library import Library
from self_evolve.library.places import global_root_choices
from self_evolve.recommend.refresh import refresh_pending
from self_evolve.store import activity
from self_evolve.store.database import Database, transaction
from self_evolve.store.folder import state_folder
from self_evolve.workflows.data.retention import expire
from self_evolve.workflows.state import open_state, require_person
from self_evolve.workflows.status import shown_model


class ModelChoice(Struct, frozen=True):
    model: str
    chosen: bool
    from_variable: bool
    destination: str | None
    agreed: bool
    logged_in_hosts: list[str]
    error_lines: str = "sent"
    """`sent`, `refused`, or `unasked` for a person who agreed before any was sent."""


def current_settings() -> Settings:
    with open_state(create=False) as db:
        return settings_store.load(db)


def model_choice() -> ModelChoice:
    settings = current_settings()
    spec = settings.model_spec
    return ModelChoice(
        model=shown_model(spec),
        chosen=spec is not None,
        from_variable=spec != settings.model,
        destination=destination_of(spec or "offline"),
        agreed=settings.has_agreed_to(spec),
        logged_in_hosts=logged_in_hosts(),
        error_lines=settings.error_lines,
    )


def destination_of(spec: str) -> str | None:
    model = open_model(spec)
    return model.destination if model else None


def choose_model(spec: str) -> None:
    spec = spec.strip()
    if destination_of(spec):
        require_person("choose where excerpts are sent")
    with open_state() as db, transaction(db):
        if settings_store.load(db).model != spec:
            settings_store.close_generation(db)
        _change(
            db, "The model was chosen.", model=spec, agreed_model=settings_store.fingerprint(spec), error_lines="sent"
        )
        remember_provider(spec)


def agree_to_current_model() -> None:
    with open_state() as db, transaction(db):
        settings_store.change(
            db, agreed_model=settings_store.fingerprint(settings_store.load(db).model_spec), error_lines="sent"
        )


def answer_about_error_lines(*, send: bool) -> None:
    if send:
        require_person("let error lines be sent to the model")
    with open_state() as db, transaction(db):
        _change(db, f"Error lines are {'now' if send else 'not'} sent.", error_lines="sent" if send else "refused")


def budget(**changes: Any) -> dict[str, Any]:
    before = current_settings()
    if any(isinstance(value, int) and value > getattr(before, name) for name, value in changes.items()):
        require_person("raise a budget")
    if before.quiet_hours and changes.get("quiet_hours", before.quiet_hours) != before.quiet_hours:
        require_person("change quiet hours")
    with open_state(create=bool(changes)) as db:
        if changes:
            with transaction(db):
                _change(db, "A budget was changed.", **changes)
        settings = settings_store.load(db)
        return {
            "calls_per_hour": settings.calls_per_hour,
            "calls_used": limits.calls_used(db),
            "drafts_per_day": settings.drafts_per_day,
            "drafts_used": limits.drafts_used(db),
            "quiet_hours": settings.quiet_hours or None,
            "faults": limits.recent_faults(db),
            "breaker_open": settings.breaker_open,
        }


def retention(**changes: int) -> dict[str, int]:
    if changes:
        require_person("change how long data is kept")
        with open_state() as db:
            with transaction(db):
                _change(db, "Retention was changed.", **changes)
            expire(db)
    settings = current_settings()
    return {name: getattr(settings, name) for name in ("evidence_days", "lesson_days", "decision_days", "export_hours")}


def set_headless_counted(*, counted: bool) -> None:
    if counted:
        require_person("let scripted runs count as evidence")
    with open_state() as db, transaction(db):
        _change(db, f"Headless runs {'now' if counted else 'no longer'} count as evidence.", count_headless=counted)


def creation_root(path: Path | None) -> dict[str, Any]:
    if path is not None:
        require_person("choose where new global skills go")
        real = _writable_root(path.expanduser().absolute(), must_exist=False)
        with open_state() as db:
            _refuse_if_in_a_project(db, real)
            with transaction(db):
                _change(db, "The folder for new global skills was chosen.", creation_root=str(real))
            draft_files.sync_all_with_files(db)
            refresh_pending(db)
    choices = {str(root): hosts for root, hosts in global_root_choices().items()}
    return {"creation_root": current_settings().creation_root, "choices": choices}


def allowlist() -> dict[str, list[str]]:
    with open_state(create=False) as db:
        settings = settings_store.load(db)
        leads = {skill.link_root for skill in Library(db, settings, None).skills if skill.not_a_target}
        return {"roots": list(settings.allowlist), "suggested": sorted(str(root) for root in leads if root)}


def change_allowlist(path: Path, *, allowed: bool) -> None:
    path = path.expanduser()
    if not path.is_absolute():
        raise Problem("INVALID_FLAG", f"{path} is not an absolute path.", f"Use {path.absolute()}, if you mean that.")
    if allowed:
        require_person("allow writing in another folder")
    real = str(_writable_root(path, must_exist=True) if allowed else os.path.realpath(path))
    with open_state() as db, transaction(db):
        roots = set(settings_store.load(db).allowlist)
        if not allowed and not roots & {real, str(path)}:
            raise Problem("NOT_FOUND", f"{path} is not on the allowlist.", "self-evolve allowlist list")
        _change(
            db, "The allowlist was changed.", allowlist=sorted(roots | {real} if allowed else roots - {real, str(path)})
        )


def _change(db: Database, message: str, **values: Any) -> None:
    try:
        msgspec.convert(values, Settings)
    except msgspec.ValidationError as error:
        raise Problem("INVALID_FLAG", f"That value cannot be used: {error}.", "See the command's --help.") from error
    settings_store.change(db, **values)
    activity.record(db, "setting", message)


def _writable_root(path: Path, *, must_exist: bool) -> Path:
    real, state = Path(os.path.realpath(path)), state_folder().resolve()
    if not real.is_dir() and (must_exist or real.exists()):
        raise Problem("FILE_NOT_FOUND", f"{path} is not a folder.", "Give the folder that holds the skills' folders.")
    # Drafts and backups must stay outside every skill root.
    if Path.home().resolve().is_relative_to(real) or real.is_relative_to(state) or state.is_relative_to(real):
        message = f"{path} holds your home folder or self-evolve's own state, so it cannot be a root for skills."
        raise Problem("UNSAFE_PATH", message, "Give the folder that holds the skills' folders.")
    return real


def _refuse_if_in_a_project(db: Database, root: Path) -> None:
    for project in projects.every(db).values():
        library = Library(db, settings_store.load(db), project.id)
        if library.root and not library.is_home and root in library.skill_roots():
            message = f"{root} holds one project's skills, not global ones."
            raise Problem("UNSAFE_PATH", message, "`self-evolve creation-root` lists the hosts' global folders.")
