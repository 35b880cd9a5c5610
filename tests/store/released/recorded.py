"""Reads what record_kinds.py recorded, and puts it into a scratch home as if it had just been written there."""

import hashlib
import json
import os
import re
import sqlite3
import time
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from tests.support.product import DAY

_FOLDER = Path(__file__).parent
_LINES = {number: (_FOLDER / f"kinds-{number}.jsonl").read_text().splitlines() for number in (1, 2)}
_SECONDS = re.compile(r"(?<![\w.-])[12]\d{9}(?=\.\d)")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")


def kinds_with(stage):
    """Returns the format and the name of each kind that has that stage."""
    found = ((number, *json.loads(line)[:2]) for number, lines in _LINES.items() for line in lines)
    return sorted({(number, kind) for number, kind, its_stage in found if its_stage == stage})


class Recorded:
    """One kind at one stage. Its times are moved up to now, so that it does not expire as the fixture ages."""

    def __init__(self, home, number, kind, stage):
        self._home, self._number = home, number
        rows = [json.loads(line)[1:] for line in _LINES[number] if line.startswith(f'["{kind}",')]
        last = max(index for index, row in enumerate(rows) if row[0] == stage)
        parts = {part: value for _, part, value in rows[: last + 1]}
        self._parts = json.loads(self._here_and_now(parts))
        self.review = self._named("review")
        self.inbox, self.outcomes = self._parts["inbox"], self._parts.get("outcomes")
        self.files = {name: value for name, value in self._named("file").items() if value is not None}

    def _named(self, sort):
        return {part.partition(" ")[2]: value for part, value in self._parts.items() if part.startswith(f"{sort} ")}

    def _here_and_now(self, parts):
        text, age = json.dumps(parts).replace("{HOME}", str(self._home)), int(time.time() - parts["now"])
        for key, hashed in parts["hashes"].items():
            text = text.replace(key, hashlib.sha256(hashed.replace("{HOME}", str(self._home)).encode()).hexdigest())
        text = _SECONDS.sub(lambda found: str(int(found[0]) + age), text)
        return _TIMESTAMP.sub(lambda found: (datetime.fromisoformat(found[0]) + timedelta(0, age)).isoformat(), text)

    def restore(self, cli):
        for name, value in self.files.items():
            path = self._home / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if value is True:
                path.mkdir(exist_ok=True)
            elif isinstance(value, list):
                path.symlink_to(*value)
            else:
                path.write_bytes(value.encode())
                if name.startswith("code"):  # As when recorded: after the old sessions, before the recent ones.
                    os.utime(path, (time.time() - DAY,) * 2)
        cli.state.mkdir(parents=True, mode=0o700)
        with closing(sqlite3.connect(cli.state / "state.db")) as db:
            db.executescript((_FOLDER / f"format-{self._number}.sql").read_text())
            db.execute("PRAGMA journal_mode = WAL")
            for (table,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
                db.execute(f"DELETE FROM {table}")
                for row in self._named("table").get(table) or []:
                    values = [value[0].encode() if isinstance(value, list) else value for value in row]
                    db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", values)
            db.commit()
        return self

    @property
    def project_files(self):
        return {name: value for name, value in self.files.items() if name.startswith("code")}


def project_files(home):
    """Returns what is there now, in the form of `Recorded.project_files`."""
    return {
        str(path.relative_to(home)): (
            [str(path.readlink())] if path.is_symlink() else path.is_dir() or path.read_bytes().decode()
        )
        for path in (home / "code", *(home / "code").rglob("*"))
    }
