"""Asks a model for candidates, and turns its edits into bytes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Struct

from self_evolve.errors import Problem
from self_evolve.library.catalog import Skill
from self_evolve.models.prompts import answer_as, build_prompt
from self_evolve.prove.cases.cases import MOST_OPEN_CASES, Case
from self_evolve.prove.search.scopes import Scope, Surface, fault_in, most_words, what_may_change
from self_evolve.prove.testers import AskOne
from self_evolve.prove.versions import MAIN, Version
from self_evolve.skills import edit
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import one_line

_MOST_COMPETITORS = 12
_MOST_BODY = 8000
_MOST_FILE = 60_000


class _Edit(Struct, frozen=True):
    replace: str
    find: str = ""
    file: str = MAIN


class Proposal(Struct, frozen=True, omit_defaults=True):
    description: str = ""
    edits: tuple[_Edit, ...] = ()
    rationale: str = ""
    confidence: float = 0.5


class _Answer(Struct):
    candidates: list[Any]


class Candidate(Struct, frozen=True):
    proposal: Proposal
    version: Version
    fault: str
    """Why it failed the static checks, or ""."""


@dataclass
class Proposer:
    ask: AskOne
    original: Version
    folder_name: str
    scope: Scope
    surface: Surface
    competitors: Sequence[Skill]
    context: dict[str, Any]

    def propose(
        self, count: int, failing: Sequence[Case], passing: Sequence[Case], earlier: list[dict[str, Any]]
    ) -> list[Candidate]:
        role, subject = self._prompt_and_data()
        sides = {"failing": failing, "passing": passing}
        cases = {name: [*map(_case_listing, side[:MOST_OPEN_CASES])] for name, side in sides.items()}
        data = {**subject, **self.context, **cases, "earlier_tries": earlier, "count": count}
        proposals = []
        for item in answer_as(_Answer, self.ask(build_prompt(__package__, role, data))).candidates:
            with suppress(msgspec.ValidationError):
                proposals.append(msgspec.convert(item, Proposal, strict=False))
        return [self._candidate(proposal) for proposal in proposals[:count]]

    def _prompt_and_data(self) -> tuple[str, dict[str, Any]]:
        if self.scope != "description":
            files = {name: cleaned(text)[:_MOST_FILE] for name, text in self.original.texts.items()}
            return "body_proposer", {"files": files, "may_change": what_may_change(self.scope, self.surface)}
        near = self.competitors[:_MOST_COMPETITORS]
        return "description_proposer", {
            "skill": {"name": self.original.name, "description": cleaned(self.original.description)},
            "body": self.original.instructions[:_MOST_BODY],
            "most_words": most_words(self.original.description),
            "competitors": [{"name": s.name, "description": one_line(cleaned(s.description), 400)} for s in near],
        }

    def _candidate(self, proposal: Proposal) -> Candidate:
        rationale, confidence = one_line(cleaned(proposal.rationale), 300), max(0.0, min(1.0, proposal.confidence))
        proposal, version = msgspec.structs.replace(proposal, rationale=rationale, confidence=confidence), self.original
        try:
            if self.scope == "description":
                version = version.changed(
                    MAIN, edit.set_description(version.main, " ".join(proposal.description.split()))
                )
            for one in proposal.edits if self.scope != "description" else ():
                if one.file not in version.files:
                    return Candidate(proposal, self.original, "It edits a file that was not offered.")
                version = version.changed(one.file, _apply_edit(version.files[one.file], one))
        except Problem as problem:
            return Candidate(proposal, self.original, problem.message)
        return Candidate(
            proposal, version, fault_in(self.original, version, self.scope, self.surface, self.folder_name)
        )


def _apply_edit(data: bytes, one: _Edit) -> bytes:
    if one.find:
        return edit.replace_text(data, one.find, one.replace)
    newline = b"\r\n" if b"\r\n" in data else b"\n"
    added = newline.join(line.encode(errors="replace") for line in one.replace.strip("\r\n").splitlines())
    continues_block = one.replace.startswith(("|", "- ")) and data.rstrip().rsplit(b"\n", 1)[-1][:1] == added[:1]
    gap = b"" if continues_block or data.endswith(newline * 2) else newline
    return data + (b"" if data.endswith(b"\n") else newline) + gap + added + newline


def _case_listing(case: Case) -> dict[str, Any]:
    if case.check:
        return {"request": case.query} | {
            name: text for name, text in msgspec.structs.asdict(case.check).items() if text and name != "incident"
        }
    return {"request": case.query, "should_load": case.should_trigger}
