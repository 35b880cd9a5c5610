"""Reads sessions from OpenCode's JSON files: an export, or the `storage` folder of releases before SQLite."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from msgspec import Raw, Struct, structs
from msgspec.json import Decoder

from self_evolve.errors import Problem
from self_evolve.hosts.common.history.events import Event
from self_evolve.hosts.common.history.jsonl import MAX_LINE_BYTES, decode, require_size
from self_evolve.hosts.common.history.protocol import Skipped, Source
from self_evolve.hosts.opencode.records import MESSAGE, PART, SESSION, Entry, Message, Part, Session, decode_or_count
from self_evolve.hosts.opencode.session import events

Stored = TypeVar("Stored", Message, Part)

OPENING_BYTES = 4096
MAX_EXPORT_BYTES = 512 * 2**20
MAX_EXPORT_VALUES = 10_000_000


class _ExportedMessage(Struct):
    info: Raw = Raw()
    parts: list[Raw] = []


class _Export(Struct):
    info: Session
    messages: list[_ExportedMessage]


_EXPORT = Decoder(_Export)


def is_session(path: Path) -> bool:
    # Another host's transcript can be far too large to load just to find that out.
    with path.open("rb") as stream:
        return b'"ses_' in stream.read(OPENING_BYTES) and _load(path) is not None


def with_messages(source: Source) -> Source:
    """Returns the source with a stamp that covers its messages too, which change while the session's file does not."""
    path = Path(source.path)
    times = [message.stat().st_mtime_ns for message in _json_files(_storage(path) / "message" / path.stem)]
    modified = max(source.modified, max(times, default=0) / 1e9)
    return structs.replace(source, stamp=f"{source.stamp}:{len(times)}:{sum(times)}", modified=modified)


def read(source: Source, skipped: Skipped) -> Iterator[Event]:
    path = Path(source.path)
    document = _load(path)
    if isinstance(document, _Export):
        return events(document.info, document.info, _exported_entries(document, skipped), skipped)
    if isinstance(document, Session):
        entries = _stored_entries(_storage(path), path.stem, skipped)
        return events(document, _stored_parent(path, document) or document, entries, skipped)
    raise Problem(
        "HISTORY_UNREADABLE",
        f"{path} is not a whole OpenCode session. The rest of the history is not affected.",
        "Export the session again, or move the file away.",
    )


def messages(source: Source) -> Iterator[Message]:
    """Yields each message that a session did not copy from another."""
    path = Path(source.path)
    if isinstance(document := _load(path), _Export):
        yield from filter(document.info.has_made, (message for message, _ in _exported_entries(document, Skipped())))
    elif document:
        yield from filter(document.has_made, _stored(MESSAGE, _storage(path) / "message" / path.stem, Skipped()))


def _load(path: Path) -> _Export | Session | None:
    content = _whole(path, MAX_EXPORT_BYTES)
    return decode(_EXPORT, content, MAX_EXPORT_VALUES) or decode(SESSION, content)


def _whole(path: Path, most_bytes: int = MAX_LINE_BYTES) -> bytes:
    require_size(path, most_bytes)
    return path.read_bytes()


def _exported_entries(export: _Export, skipped: Skipped) -> Iterator[Entry]:
    for exported in export.messages:
        if message := decode_or_count(MESSAGE, bytes(exported.info), skipped):
            yield message, [part for data in exported.parts if (part := decode_or_count(PART, bytes(data), skipped))]


def _storage(session_file: Path) -> Path:
    """Returns the `storage` folder of `storage/session/<project>/<session>.json`."""
    return session_file.absolute().parent.parent.parent


def _stored_parent(path: Path, session: Session) -> Session | None:
    parent = path.parent / f"{session.parent_id}.json"
    return decode(SESSION, _whole(parent)) if session.parent_id and parent.is_file() else None


def _stored_entries(storage: Path, session: str, skipped: Skipped) -> Iterator[Entry]:
    messages = _stored(MESSAGE, storage / "message" / session, skipped)
    for message in sorted(messages, key=lambda message: message.time.created):
        yield message, list(_stored(PART, storage / "part" / message.id, skipped))


def _stored(decoder: Decoder[Stored], folder: Path, skipped: Skipped) -> Iterator[Stored]:
    for path in _json_files(folder):
        if record := decode_or_count(decoder, _whole(path), skipped):
            record.id = path.stem
            yield record


def _json_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.json"))
