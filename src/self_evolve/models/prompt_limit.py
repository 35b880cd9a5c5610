"""How long a prompt one model can take, and whether a given prompt was too long.

Some servers cut a prompt without saying so. The only trace is the number of tokens that they report having read.
"""

import math
import re
from dataclasses import dataclass

from self_evolve.models.completion import Completion
from self_evolve.models.context_size import SMALLEST_CONTEXT, ContextSize

CHARACTERS_PER_TOKEN = 2.7
"""The ratio that a small vocabulary, that of SmolLM2, gave on the densest part of a real reading prompt."""
MOST_ANSWER_TOKENS = 8192

_KEPT_TOKENS = 5
"""The most that a cut ends away from the context's size, or its half: a server keeps a few tokens from the start."""
_USUAL_SIZES = tuple(2**power for power in range(11, 19))
_MOST_BYTES_PER_TOKEN = 4
"""The highest ratio in prompts like ours. Plain prose has a little more, so this alone proves no cut."""
_WORD = re.compile(r"[A-Za-z]+|[0-9]{1,3}|[^\x00-\x7f]{1,4}")
_FEWEST_TOKENS_PER_WORD = 0.8
_TOO_LONG = re.compile(
    r"context_length_exceeded|maximum (?:context|model|prompt) length|(?:prompt|input)(?: is)? too long"
    r"|request too large|(?:exceed|greater than|longer than|overflow).{0,60}(?:context|maximum number of tokens)"
    r"|context.{0,30}exceeded",
    re.IGNORECASE,
)
_STATED_SIZE = re.compile(r"(?:context (?:length|size|window)(?: is| of)?(?: only)? \(?|tokens > )(\d{3,9})\b")


@dataclass
class PromptLimit:
    chosen: int | None = None
    """The context that the person set, in tokens."""
    served: ContextSize | None = None
    was_asked: bool = False
    """Whether the server has had the chance to tell `served`."""
    _characters_per_token: float = CHARACTERS_PER_TOKEN
    _most_characters: float = math.inf

    @property
    def context(self) -> int | None:
        """The tokens to plan with. The person's size replaces an assumed one, but cannot enlarge a real one."""
        known = [tokens for tokens in (self.chosen, self.in_force) if tokens]
        return min(known) if known else self.served.tokens if self.served else None

    @property
    def in_force(self) -> int | None:
        return self.served.tokens if self.served and not self.served.is_assumed else None

    def room(self) -> int | None:
        """Returns the characters that a prompt may have. A quarter of the context is left for the answer."""
        most = self._most_characters
        if context := self.context:
            most = min(most, (context - min(context // 4, MOST_ANSWER_TOKENS)) * self._characters_per_token)
        return None if most == math.inf else int(most)

    def cannot_hold(self, prompt: str) -> bool:
        """Whether the prompt is too long with any tokenizer, so that sending it would be a waste."""
        return self.in_force is not None and _fewest_tokens(prompt) > self.in_force

    def overflow_in(self, completion: Completion, prompt: str) -> str | None:
        """Returns the sign that the model did not have the whole prompt while it answered, if there is one."""
        read, context = completion.prompt_tokens, self.in_force
        # Some servers report nothing, or a placeholder.
        if read < SMALLEST_CONTEXT:
            return None
        if read < _fewest_tokens(prompt) or self._ends_at_a_cut(read, prompt):
            return f"it read only {read:,} tokens of it"
        used = read + completion.answer_tokens
        # Ollama goes on answering past the end of the context, by dropping part of the prompt.
        is_full = context is not None and used > context - (_KEPT_TOKENS if completion.was_cut_off else 0)
        # An answer that runs on and on would also fill the context after a shorter prompt.
        return "too little of the context was left for the answer" if is_full and read >= used / 4 else None

    def note_fit(self, completion: Completion, prompt: str) -> None:
        """Lowers the estimate of characters per token to what this prompt had. Chinese, for one, has far fewer."""
        if completion.prompt_tokens >= 2 * SMALLEST_CONTEXT:
            self._characters_per_token = min(self._characters_per_token, len(prompt) / completion.prompt_tokens)

    def note_too_long(self, prompt: str, complaint: str = "") -> None:
        """Makes the room smaller than it was, and smaller than this prompt."""
        before = min(self.room() or math.inf, len(prompt))
        if (stated := _STATED_SIZE.search(complaint)) and int(stated[1]) >= SMALLEST_CONTEXT:
            self.served = ContextSize(int(stated[1]))
        self._most_characters = max(1, before * (0.75 if self.in_force else 0.5))

    def _ends_at_a_cut(self, read: int, prompt: str) -> bool:
        """Whether the tokens read are where Ollama cuts a prompt: the context's size or, in newer releases, half."""
        if self.context and abs(read - self.context) <= _KEPT_TOKENS:
            return True
        sizes = [self.in_force] if self.in_force else [*_USUAL_SIZES, *filter(None, [self.chosen])]
        seems_short = read * _MOST_BYTES_PER_TOKEN < len(prompt.encode(errors="replace"))
        return seems_short and any(0 <= read - end <= _KEPT_TOKENS for size in sizes for end in (size, size // 2))


def says_too_long(status: int, complaint: str) -> bool:
    """Whether an HTTP error means that the prompt was too long. Servers agree on neither the status nor the words."""
    return status == 413 or (status in (400, 422, 429, 500) and bool(_TOO_LONG.search(complaint)))


def _fewest_tokens(prompt: str) -> float:
    return len(_WORD.findall(prompt)) * _FEWEST_TOKENS_PER_WORD
