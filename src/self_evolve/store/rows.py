"""Records to rows and back. A record's fields are its table's columns; nested values are stored as JSON."""

import os
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from self_evolve.errors import Problem
from self_evolve.store.database import Database, damaged

Record = TypeVar("Record", bound=Struct)
_ROWS_AT_ONCE = 50


def new_id() -> str:
    return os.urandom(5).hex()


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def select(db: Database, kind: type[Record], query: str, parameters: Sequence[object] = ()) -> list[Record]:
    rows, nested, records = db.execute(query, parameters), _nested_fields(kind), []
    columns = [column[0] for column in rows.description]
    try:
        for row in rows:
            values = dict(zip(columns, row, strict=True))  # `dict(row)` would search the columns for each name.
            for name in nested:
                values[name] = msgspec.json.decode(values[name])
            records.append(msgspec.convert(values, kind, strict=False))
    except msgspec.DecodeError as error:
        raise damaged(f"a stored {kind.__name__} is malformed: {error}") from error
    return records


def save(db: Database, table: str, record: Struct, *, key: str = "id") -> None:
    """Inserts the record, or updates the row that has its key."""
    db.execute(_upsert(table, record.__struct_fields__, key), _row(record))


def save_many(db: Database, table: str, records: Sequence[Struct]) -> None:
    """Saves records of one kind, by their `id`. One statement for many rows spares SQLite a journal for each."""
    for start in range(0, len(records), _ROWS_AT_ONCE):
        some = records[start : start + _ROWS_AT_ONCE]
        statement = _upsert(table, some[0].__struct_fields__, "id", len(some))
        db.execute(statement, [value for record in some for value in _row(record)])


def _row(record: Struct) -> list[Any]:
    values: dict[str, Any] = msgspec.structs.asdict(record)
    values |= {name: as_json(values[name]) for name in _nested_fields(type(record))}
    return list(values.values())


@cache
def _upsert(table: str, columns: tuple[str, ...], key: str, rows: int = 1) -> str:
    row = f"({', '.join('?' * len(columns))})"
    return (
        f"INSERT INTO {table} ({', '.join(columns)}) VALUES {', '.join([row] * rows)} "
        f"ON CONFLICT ({key}) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in columns)}"
    )


def only_one(found: Sequence[Record], noun: str, id_start: str, next_step: str) -> Record:
    """Returns the one record that was found for the start of an id, or raises the problem of none or several."""
    if len(found) != 1:
        many = f"More than one {noun} has an id that starts with" if found else f"No {noun} has the id"
        raise Problem("AMBIGUOUS_ID" if found else "NOT_FOUND", f"{many} {id_start!r}.", next_step)
    return found[0]


@cache
def _nested_fields(kind: type[Struct]) -> tuple[str, ...]:
    described = msgspec.inspect.type_info(kind)
    assert isinstance(described, msgspec.inspect.StructType)
    nested = (msgspec.inspect.StructType, msgspec.inspect.CollectionType, msgspec.inspect.DictType)
    return tuple(field.name for field in described.fields if isinstance(field.type, nested))
