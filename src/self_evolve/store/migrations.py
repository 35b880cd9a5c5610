"""The schema, as ordered steps. A released step is never edited: add one."""

import hashlib
import os
import sqlite3
from collections.abc import Callable

from self_evolve.store.drafts_as_edits import rewrite_drafts

_FIRST = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE projects (
        id TEXT PRIMARY KEY,
        identity TEXT NOT NULL UNIQUE,
        root TEXT NOT NULL,
        purged_at REAL NOT NULL DEFAULT 0
    )""",
    "CREATE TABLE folders (path TEXT PRIMARY KEY, project TEXT NOT NULL REFERENCES projects)",
    # With no project it is an Off period; with one, an exclusion. It has no end while it lasts.
    "CREATE TABLE blind_periods (project TEXT REFERENCES projects, began REAL NOT NULL, ended REAL)",
    """CREATE TABLE sources (
        id INTEGER PRIMARY KEY,
        host TEXT NOT NULL,
        path TEXT NOT NULL,
        part TEXT NOT NULL,
        stamp TEXT NOT NULL,
        modified REAL NOT NULL,
        read_from REAL,
        bad_lines INTEGER NOT NULL,
        unknown_records TEXT NOT NULL,
        error_code TEXT NOT NULL,
        error TEXT NOT NULL,
        UNIQUE (host, path, part)
    )""",
    """CREATE TABLE project_sources (
        project TEXT NOT NULL REFERENCES projects,
        source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
        latest REAL NOT NULL,
        changed INTEGER NOT NULL,
        PRIMARY KEY (project, source)
    )""",
    "CREATE INDEX project_sources_by_source ON project_sources (source)",
    """CREATE TABLE cursors (
        turn INTEGER PRIMARY KEY,
        project TEXT NOT NULL REFERENCES projects,
        at REAL NOT NULL,
        headless INTEGER NOT NULL,
        reader INTEGER NOT NULL
    )""",
    "CREATE INDEX cursors_by_project ON cursors (project, reader, at)",
    """CREATE TABLE receipts (
        turn INTEGER PRIMARY KEY REFERENCES cursors ON DELETE CASCADE,
        host TEXT NOT NULL,
        session TEXT NOT NULL,
        position INTEGER NOT NULL,
        skills TEXT NOT NULL,
        calls INTEGER NOT NULL,
        failures INTEGER NOT NULL,
        recorded REAL NOT NULL
    )""",
    """CREATE TABLE global_lessons (
        id TEXT PRIMARY KEY,
        kind TEXT NOT NULL,
        title TEXT NOT NULL,
        author TEXT NOT NULL,
        global_target INTEGER NOT NULL
    )""",
    """CREATE TABLE lessons (
        id TEXT PRIMARY KEY,
        project TEXT NOT NULL REFERENCES projects,
        kind TEXT NOT NULL,
        title TEXT NOT NULL,
        subject TEXT NOT NULL,
        author TEXT NOT NULL,
        local INTEGER NOT NULL,
        worth_once INTEGER NOT NULL,
        global_lesson TEXT REFERENCES global_lessons ON DELETE SET NULL,
        topic TEXT NOT NULL,
        same_as TEXT REFERENCES lessons ON DELETE SET NULL
    )""",
    "CREATE INDEX lessons_by_project ON lessons (project)",
    "CREATE INDEX lessons_by_global ON lessons (global_lesson)",
    """CREATE TABLE opposites (
        lesson TEXT NOT NULL REFERENCES lessons ON DELETE CASCADE,
        other TEXT NOT NULL REFERENCES lessons ON DELETE CASCADE,
        PRIMARY KEY (lesson, other)
    )""",
    "CREATE INDEX opposites_by_other ON opposites (other)",
    """CREATE TABLE observations (
        id TEXT PRIMARY KEY,
        project TEXT NOT NULL REFERENCES projects,
        lesson TEXT REFERENCES lessons ON DELETE SET NULL,
        kind TEXT NOT NULL,
        origin INTEGER NOT NULL,
        host TEXT NOT NULL,
        session TEXT NOT NULL,
        at REAL NOT NULL,
        headless INTEGER NOT NULL,
        excerpt TEXT NOT NULL,
        commands TEXT NOT NULL,
        skills TEXT NOT NULL,
        recorded REAL NOT NULL,
        echo INTEGER NOT NULL
    )""",
    "CREATE UNIQUE INDEX observations_once ON observations (origin, kind, coalesce(lesson, id))",
    "CREATE INDEX observations_by_lesson ON observations (lesson)",
    "CREATE INDEX observations_by_project ON observations (project, at)",
    "CREATE TABLE ledgers (root TEXT PRIMARY KEY, project TEXT NOT NULL REFERENCES projects, looked REAL NOT NULL)",
    """CREATE TABLE ledger_lines (
        id INTEGER PRIMARY KEY,
        project TEXT NOT NULL REFERENCES projects,
        at REAL NOT NULL,
        counts INTEGER NOT NULL
    )""",
    """CREATE TABLE ledger_drafts (
        path TEXT PRIMARY KEY,
        project TEXT NOT NULL REFERENCES projects,
        lesson TEXT NOT NULL,
        recommendation TEXT NOT NULL,
        hash TEXT NOT NULL,
        generated INTEGER NOT NULL
    )""",
    """CREATE TABLE holds (
        lesson TEXT PRIMARY KEY,
        cause TEXT NOT NULL,
        reason TEXT NOT NULL,
        until_support INTEGER NOT NULL
    )""",
    """CREATE TABLE recommendations (
        id TEXT PRIMARY KEY,
        lesson TEXT NOT NULL,
        project TEXT REFERENCES projects,
        state TEXT NOT NULL,
        draft TEXT NOT NULL,
        target TEXT,
        original BLOB,
        content BLOB NOT NULL,
        links TEXT NOT NULL,
        made_folders TEXT NOT NULL,
        companions TEXT NOT NULL,
        verdict TEXT NOT NULL,
        proofs TEXT NOT NULL,
        support INTEGER NOT NULL,
        requested INTEGER NOT NULL,
        seen_once INTEGER NOT NULL,
        version INTEGER NOT NULL,
        nonce TEXT NOT NULL,
        reason TEXT NOT NULL,
        snoozed_until REAL NOT NULL,
        created REAL NOT NULL,
        updated REAL NOT NULL
    )""",
    "CREATE INDEX recommendations_by_lesson ON recommendations (lesson)",
    "CREATE INDEX recommendations_by_state ON recommendations (state)",
    "CREATE TABLE trials (key TEXT PRIMARY KEY, project TEXT, passed INTEGER NOT NULL, recorded REAL NOT NULL)",
    "CREATE TABLE exposed_cases (key TEXT PRIMARY KEY, project TEXT)",
    """CREATE TABLE regression_cases (
        id TEXT PRIMARY KEY,
        project TEXT NOT NULL REFERENCES projects,
        recommendation TEXT NOT NULL REFERENCES recommendations ON DELETE CASCADE,
        request TEXT NOT NULL,
        expected TEXT NOT NULL
    )""",
    """CREATE TABLE activity (
        id INTEGER PRIMARY KEY,
        at REAL NOT NULL,
        action TEXT NOT NULL,
        message TEXT NOT NULL,
        automatic INTEGER NOT NULL
    )""",
    "CREATE INDEX activity_by_action ON activity (action, at)",
)

_SECOND = (
    "ALTER TABLE recommendations ADD COLUMN removes INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE recommendations ADD COLUMN applied REAL NOT NULL DEFAULT 0",
    "UPDATE recommendations SET applied = updated WHERE state IN ('applied', 'undoing')",
    """CREATE TABLE dropped_evidence (
        origin INTEGER NOT NULL,
        kind TEXT NOT NULL,
        project TEXT NOT NULL REFERENCES projects,
        PRIMARY KEY (origin, kind)
    )""",
    """CREATE TABLE watched_sessions (
        subject TEXT NOT NULL,
        project TEXT NOT NULL REFERENCES projects,
        session INTEGER NOT NULL,
        at REAL NOT NULL,
        headless INTEGER NOT NULL,
        extent INTEGER NOT NULL,
        on_topic INTEGER NOT NULL,
        loaded INTEGER NOT NULL,
        incidents INTEGER NOT NULL,
        recorded REAL NOT NULL,
        PRIMARY KEY (subject, project, session, at)
    )""",
    """CREATE TABLE expired_friction (
        project TEXT NOT NULL REFERENCES projects,
        day INTEGER NOT NULL,
        headless INTEGER NOT NULL,
        incidents INTEGER NOT NULL,
        PRIMARY KEY (project, day, headless)
    )""",
)

_THIRD = (
    "ALTER TABLE lessons ADD COLUMN ended REAL NOT NULL DEFAULT 0",
    "ALTER TABLE lessons ADD COLUMN consolidated INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE observations ADD COLUMN error TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE observations ADD COLUMN cost INTEGER NOT NULL DEFAULT 1",
    "ALTER TABLE recommendations ADD COLUMN cost INTEGER NOT NULL DEFAULT 0",
    "UPDATE recommendations SET cost = support",
    # The offline reader looks again at what it read under its earlier rules.
    "INSERT INTO settings SELECT 'reread_before', '1e12' WHERE EXISTS (SELECT 1 FROM cursors)",
    # Whoever has used a model agreed to a list of what is sent that had no error lines in it.
    """INSERT INTO settings SELECT 'error_lines', '"unasked"'
       WHERE EXISTS (SELECT 1 FROM settings WHERE name IN ('model', 'agreed_model'))
          OR EXISTS (SELECT 1 FROM activity WHERE action = 'model-call')""",
)

_FOURTH = (
    "ALTER TABLE recommendations ADD COLUMN rejection_key TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE recommendations ADD COLUMN hand_edit TEXT",
    "ALTER TABLE recommendations ADD COLUMN overwritten TEXT NOT NULL DEFAULT '[]'",
    rewrite_drafts,
)


def _note_remotes(db: sqlite3.Connection) -> None:
    """A project's identity was the hash of its root, unless it had a remote."""
    for project, identity, root in db.execute("SELECT id, identity, root FROM projects WHERE root != ''").fetchall():
        if identity != hashlib.sha256(os.fsencode(root)).hexdigest():
            db.execute("UPDATE projects SET has_remote = 1 WHERE id = ?", (project,))


# What needs the disk is filled in by `control/moves.py`, when the state is next opened.
_FIFTH = (
    "ALTER TABLE projects ADD COLUMN has_remote INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE projects ADD COLUMN stamp TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE projects ADD COLUMN first_commit TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE projects ADD COLUMN seen_commit TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE projects ADD COLUMN missing_since REAL NOT NULL DEFAULT 0",
    "CREATE INDEX projects_by_root ON projects (root)",
    "CREATE TABLE project_marks (mark TEXT PRIMARY KEY, project TEXT NOT NULL REFERENCES projects)",
    """CREATE TABLE former_folders (
        path TEXT NOT NULL,
        project TEXT NOT NULL REFERENCES projects,
        until REAL NOT NULL,
        PRIMARY KEY (path, project, until)
    )""",
    _note_remotes,
)

_GUARDS = (
    """CREATE TABLE backtests (
        recommendation TEXT PRIMARY KEY REFERENCES recommendations ON DELETE CASCADE,
        project TEXT NOT NULL REFERENCES projects,
        calls INTEGER NOT NULL,
        sessions INTEGER NOT NULL,
        objected INTEGER NOT NULL,
        asked INTEGER NOT NULL,
        failed INTEGER NOT NULL,
        sessions_read INTEGER NOT NULL,
        examples TEXT NOT NULL,
        recorded REAL NOT NULL
    )""",
)

_TEAMS = (
    """CREATE TABLE team_readings (
        project TEXT PRIMARY KEY REFERENCES projects,
        seen TEXT NOT NULL,
        joins TEXT NOT NULL,
        conflicts TEXT NOT NULL
    )""",
    """CREATE TABLE team_choices (
        id TEXT NOT NULL,
        project TEXT NOT NULL REFERENCES projects,
        title TEXT NOT NULL,
        shared TEXT NOT NULL,
        rule TEXT NOT NULL,
        wordings TEXT NOT NULL,
        deleted_from TEXT NOT NULL,
        PRIMARY KEY (project, id)
    )""",
)

_PROOFS = (
    """CREATE TABLE replays (
        id TEXT PRIMARY KEY,
        recommendation TEXT NOT NULL REFERENCES recommendations ON DELETE CASCADE,
        project TEXT NOT NULL,
        part TEXT NOT NULL,
        request TEXT NOT NULL,
        happened TEXT NOT NULL,
        how TEXT NOT NULL,
        before TEXT NOT NULL,
        after TEXT NOT NULL,
        recorded REAL NOT NULL
    )""",
    "CREATE TABLE unfinished_calls (key TEXT PRIMARY KEY, project TEXT, result TEXT NOT NULL, recorded REAL NOT NULL)",
)

MIGRATIONS: tuple[tuple[str | Callable[[sqlite3.Connection], None], ...], ...] = (
    _FIRST,
    _SECOND,
    _THIRD,
    _FOURTH,
    _FIFTH,
    _GUARDS,
    _TEAMS,
    _PROOFS,
)
