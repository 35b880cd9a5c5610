"""The parts of selftune's interface: `--yes`, the fields of a result, `evolve rollback` and `eval generate`."""

import time
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from self_evolve.control import settings as settings_store
from self_evolve.control.project_identity import known_project
from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.prove.cases.cases import OPEN_CASES, SEALED_CASES
from self_evolve.prove.cases.eval_sets import default_path, personal_path, save_eval_set
from self_evolve.prove.cases.from_history import requests_for
from self_evolve.prove.cases.synthesis import write_trigger_cases
from self_evolve.prove.improvement import Improvement
from self_evolve.prove.options import Options, roles_for
from self_evolve.prove.runner import TrialRunner
from self_evolve.prove.search.scopes import description_quality
from self_evolve.prove.subject import find_subject
from self_evolve.prove.versions import MAIN, read_version
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import diff
from self_evolve.skills.document import parse
from self_evolve.skills.reading import read
from self_evolve.store import activity
from self_evolve.store.database import transaction
from self_evolve.text.commands import command_line
from self_evolve.text.times import iso
from self_evolve.workflows import decide
from self_evolve.workflows.review import approval_of
from self_evolve.workflows.state import open_state


def deploy(found: Improvement) -> None:
    """Applies the finalist for `--yes`, which has decided ahead, but only if it is proven."""
    if found.recommendation and found.recommendation.verdict == "proven":
        decide.approve(found.recommendation.id, approval_of(found.recommendation))


def summary(found: Improvement, options: Options, elapsed: float, *, verbose: bool) -> dict[str, Any]:
    """Returns the result of `improve`, with selftune's field names."""
    proof, finalist, filed = found.proof, found.finalist, found.recommendation
    with open_state(create=False) as db:
        deployed = filed is not None and recommendations.find(db, filed.id).state == "applied"
    new = finalist.candidate.version if finalist else found.original
    before = proof.before if proof and proof.before is not None else found.open_rate
    after = proof.after if proof and proof.after is not None else before
    change = None if before is None or after is None else round(after - before, 3)
    audit = [
        *found.audit,
        *([{"action": "deployed", "details": f"Recommendation {filed.id} was applied."}] if filed and deployed else []),
    ]
    result: dict[str, Any] = {
        "skill": found.original.name,
        "scope": options.scope,
        "deployed": deployed,
        "verdict": proof.verdict if proof else "untested",
        "reason": found.reason,
        "before": before,
        "after": after,
        "net_change": change,
        "improved": bool(proof and proof.verdict == "proven"),
        "regressions": proof.losses if proof else 0,
        "new_passes": proof.wins if proof else 0,
        "confidence": finalist.candidate.proposal.confidence if finalist else None,
        "llm_calls": found.calls,
        "elapsed_s": round(elapsed, 1),
        "proposal_id": filed.id if filed else None,
        "rationale": finalist.candidate.proposal.rationale if finalist else None,
        "dashboard_url": None,
        "description_quality_before": description_quality(found.original.description),
        "description_quality_after": description_quality(new.description),
        "validation_mode": found.method,
        "validation_fallback_reason": found.fallback_reason,
        "next_command": f"self-evolve {'undo' if deployed else 'review'} {filed.id}" if filed else None,
        "proof": proof,
        "gate": found.gate,
        "baseline": found.baseline,
        "warnings": found.warnings,
        "plan": found.plan
        and {"most_calls": found.plan.most, "steps": found.plan.steps, **to_builtins(found.plan.cost)},
    }
    fields = parse(found.original.main).fields
    metadata = fields.get("metadata")
    if version := fields.get("version") or (isinstance(metadata, dict) and metadata.get("version")):
        result["version"] = str(version)
    if not deployed:
        result["suggestions"] = _suggestions(found)
    if verbose or options.scope in ("routing", "body"):
        proposal = {
            "proposal_id": result["proposal_id"],
            "rationale": result["rationale"],
            "confidence": result["confidence"],
        }
        proposal |= {
            "target": options.scope,
            "original_body": found.original.texts[MAIN],
            "proposed_body": new.texts[MAIN],
        }
        proposal |= {"original_description": found.original.description, "proposed_description": new.description}
        result |= {"proposal": proposal if finalist else None, "validation": proof, "auditEntries": audit}
    if options.scope == "package":
        result |= {
            "search_id": result["proposal_id"],
            "skill_name": found.original.name,
            "candidates_evaluated": len(found.tried),
            "winner_candidate_id": result["proposal_id"],
            "winner_rationale": result["rationale"],
            "applied_winner": deployed,
            "provenance": {"compared_with": "original", "files": [*found.original.files], "surface": options.surface},
        }
    if verbose:
        result["diff"] = diff(filed.change) if filed else None
        result["candidates"] = [
            {
                "number": s.number,
                **to_builtins(s.candidate.proposal),
                "open_rate": round(s.rate, 3),
                "dropped": s.dropped,
            }
            | {"on_front": s.number in found.front}
            for s in found.tried
        ]
    return result


def _suggestions(found: Improvement) -> list[str]:
    proof, filed = found.proof, found.recommendation
    if found.plan and not found.ran:
        return [found.plan.remedy]
    if filed is None:
        if proof:
            return ["Mend what the reason names, or try another --agent or --validation-mode."]
        return [
            "Add the requests that go wrong to an eval set: "
            + command_line("eval", "generate", "--skill", found.original.name)
        ]
    lacking = proof and proof.more_families
    more = [f"Add about {lacking} more cases to the eval set, each on a subject of its own."] if lacking else []
    return [f"Decide on it: self-evolve review {filed.id}", *more]


def rollback(options: Options, proposal_id: str | None) -> dict[str, Any]:
    """Undoes the last change to the skill, or the one that is named."""
    with open_state() as db:
        target = str(find_subject(db, settings_store.load(db), options.skill, options.skill_path).skill.path)
        applied = [one for one in recommendations.in_states(db, ["applied"]) if one.target == target]
        chosen = max(
            (one for one in applied if one.id.startswith(proposal_id or "")), key=lambda one: one.updated, default=None
        )
        if chosen is None:
            return {
                "rolledBack": False,
                "restoredDescription": "",
                "reason": "No such change to this skill is in place.",
            }
        if options.dry_run:
            return {"rolledBack": False, "restoredDescription": "", "reason": f"A dry run. It would undo {chosen.id}."}
        try:
            undone = decide.undo(chosen.id)
        except Problem as problem:
            if problem.code != "TARGET_CHANGED":
                raise
            return {"rolledBack": False, "restoredDescription": "", "reason": f"{problem.message} {problem.suggestion}"}
        with transaction(db):
            activity.record(db, "rolled_back", f"Recommendation {chosen.id} was rolled back.")
    restored = parse((chosen.original if undone.exact else read(Path(target))) or b"").description
    reason = "The exact bytes from before are back." if undone.exact else "Its lines are out, and later edits stay."
    return {"rolledBack": True, "restoredDescription": restored, "reason": reason}


def generate_eval_set(options: Options, output: Path | None, *, offline: bool) -> dict[str, Any]:
    with open_state() as db:
        run = Run(db)
        run.require_permissions()
        subject = find_subject(db, run.settings, options.skill, options.skill_path)
        name, cases = subject.skill.name, requests_for(run, subject.skill.name, subject.project)
        here = known_project(db, str(Path.cwd()))
        # Other projects' words do not belong in this one's folder.
        is_ours = all(here and case.project == here.id for case in cases)
        path = (output or (default_path(name) if is_ours else personal_path(name))).absolute()
        if path.exists():
            raise Problem("INVALID_FLAG", f"{path} exists, and was left as it is.", "Name another file with --output.")
        from_history = len(cases)
        if not offline:
            version = read_version(name, subject.skill.path, with_references=False)
            with TrialRunner(
                run, roles_for(options, run.settings), version, subject.others, subject.project, lambda *_: None
            ) as runner:
                count = max(OPEN_CASES, SEALED_CASES - from_history)
                fresh, _ = write_trigger_cases(
                    runner.asking_afresh(runner.roles.teacher), version, count, {}, cases, {}
                )
            cases += list(
                {case.query: case for case in fresh if all(case.query != old.query for old in cases)}.values()
            )
    if not cases:
        raise Problem(
            "MISSING_DATA", f"There are no cases for {name}.", "Run `self-evolve sync`, or let a model write them."
        )
    save_eval_set(path, cases, iso(int(time.time())))
    return {"skill": name, "path": str(path), "cases": len(cases), "from_history": from_history, "llm_calls": run.calls}
