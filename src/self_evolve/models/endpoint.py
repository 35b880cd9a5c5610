"""Any OpenAI-compatible endpoint as a model."""

import asyncio
import os
import re
import time
from collections import defaultdict
from contextlib import AbstractAsyncContextManager, suppress
from functools import partial
from urllib.parse import parse_qsl, urlsplit

import msgspec
from msgspec import Struct

from self_evolve.errors import Problem
from self_evolve.models import failures
from self_evolve.models.base import Tier
from self_evolve.models.completion import completion_in
from self_evolve.models.context_size import ASKING_SECONDS, LOADING_SECONDS, SMALLEST_CONTEXT, listed_size, served_size
from self_evolve.models.endpoint_client import Client, Reply, RequestFailedError, error_in, open_client
from self_evolve.models.prompt_limit import PromptLimit, says_too_long
from self_evolve.models.retry_after import seconds_to_wait
from self_evolve.text.commands import command_line

MOST_RETRIES = 3

_HOW_TO_LOG_IN = "Set SELF_EVOLVE_API_KEY to a key for this endpoint"
_NAMES_SHOWN = 8
_BUSY = (429, 503)
_LONGEST_COMPLAINT = 2000


class _ListedModel(Struct):
    id: str


class _Listing(Struct):
    data: list[_ListedModel]


class EndpointModel:
    """An endpoint's model, for every tier. Each call is one request, repeated only when the server asks."""

    def __init__(self, spec: str) -> None:
        """Parses `URL[#MODEL][,context=TOKENS]`. Raises `ValueError`, without quoting the spec, if it is unusable."""
        spec, context = _split_context(spec)
        url = urlsplit(spec)
        try:
            has_address = bool(url.hostname) and url.port != 0
        except ValueError:
            has_address = False
        if not has_address or " " in url.netloc:
            raise ValueError("it needs a host, and any port must be a number")
        if "@" in url.netloc:
            raise ValueError("a key belongs in SELF_EVOLVE_API_KEY, not in the URL")
        path = url.path.rstrip("/").removesuffix("/chat/completions") if url.path.strip("/") else "/v1"
        self._url = url
        self._base_url = f"{url.scheme}://{url.netloc}{path}"
        self._model = url.fragment.strip()
        self._name = f"the endpoint at {url.netloc}"
        self._limits: dict[str, PromptLimit] = defaultdict(partial(PromptLimit, context))

    @property
    def destination(self) -> str:
        return f"{self._url.fragment.strip() or 'the model'} at {self._url.scheme}://{self._url.netloc}"

    def prompt_room(self) -> int | None:
        """Returns the room, asking the server the first time. A failure in that is left for `complete` to report."""

        async def ask() -> None:
            async with self._client() as client:
                await self._find_context(client, await self._usual_model(client))

        if not self._limits[self._model].was_asked:
            with suppress(Problem, RequestFailedError, TimeoutError):
                asyncio.run(asyncio.wait_for(ask(), 2 * LOADING_SECONDS))
        return self._limits[self._model].room()

    def complete(
        self, prompt: str, *, tier: Tier, timeout: float, model: str | None = None, effort: str | None = None
    ) -> str:
        try:
            # One deadline for all of it: a timeout for each read would let a server that trickles run on.
            reply = asyncio.run(asyncio.wait_for(self._ask(prompt, model, effort, time.monotonic() + timeout), timeout))
        except TimeoutError:
            raise failures.timed_out(self._name, timeout) from None
        except RequestFailedError as error:
            raise failures.NoUsableAnswer(
                self._name, failures.with_quote("the connection failed", str(error), prompt)
            ) from None
        limit = self._limits[model or self._model]
        if not reply.is_success:
            raise self._refusal(reply, prompt, limit)
        return self._answer_in(reply.body, prompt, limit)

    async def _ask(self, prompt: str, model: str | None, effort: str | None, deadline: float) -> Reply:
        async with self._client() as client:
            model = model or await self._usual_model(client)
            limit = await self._find_context(client, model)
            if limit.cannot_hold(prompt):
                raise self._too_long(prompt, limit, "it was not sent")
            message = {"role": "user", "content": prompt.encode(errors="replace").decode()}
            body: dict[str, object] = {"model": model, "messages": [message]}
            if effort:
                # Few servers know a level above high.
                body["reasoning_effort"] = "high" if effort == "max" else effort
            return await _post_with_retries(client, f"{self._base_url}/chat/completions", body, deadline)

    async def _usual_model(self, client: Client) -> str:
        self._model = self._model or await self._only_model(client)
        return self._model

    async def _find_context(self, client: Client, model: str) -> PromptLimit:
        limit = self._limits[model]
        # OpenAI lists no sizes, and refuses a prompt that is too long.
        if not (limit.was_asked or self._is_openai):
            listing = await _fetch(client, self._base_url, "/models", None, ASKING_SECONDS)
            limit.served = listed_size(listing, model)
            if limit.served is None and self._base_url.endswith("/v1"):
                limit.served = await served_size(partial(_fetch, client, self._base_url.removesuffix("/v1")), model)
        limit.was_asked = True
        return limit

    def _client(self) -> AbstractAsyncContextManager[Client]:
        headers = {"authorization": f"Bearer {key}"} if (key := self._key()) else {}
        if self._is_openai:
            headers |= _openai_account_headers()
        return open_client(self._url.hostname, headers, dict(parse_qsl(self._url.query)))

    @property
    def _is_openai(self) -> bool:
        return (self._url.scheme, self._url.hostname) == ("https", "api.openai.com")

    def _key(self) -> str:
        key = os.environ.get("SELF_EVOLVE_API_KEY", "").strip()
        if not key and self._is_openai:
            key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (key.isascii() and key.isprintable()):
            raise Problem(
                "MODEL_AUTH",
                "The key holds a character that no key has.",
                f"{_HOW_TO_LOG_IN}.",
                consequence="Nothing was sent.",
            )
        return key

    async def _only_model(self, client: Client) -> str:
        reply = await client.request(f"{self._base_url}/models")
        # A server with a single model often lists nothing, and takes any name.
        names = []
        if reply.is_success:
            with suppress(ValueError, RecursionError):
                names = [model.id for model in msgspec.json.decode(reply.body, type=_Listing).data]
        if len(names) > 1:
            cause = f"The endpoint at {self._url.netloc} offers {len(names)} models, and none was chosen"
            raise Problem(
                "MODEL_FAILED",
                f"{failures.with_quote(cause, ', '.join(names[:_NAMES_SHOWN]), prompt='')}.",
                "Name one: " + command_line("model", f"{self._base_url}#MODEL"),
                consequence="Nothing was sent.",
            )
        return names[0] if names else "default"

    def _refusal(self, reply: Reply, prompt: str, limit: PromptLimit) -> Problem:
        status = reply.status
        code, complaint = error_in(reply)
        cause = failures.with_quote(f"it answered HTTP {status}", complaint, prompt)
        if says_too_long(status, said := f"{code} {complaint[:_LONGEST_COMPLAINT]}"):
            return self._too_long(prompt, limit, cause, said)
        if status in _BUSY and (wait := seconds_to_wait(reply.headers)):
            return failures.asked_to_wait(self._name, status, wait)
        return failures.from_status(self._name, status, cause, _HOW_TO_LOG_IN)

    def _answer_in(self, body: bytes, prompt: str, limit: PromptLimit) -> str:
        if not (completion := completion_in(body)):
            raise failures.NoUsableAnswer(self._name, "its reply is not a chat completion")
        if cause := limit.overflow_in(completion, prompt):
            raise self._too_long(prompt, limit, f"{cause}, so the answer was discarded")
        limit.note_fit(completion, prompt)
        if completion.used_tool:
            raise failures.used_tool(self._name)
        if completion.was_cut_off:
            raise failures.NoUsableAnswer(
                self._name, "the answer was cut off at the model's token limit", retryable=False
            )
        if completion.finish_reason in ("content_filter", "error"):
            raise failures.NoUsableAnswer(self._name, f"the answer was cut off ({completion.finish_reason})")
        if completion.text:
            return completion.text
        raise failures.NoUsableAnswer(self._name, "the answer was empty")

    def _too_long(self, prompt: str, limit: PromptLimit, cause: str, complaint: str = "") -> Problem:
        limit.note_too_long(prompt, complaint)
        return failures.too_long(self._name, len(prompt), limit.in_force, cause)


def _split_context(spec: str) -> tuple[str, int | None]:
    address, given, tokens = spec.partition(",context=")
    if given and not (re.fullmatch("[0-9]{1,9}", tokens) and int(tokens) >= SMALLEST_CONTEXT):
        raise ValueError(f"`context=` comes last, with a number of tokens that is at least {SMALLEST_CONTEXT}")
    return address, int(tokens) if given else None


def _openai_account_headers() -> dict[str, str]:
    """Returns the headers that OpenAI's own client takes from the OPENAI_* variables."""
    named = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
    headers = {header: value for header, variable in named.items() if (value := os.environ.get(variable))}
    custom = (line.partition(":") for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
    return headers | {name.strip().lower(): value.strip() for name, colon, value in custom if colon}


async def _post_with_retries(client: Client, url: str, body: dict[str, object], deadline: float) -> Reply:
    """Posts `body`, and again after a wait if the server is busy and names a time before the deadline."""
    for _ in range(MOST_RETRIES):
        reply = await client.request(url, body)
        wait = seconds_to_wait(reply.headers) if reply.status in _BUSY else None
        if wait is None or time.monotonic() + wait >= deadline:
            return reply
        await asyncio.sleep(wait)
    return await client.request(url, body)


async def _fetch(client: Client, root: str, path: str, body: dict[str, str] | None, timeout: float) -> object:
    """Returns the JSON at a path that the server need not have, or None."""
    try:
        reply = await asyncio.wait_for(client.request(root + path, body), timeout)
        return msgspec.json.decode(reply.body) if reply.is_success else None
    except (RequestFailedError, TimeoutError, ValueError, RecursionError):
        return None
