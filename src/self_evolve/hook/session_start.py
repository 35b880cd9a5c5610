"""The session-start hook: the ledger's instruction for the model, and news of recommendations for the person."""

import os
from pathlib import Path

from self_evolve.hosts.common.plugin import session_hook
from self_evolve.ledger.places import wants_ledger
from self_evolve.recommend.announcements import take_unannounced


def answer(host: str) -> str:
    """Returns what the hook prints. The launcher runs this in the session's folder, and names the state folder."""
    instruction = ""
    if wants_ledger(Path.cwd()):
        from self_evolve.ledger.instruction import instruction_for

        instruction = instruction_for(Path.cwd())
    state = os.environ.get("SELF_EVOLVE_HOME")
    new = take_unannounced(Path(state).expanduser()) if state and session_hook.is_attended() else 0
    news = "a new recommendation" if new == 1 else f"{new} new recommendations"
    notice = f"self-evolve has {news}. In your own terminal, run: self-evolve review" if new else ""
    return session_hook.answer(host, to_person=notice, to_model=instruction)
