"""Makes stored state older than it is."""

import sqlite3
from contextlib import closing

from tests.support.product import DAY


def edit_state(cli, *statements):
    with closing(sqlite3.connect(cli.state / "state.db")) as db, db:
        for statement in statements:
            db.execute(statement)


def let_days_pass(cli, days):
    columns = {"receipts": "recorded", "observations": "recorded", "recommendations": "updated", "activity": "at"}
    edit_state(cli, *(f"UPDATE {table} SET {name} = {name} - {days * DAY}" for table, name in columns.items()))
    cli("work")
