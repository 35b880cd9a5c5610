"""Counts the recommendations that a person has not been told of.

A host waits for it, so it does not import `store/`.
"""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

_NEW = """
    SELECT count(*), max(created) FROM recommendations WHERE state = 'pending' AND snoozed_until <= ?
    AND created > coalesce((SELECT CAST(value AS REAL) FROM settings WHERE name = 'announced_until'), 0)
    AND EXISTS (SELECT 1 FROM settings WHERE name = 'session_notice' AND CAST(value AS TEXT) = 'true')
    AND NOT EXISTS (SELECT 1 FROM settings WHERE name = 'automatic' AND CAST(value AS TEXT) = 'false')
"""


def take_unannounced(state_folder: Path) -> int:
    """Returns how many are new since the last call, and marks them as announced.

    If the state is busy or unusable it returns 0, and they wait for the next session.
    """
    address = f"{(state_folder / 'state.db').absolute().as_uri()}?mode=rw"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=0.02)) as db, db:
            db.execute("BEGIN")
            count, newest = db.execute(_NEW, (time.time(),)).fetchone()
            if count:
                # A millisecond on, so that rounding cannot make the newest one new again.
                db.execute("INSERT OR REPLACE INTO settings VALUES ('announced_until', ?)", (repr(newest + 0.001),))
    except sqlite3.Error:
        return 0
    return int(count)
