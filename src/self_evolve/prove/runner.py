"""Sets up what a measurement runs on: the models, the host with the competing skills, and the count of calls."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from itertools import count

from self_evolve.control.run import CALL_TIMEOUT, Run
from self_evolve.errors import Problem
from self_evolve.hosts import replay
from self_evolve.hosts.common.replay.stage import Stage, Staged
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with
from self_evolve.library.catalog import Skill
from self_evolve.prove import verdicts
from self_evolve.prove.behaviour import JudgedBehaviour, ReplayedBehaviour
from self_evolve.prove.cases.cases import SIBLING_CASES, Case
from self_evolve.prove.cases.synthesis import write_more_like
from self_evolve.prove.options import Kind, Mode, Role, Roles
from self_evolve.prove.plan import Cost, cost_of_steps
from self_evolve.prove.resume import Journal, ResumableTester
from self_evolve.prove.store import mark_used, used_keys
from self_evolve.prove.testers import NO_CLEAR_ANSWER, AskOne, Tester, TrialCache
from self_evolve.prove.triggers import JudgedTriggers, ReplayedTriggers
from self_evolve.prove.versions import Version, as_known_before
from self_evolve.prove.veto import FOLLOW_UPS, VetoCheck
from self_evolve.recommend.proofs import Proof
from self_evolve.skills.document import parse
from self_evolve.store import activity
from self_evolve.text.sentences import counted, listed
from self_evolve.text.terms import likeness, terms

_MOST_STAGED = 300
_OPEN_STAGES = 3


class TrialRunner(ExitStack):
    """Runs one measurement's trials, on a host or with a judge, and counts their calls."""

    def __init__(
        self,
        run: Run,
        roles: Roles,
        subject: Version,
        others: Sequence[Skill],
        project: str | None,
        tell: Callable[[str, str], None],
    ) -> None:
        """`project` is None for a global skill. `tell` is called with each step's action and message."""
        super().__init__()
        self.run = run
        self.roles = roles
        self.project = project
        self.tell = tell
        self.host = roles.replay_host
        self.fallback_reason: str | None = None
        self.audit: list[dict[str, str]] = []
        own = frozenset(terms(f"{subject.name} {subject.description}"))
        named = {skill.name: skill for skill in others if skill.name != subject.name and skill.description}
        self.competitors = sorted(
            named.values(), key=lambda s: -likeness(own, frozenset(terms(f"{s.name} {s.description}")))
        )
        listing = repr([(skill.name, skill.description, skill.hosts) for skill in self.competitors])
        setting = hashlib.sha256(listing.encode()).hexdigest()
        self.cache, self.journal = TrialCache(run.db, setting), Journal(run, project, setting)
        self._characters = len(listing) + len(subject.instructions)
        self._used: list[tuple[str, str | None]] = []
        self._stages: dict[str, tuple[Stage, ExitStack]] = {}
        self.push(self._forget_a_bad_answer)

    def finish(self, proofs: Sequence[Proof] = ()) -> None:
        """Stores the trials and uses up the cases, unless so many calls broke that the run should be resumed."""
        if self.journal.calls_saved:
            self.note("resumed", f"An unfinished run had paid for {counted(self.journal.calls_saved, 'call')}.")
        if not any(proof.verdict == "untestable" and proof.unknowns for proof in proofs):
            with self.run.storing():
                self.cache.save()
                mark_used(self.run.db, self._used)
                self.journal.forget_all()

    def _forget_a_bad_answer(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, Problem) and error.code in ("MODEL_BAD_ANSWER", "MISSING_DATA"):
            self.journal.forget_last()

    def cost_of(self, steps: dict[str, int]) -> Cost:
        return cost_of_steps("host_replay" if self.host else "llm_judge", steps, self._characters)

    def choose_method(self, mode: Mode, version: Version) -> None:
        """Chooses between replay and the judge.

        It opens the host, with no call, and `auto` falls back if that fails.
        """
        try:
            if mode != "judge" and self.host is None:
                message = f"None of {listed([HOSTS[host] for host in hosts_with('replay')])} is there to replay on."
                raise Problem("REPLAY_UNAVAILABLE", message, "Install one, or use --validation-mode judge.")
            if mode != "judge":
                self.stage(version)
                return
        except Problem as problem:
            if mode == "replay" or problem.code != "REPLAY_UNAVAILABLE":
                raise
            self.fallback_reason = problem.message
        self.host = None

    def why_hidden(self, version: Version) -> str:
        is_disabled = str(parse(version.main).fields.get("disable-model-invocation")).lower() == "true"
        if is_disabled and (self.host is None or replay.obeys_disable_model_invocation(self.host)):
            return "It sets `disable-model-invocation`, so rewording the description cannot help. Remove that key."
        return self.stage(version).why_hidden(version.name) if self.host else ""

    def tester(self, kind: Kind) -> Tester:
        if self.host is None:
            return self.judge(kind, self.roles.judge)
        ask = self.asking_afresh(self.roles.judge)
        return ResumableTester(
            ReplayedTriggers(self) if kind == "trigger" else ReplayedBehaviour(self, ask), self.journal
        )

    def judge(self, kind: Kind, role: Role) -> Tester:
        ask, label = self.asking_afresh(role), role.label
        judge = JudgedTriggers(ask, label, self.competitors) if kind == "trigger" else JudgedBehaviour(ask, label)
        return ResumableTester(judge, self.journal, role.effort)

    def asking(self, role: Role) -> AskOne:
        """Returns a function that gets the answer to one prompt: an unfinished run's, or else the role's model's."""
        return lambda prompt: self.journal.answer((role.label, role.effort), prompt, self.asking_afresh(role))

    def asking_afresh(self, role: Role) -> AskOne:
        """Returns a function that sends one prompt to the role's model, and counts the call."""

        def ask(prompt: str) -> str:
            self.run.spend(1, f"Sent {counted(len(prompt), 'character')} to the model ({role.name or role.tier}).")
            return role.model.complete(
                prompt, tier=role.tier, timeout=CALL_TIMEOUT, model=role.name, effort=role.effort
            )

        return ask

    def can_spend(self, calls: int) -> bool:
        """What an unfinished run has paid for counts too, so that a resumed one decides as that did."""
        return self.run.calls_left() - self.journal.calls_saved >= calls

    def note(self, action: str, message: str) -> None:
        """Records a step in the audit trail, and reports it. `message` is stored, so it must hold no query."""
        self.audit.append({"action": action, "details": message})
        with self.run.storing():
            activity.record(self.run.db, action, message)
        self.tell(action, message)

    def used_cases(self, subject: str, cases: Sequence[Case]) -> set[Case]:
        """Returns those of the cases that an earlier search has used."""
        marks = used_keys(self.run.db, (case.mark(subject) for case in cases))
        return {case for case in cases if case.mark(subject) in marks}

    def mark_cases_used(self, subject: str, cases: Sequence[Case]) -> None:
        """Marks the cases as used once the run has finished, so that they are never sealed again."""
        self._used += [(case.mark(subject), case.project) for case in cases]

    def next_error_rate(self, kind: str, old: Version, new: Version) -> float:
        """Counts a try at these bytes. Each gets half the last one's rate, or trying again would prove anything."""
        tries = (hashlib.sha256(f"{kind} {old.digest} {new.digest} {n}".encode()).hexdigest() for n in count())
        earlier, mark = next((n, mark) for n, mark in enumerate(tries) if not used_keys(self.run.db, [mark]))
        self._used.append((mark, self.project))
        return verdicts.ERROR_RATE * 0.5**earlier

    def verdict(
        self,
        kind: Kind,
        versions: tuple[Version, Version],
        sealed: Sequence[Case],
        veto_cases: Sequence[Case],
        reserve: int,
    ) -> Proof:
        """Compares the versions on the sealed cases, then checks the veto cases."""
        old, new = versions
        tester = self.tester(kind)
        proof = verdicts.compare(tester, old, new, sealed, self.next_error_rate(kind, old, new) if sealed else 1)

        def more_like(lost: list[Case]) -> list[Case]:
            ask, known = self.asking(self.roles.teacher), as_known_before(old, new)
            try:
                return write_more_like(ask, known, self.competitors, lost, FOLLOW_UPS + 1)
            except Problem as problem:
                if problem.code not in NO_CLEAR_ANSWER:
                    raise
                return []

        follow_up = more_like if kind == "trigger" else None
        check = VetoCheck(tester, old, new, lambda calls: self.can_spend(calls + reserve), follow_up)
        proof = check.applied_to(proof, veto_cases)
        if kind == "trigger" and self.competitors and len(veto_cases) < SIBLING_CASES // 2:
            return verdicts.downgraded(
                proof, "Too few of its siblings' requests could be found to check that it leaves them."
            )
        return proof

    @property
    def destinations(self) -> list[str]:
        models = (role.model.destination for role in (self.roles.teacher, self.roles.judge))
        return list(dict.fromkeys([*models, *([f"the provider of {HOSTS[self.host]}"] if self.host else [])]))

    @property
    def label(self) -> str:
        return f"{HOSTS[self.host or '']}, with its default model"

    def spend(self, calls: int) -> None:
        self.run.spend(calls, f"Replayed {counted(calls, 'request')} on {HOSTS[self.host or '']}.")

    def stage(self, version: Version) -> Stage:
        """Returns the host, set up with that version and the competing skills."""
        assert self.host is not None
        if version.digest not in self._stages:
            if len(self._stages) >= _OPEN_STAGES:
                self._stages.pop(list(self._stages)[1])[1].close()  # The first is the original, which is needed last.
            staged = [Staged(version.name, version.main)] if version.files and version.is_skill else []
            for skill in [skill for skill in self.competitors if self.host in skill.hosts][:_MOST_STAGED]:
                with suppress(OSError):
                    staged.append(Staged(skill.name, skill.path.read_bytes()))
            closer = self.enter_context(ExitStack())
            self._stages[version.digest] = closer.enter_context(replay.open_stage(self.host, staged)), closer
        return self._stages[version.digest][0]
