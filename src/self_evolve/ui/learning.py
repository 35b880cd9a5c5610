"""Choosing a model, and running `learn`."""

from contextlib import suppress

from self_evolve.control import values
from self_evolve.errors import Problem
from self_evolve.hosts.models import provider_advice
from self_evolve.hosts.names import HOSTS
from self_evolve.text.sentences import counted
from self_evolve.ui.controller import Controller
from self_evolve.ui.dialogs import Choice, Confirm, Prompt
from self_evolve.ui.words import MUTED, text
from self_evolve.ui.worker import as_blocking
from self_evolve.workflows import consent, learn, preferences

_ANOTHER = "another"
_SPECS = "URL#MODEL for an OpenAI-compatible endpoint, command:CMD for a program, or HOST:MODEL, such as claude:haiku."
_PERIODS = {"30d": "The last 30 days", "7d": "The last 7 days", "90d": "The last 90 days", "all": "All of it"}


async def choose_model(controller: Controller) -> str | None:
    choice = await controller.workers.deciding.call(preferences.model_choice)
    options = {host: (HOSTS[host], "your login, no key needed") for host in choice.logged_in_hosts}
    options["offline"] = ("Offline", "finds the plain cases; nothing leaves this machine")
    options[_ANOTHER] = ("Another…", "an endpoint, a command, or a host's model")
    labels = {spec: text(f"{name:<13}", (about, MUTED)) for spec, (name, about) in options.items()}
    spec = await controller.ask(Choice("Choose a model", consent.WHY_A_MODEL, labels))
    if spec == _ANOTHER:
        spec = await controller.ask(Prompt("Which model?", _SPECS, _valid_spec, verb="Go on"))
    if not spec:
        return None
    destination = preferences.destination_of(spec)
    if destination and not await controller.ask(Confirm("Use this model?", consent.disclosure(destination), "Use it")):
        return None
    await controller.change(preferences.choose_model, spec)
    overridden = "But SELF_EVOLVE_MODEL overrides your choice." * choice.from_variable
    chosen = f"The model is {destination}." if destination else consent.disclosure(None)
    return " ".join(filter(None, [chosen, overridden, provider_advice()]))


def _valid_spec(spec: str) -> str:
    preferences.destination_of(spec)
    return spec.strip()


async def begin_learning(controller: Controller) -> None:
    controller.require_no_job()
    choice = await controller.workers.deciding.call(preferences.model_choice)
    if not choice.chosen and not (controller.overview and controller.overview.agent_shell):
        if not (chosen := await choose_model(controller)):
            return
        controller.tell(chosen)
    about = "It reads your agents' history and drafts changes for you to review. It applies none."
    if period := await controller.ask(Choice("Learn from how far back?", about, _PERIODS, "Learn")):
        controller.start_job("Learning", lambda: _learn(controller, values.since(period)))


async def _learn(controller: Controller, since: float) -> str:
    async def agrees(estimate: learn.Estimate) -> bool:
        choice = await controller.workers.deciding.call(preferences.model_choice)
        if choice.agreed and choice.error_lines == "unasked":
            with suppress(Problem):  # Nobody answered in time, so the question comes again.
                send = await controller.ask_when_idle(Confirm("Send error lines too?", consent.ERROR_LINES, "Send"))
                await controller.workers.deciding.call(preferences.answer_about_error_lines, send=bool(send))
        if choice.agreed and not consent.is_large(estimate):
            return True
        said = [consent.disclosure(estimate.destination), consent.estimate_in_words(estimate)]
        try:
            if not await controller.ask_when_idle(
                Confirm("Send them?", "\n\n".join([*said, "If not, this run stays offline."]), "Send")
            ):
                return False
        except Problem:  # Nobody answered in time.
            return False
        if not choice.agreed:
            await controller.workers.deciding.call(preferences.agree_to_current_model)
        return True

    learned = await controller.workers.job.call(
        learn.learn,
        since,
        offline=False,
        max_calls=None,
        progress=controller.progress.advance,
        agree=as_blocking(agrees),
    )
    covered = learned.covered
    left_out = " ".join([*learned.left_out.reasons, learned.left_out.next_step or ""])
    if not covered.turns:
        return f"Found no typed turns. {left_out or 'Try a longer period, or see Diagnostics under Activity.'}"
    reader = f"with {counted(learned.llm_calls, 'model call')}" if learned.reader == "model" else "offline"
    waiting = len(learned.recommendations)
    result = f"{counted(waiting, 'recommendation')} to review: press 2." if waiting else "Nothing to review yet."
    if unworded := sum(lesson.needs_wording for lesson in learned.lessons):
        result += f" {counted(unworded, 'lesson')} to word: press 6."
    unread = learned.newly_read.unreadable
    trouble = f"{counted(unread, 'transcript')} could not be read; see Diagnostics under Activity." if unread else ""
    read = f"Read {counted(covered.turns, 'typed turn')} in {counted(covered.sessions, 'session')}, {reader}."
    return " ".join(filter(None, [read, result, trouble, left_out, *learned.ledger_problems, *learned.team_problems]))
