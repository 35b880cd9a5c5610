"""Recovers the mid-turn prompts of releases that record them only as operations on the input queue."""

import re

from self_evolve.hosts.claude.records import Row, texts_in
from self_evolve.hosts.claude.wording import typed_words
from self_evolve.hosts.common.history.events import Turn
from self_evolve.hosts.common.history.translate import derived_key

_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
_MOST_WAITING = 200
"""A limit on the entries that were never seen to leave, since each prompt is compared with all of them."""


class InputQueue:
    """The queued prompts. A dequeued one comes back as a row; a removed one went to the model, perhaps with none."""

    def __init__(self) -> None:
        self._waiting: list[Turn] = []
        self.removed: list[Turn] = []
        """Prompts that will have had no row of their own, if none comes before the model's next message."""

    def apply(self, row: Row, at: float) -> None:
        text = typed_words(texts_in(row.content))
        if row.operation == "enqueue":
            key = derived_key("claude", row.timestamp and at, text)
            self._waiting.append(Turn(key, at, text, "mid-turn", side_channel=True))
            del self._waiting[:-_MOST_WAITING]
        elif row.operation == "popAll":
            self._waiting.clear()
        elif self._waiting:
            # Older releases do not say which entry left, and it is then the oldest.
            place = next((place for place, turn in enumerate(self._waiting) if text and turn.text == text), 0)
            turn = self._waiting.pop(place)
            # The releases that give a reason also write a row for each prompt that reached the model.
            if row.operation == "remove" and not row.reason and turn.text and not _COMMAND.match(turn.text):
                self.removed.append(turn)

    def forget(self, text: str) -> None:
        """Drops the entries with these words, which have turned up in a row of their own."""
        if self._waiting or self.removed:
            self._waiting = [turn for turn in self._waiting if not text or turn.text != text]
            self.removed = [turn for turn in self.removed if turn.text != text]

    def take_removed(self) -> list[Turn]:
        taken, self.removed = self.removed, []
        return taken
