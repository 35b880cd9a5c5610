"""The migration that rewrites each stored draft as a list of edits.

It works on plain JSON, so that it stays the same whatever becomes of the records.
"""

import json
import sqlite3
from contextlib import suppress
from itertools import zip_longest
from typing import Any

_Json = dict[str, Any]


def rewrite_drafts(db: sqlite3.Connection) -> None:
    for name, stored, requested in db.execute("SELECT id, draft, requested FROM recommendations").fetchall():
        with suppress(ValueError, KeyError, TypeError):  # A damaged draft stays as it is, and is reported when read.
            _rewrite(db, name, json.loads(stored), requested=requested)


def _rewrite(db: sqlite3.Connection, name: str, old: _Json, *, requested: bool) -> None:
    reason: _Json = {key: old[key] for key in ("kind", "why", "cause", "diagnosis") if key in old}
    reason["is_habit"] = old["form"] == "skill" and old.get("personal", False)
    kept = {key: old[key] for key in ("title", "author", "critic", "ends") if key in old}
    absent = old.get("absent", [])
    # The first release did not note a hand edit. Nothing else made the person the author of a draft not asked for.
    is_edited = old["author"] == "person" and not requested and not old.get("file")
    db.execute(
        "UPDATE recommendations SET draft = ?, rejection_key = ?, hand_edit = ?, overwritten = ? WHERE id = ?",
        (
            json.dumps({**kept, "edits": _edits(old), "reason": reason}),
            old.get("mark", ""),
            old.get("edit") or ("held" if is_edited else None),
            json.dumps(list(zip_longest(absent[::2], absent[1::2]))),
            name,
        ),
    )


def _edits(old: _Json) -> list[_Json]:
    is_skill, lines, replaced = old["form"] == "skill", old["lines"], old.get("replaces", "")
    place = (
        {"type": "SkillNamed", "name": old["name"]}
        if is_skill
        else {"type": "InstructionFile", "personal": old.get("personal", False)}
    )

    def edit(kind: str, **fields: object) -> _Json:
        return {"type": kind, "place": place, **fields}

    if old.get("exact"):
        return [edit("ExactBytes", lines=lines, replaced=replaced)]
    if old.get("file"):
        return [edit("PromoteDraft", file=old["file"], lines=lines)]
    if old.get("scope"):
        return [edit("MeasuredBytes", scope=old["scope"])]
    if old.get("mended_lines"):
        return [edit("ReplaceLines", old_and_new=old["mended_lines"])]
    numbered = old.get("ordered", False)
    if is_skill and not old.get("existing"):
        return [edit("NewSkill", description=old["description"], lines=lines, numbered=numbered)]
    described = [edit("ExtendDescription", sentence=old["triggers"])] if old.get("triggers") and is_skill else []
    if replaced:
        return [*described, edit("ReplaceText", old=replaced, new=" ".join(lines))]
    added = edit("AddLines", lines=lines, heading=old.get("heading"), numbered=numbered)
    return described if described and not lines else [*described, added]
