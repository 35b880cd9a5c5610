"""Joins a transcript's events into exchanges: one typed turn, what came just before it, and what the agent did next."""

import hashlib
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct, field

from self_evolve.control.off_periods import OffPeriods
from self_evolve.errors import Problem
from self_evolve.history.authorship import split_by_author
from self_evolve.hosts.common.history.events import (
    Context,
    Event,
    Interrupt,
    Reply,
    SkillLoad,
    ToolCall,
    ToolResult,
    Turn,
)
from self_evolve.models.prompts import OWN_PROMPT_MARK
from self_evolve.skills.reading import why_misnamed

# Far more than is ever stored or sent, so that a secret is scrubbed whole before the text is cut to size.
_MOST_TEXT = 8000
_MOST_TURN = 40_000
_MOST_PASTED = 2000
_MOST_REPLY = 2000
_MOST_SUBJECT = 1000


class Step(Struct, gc=False):
    """One tool call and its result."""

    host: str
    key: str | int
    """Its call's key, or the smaller `id` made from that. `sync` needs no id, and so does not pay for the hash."""
    at: float
    tool: str
    subject: str
    outcome: str = "unknown"
    error: str = ""

    @property
    def id(self) -> int:
        return self.key if isinstance(self.key, int) else event_id(self.host, self.key)


class Exchange(Struct):
    id: int
    project: str
    host: str
    session: str
    position: int
    at: float
    text: str
    """The person's own words."""
    via: str
    headless: bool
    repeated: bool
    """It says nothing new: no words, or the same ones again, as after a rewind or a lost connection."""
    previous_reply: str
    follows_work: bool
    interrupted: bool
    """The person stopped or refused the agent just before."""
    skills_before: tuple[str, ...]
    pasted: str = ""
    folder: str = ""
    steps: list[Step] = field(default_factory=list)
    skills: list[str] = field(default_factory=list)

    @property
    def session_skills(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.skills_before, *self.skills]))


Locate = Callable[[Context], tuple[str, OffPeriods]]
"""Gives a context's project and Off periods."""


def event_id(host: str, key: str) -> int:
    digest = hashlib.blake2b(f"{host} {key}".encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def exchanges(host: str, events: Iterable[Event], locate: Locate) -> Iterator[Exchange]:
    """Yields an exchange for each typed turn, without anything that may have happened in an Off period."""
    errors: list[OSError | Problem] = []
    context, place = Context("", ""), None
    current: Exchange | None = None
    calls: dict[str, Step] = {}
    loaded: dict[str, None] = {}
    reply, reply_after, clock, position = "", 0.0, 0.0, 0
    worked = stopped = hidden = False
    for event in _until_an_error(events, errors):
        # `type(…) is` takes a fraction of the time of a failed `isinstance`, and this runs for every event.
        if type(event) is Context:
            if event.folder != context.folder and (misnamed := why_misnamed(event.folder)):
                errors.append(misnamed)
                break
            left, context, place = place, event, locate(event)
            if left and left[0] != place[0]:
                reply, loaded = "", {}  # They belong to the project that the session has left.
        elif place is None or (context.subagent and type(event) is not Turn):
            continue  # A subagent's only turns are the person's reasons for refusing its calls.
        elif type(event) is ToolCall:
            clock, worked = event.at, True
            hidden = place[1].hides(clock, clock)
            if current and not hidden:
                step = Step(host, event.key, clock, event.tool, event.subject[:_MOST_SUBJECT])
                current.steps.append(calls.setdefault(event.key, step))
        elif type(event) is ToolResult:
            if called := calls.pop(event.call, None):
                called.outcome, called.error = event.outcome, event.error
                stopped = event.outcome == "denied"
        elif type(event) is Reply:
            reply, reply_after, worked = event.text, clock, True
        elif type(event) is Interrupt:
            stopped = True
        elif type(event) is SkillLoad:
            if current and not hidden:
                loaded[event.name] = None
                current.skills.append(event.name)
        elif type(event) is Turn:
            before, current, position = current, None, position + 1
            authored = split_by_author(event.text[:_MOST_TURN])
            text = authored.own[:_MOST_TEXT]
            # A turn that the agent never got to finish is sent again, often with more added to it.
            is_resend = before is not None and (stopped or not worked or "mid-turn" in (event.via, before.via))
            if before:
                before.repeated |= is_resend and not worked and text.startswith(f"{before.text} ")
                yield before
            project, periods = place
            clock, hidden = event.at, periods.hides(event.at, event.at)
            if not hidden and not event.text.startswith(OWN_PROMPT_MARK):
                current = Exchange(
                    id=event_id(host, event.key),
                    project=project,
                    host=host,
                    session=context.session,
                    position=position,
                    at=event.at,
                    text=text,
                    via=event.via,
                    headless=context.headless,
                    repeated=event.resent or not text or (is_resend and before is not None and before.text == text),
                    previous_reply="" if periods.hides(reply_after, event.at) else reply[-_MOST_REPLY:],
                    follows_work=worked or position > 1,
                    interrupted=stopped,
                    skills_before=tuple(loaded),
                    pasted=authored.pasted[:_MOST_PASTED],
                    folder=context.folder,
                )
            reply, worked, stopped = "", False, False
    if current:
        yield current
    if errors:
        raise errors[0]


def _until_an_error(events: Iterable[Event], errors: list[OSError | Problem]) -> Iterator[Event]:
    """Yields the events, and keeps an error for later, so that the turn before it is not lost."""
    try:
        yield from events
    except (OSError, Problem) as error:
        errors.append(error)
