"""Any OpenAI-compatible endpoint as a model."""

import asyncio
import os
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

import msgspec
from msgspec import Struct

from self_evolve.errors import Problem
from self_evolve.models import failures
from self_evolve.models.base import MAX_OUTPUT_BYTES, Tier
from self_evolve.models.completion import completion_in
from self_evolve.models.context_size import ASKING_SECONDS, LOADING_SECONDS, SMALLEST_CONTEXT, listed_size, served_size
from self_evolve.models.prompt_limit import PromptLimit, says_too_long
from self_evolve.models.retry_after import seconds_to_wait

if TYPE_CHECKING:
    from openai import APIStatusError, AsyncOpenAI

MOST_RETRIES = 3

_HOW_TO_LOG_IN = "Set SELF_EVOLVE_API_KEY to a key for this endpoint"
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")
_NAMES_SHOWN = 8
_BUSY = (429, 503)
_LONGEST_COMPLAINT = 2000


class _ListedModel(Struct):
    id: str


class _Listing(Struct):
    data: list[_ListedModel]


class EndpointModel:
    """One model serves every tier, and each call is one completion request, repeated only when the server asks."""

    def __init__(self, spec: str) -> None:
        """`spec` is `URL[#MODEL][,context=TOKENS]`. Raises `ValueError`, without quoting it, if it is unusable."""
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
        """Asks the server the first time. What goes wrong in that is left for `complete` to report."""
        import openai

        async def ask() -> None:
            async with self._client() as client:
                await self._find_context(client, await self._usual_model(client))

        if not self._limits[self._model].was_asked:
            with suppress(Problem, openai.APIError, ValueError, OSError):
                asyncio.run(asyncio.wait_for(ask(), 2 * LOADING_SECONDS))
        return self._limits[self._model].room()

    def complete(
        self, prompt: str, *, tier: Tier, timeout: float, model: str | None = None, effort: str | None = None
    ) -> str:
        import openai

        try:
            # The client's own timeout applies to each read, so a server that trickles would outlast it.
            body = asyncio.run(asyncio.wait_for(self._ask(prompt, model, effort, time.monotonic() + timeout), timeout))
        except TimeoutError:
            raise failures.timed_out(self._name, timeout) from None
        except openai.APIStatusError as error:
            raise self._refusal(error, prompt, self._limits[model or self._model]) from None
        except (openai.APIConnectionError, ValueError, OSError) as error:
            cause = failures.with_quote("the connection failed", str(error.__cause__ or error), prompt)
            raise failures.failed(self._name, cause) from None
        return self._answer_in(body, prompt, self._limits[model or self._model])

    async def _ask(self, prompt: str, model: str | None, effort: str | None, deadline: float) -> bytes:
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
            return await _post_completion(client, body, deadline)

    async def _usual_model(self, client: "AsyncOpenAI") -> str:
        self._model = self._model or await self._only_model(client)
        return self._model

    async def _find_context(self, client: "AsyncOpenAI", model: str) -> PromptLimit:
        limit = self._limits[model]
        # OpenAI lists no sizes, and refuses a prompt that is too long.
        if not (limit.was_asked or self._is_openai):
            listing = await _fetch(client, self._base_url, "/models", None, ASKING_SECONDS)
            limit.served = listed_size(listing, model)
            if limit.served is None and self._base_url.endswith("/v1"):
                limit.served = await served_size(partial(_fetch, client, self._base_url.removesuffix("/v1")), model)
        limit.was_asked = True
        return limit

    def _client(self) -> "AsyncOpenAI":
        import openai

        key = self._key()
        http_client = openai.DefaultAsyncHttpxClient(
            # A redirect, or a proxy in front of a local server, would take the prompt somewhere else.
            follow_redirects=False,
            trust_env=self._url.hostname not in _LOCAL_HOSTS,
            event_hooks={"request": [] if self._is_openai else [_only_our_headers(key)], "response": [_limit_size]},
        )
        return openai.AsyncOpenAI(
            base_url=self._base_url,
            default_query=dict(parse_qsl(self._url.query)),
            api_key=key or "none",
            max_retries=0,
            timeout=None,
            http_client=http_client,
        )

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

    async def _only_model(self, client: "AsyncOpenAI") -> str:
        import openai

        try:
            listing = msgspec.json.decode(await client.get("/models", cast_to=bytes), type=_Listing)
        except (openai.APIStatusError, ValueError, RecursionError):
            # A server with a single model often lists nothing, and takes any name.
            listing = _Listing([])
        names = [model.id for model in listing.data]
        if len(names) > 1:
            cause = f"The endpoint at {self._url.netloc} offers {len(names)} models, and none was chosen"
            raise Problem(
                "MODEL_FAILED",
                f"{failures.with_quote(cause, ', '.join(names[:_NAMES_SHOWN]), prompt='')}.",
                f"Name one: self-evolve model '{self._base_url}#MODEL'",
                consequence="Nothing was sent.",
            )
        return names[0] if names else "default"

    def _refusal(self, error: "APIStatusError", prompt: str, limit: PromptLimit) -> Problem:
        status = error.status_code
        complaint = str((error.body.get("message") if isinstance(error.body, dict) else error.body) or "")
        cause = failures.with_quote(f"it answered HTTP {status}", complaint, prompt)
        if says_too_long(status, said := f"{error.code} {complaint[:_LONGEST_COMPLAINT]}"):
            return self._too_long(prompt, limit, cause, said)
        if status in _BUSY and (wait := seconds_to_wait(error.response.headers)):
            return failures.asked_to_wait(self._name, status, wait)
        return failures.from_status(self._name, status, cause, _HOW_TO_LOG_IN)

    def _answer_in(self, body: bytes, prompt: str, limit: PromptLimit) -> str:
        if not (completion := completion_in(body)):
            raise failures.failed(self._name, "its reply is not a chat completion")
        if cause := limit.overflow_in(completion, prompt):
            raise self._too_long(prompt, limit, f"{cause}, so the answer was discarded")
        limit.note_fit(completion, prompt)
        if completion.used_tool:
            raise failures.used_tool(self._name)
        if completion.was_cut_off:
            raise failures.failed(self._name, "the answer was cut off at the model's token limit", retryable=False)
        if completion.finish_reason in ("content_filter", "error"):
            raise failures.failed(self._name, f"the answer was cut off ({completion.finish_reason})")
        if completion.text:
            return completion.text
        raise failures.failed(self._name, "the answer was empty")

    def _too_long(self, prompt: str, limit: PromptLimit, cause: str, complaint: str = "") -> Problem:
        limit.note_too_long(prompt, complaint)
        return failures.too_long(self._name, len(prompt), limit.in_force, cause)


def _split_context(spec: str) -> tuple[str, int | None]:
    address, given, tokens = spec.partition(",context=")
    if given and not (re.fullmatch("[0-9]{1,9}", tokens) and int(tokens) >= SMALLEST_CONTEXT):
        raise ValueError(f"`context=` comes last, with a number of tokens that is at least {SMALLEST_CONTEXT}")
    return address, int(tokens) if given else None


async def _post_completion(client: "AsyncOpenAI", body: dict[str, object], deadline: float) -> bytes:
    """Waits and sends it again if the server is busy and names a time before the deadline."""
    import openai

    retries = 0
    while True:
        try:
            # As bytes, because the client would pass on a malformed completion without checking it.
            return await client.post("/chat/completions", body=body, cast_to=bytes)
        except openai.APIStatusError as error:
            wait = seconds_to_wait(error.response.headers) if error.status_code in _BUSY else None
            if wait is None or retries == MOST_RETRIES or time.monotonic() + wait >= deadline:
                raise
        retries += 1
        await asyncio.sleep(wait)


async def _fetch(client: "AsyncOpenAI", root: str, path: str, body: dict[str, str] | None, timeout: float) -> object:
    """The JSON at a path that the server need not have, or None."""
    import openai

    url = root + path
    try:
        request = client.post(url, body=body, cast_to=bytes) if body else client.get(url, cast_to=bytes)
        return msgspec.json.decode(await asyncio.wait_for(request, timeout))
    except (openai.APIError, TimeoutError, ValueError, RecursionError):
        return None


async def _limit_size(response: Any) -> None:
    """The client would read an endless reply into memory."""
    unlimited = response.aiter_bytes

    async def limited() -> AsyncIterator[bytes]:
        size = 0
        async for chunk in unlimited():
            if (size := size + len(chunk)) > MAX_OUTPUT_BYTES:
                raise ValueError(f"it sent more than {MAX_OUTPUT_BYTES // 2**20} MB")
            yield chunk

    response.aiter_bytes = limited


def _only_our_headers(key: str) -> Callable[[Any], Awaitable[None]]:
    """The client adds keys, account ids and custom headers from OPENAI_* variables. Those are for OpenAI alone."""

    async def replace_headers(request: Any) -> None:
        for name in set(request.headers) - {"host", "accept", "content-type", "content-length"}:
            del request.headers[name]
        request.headers["User-Agent"] = "self-evolve"
        if key:
            request.headers["Authorization"] = f"Bearer {key}"

    return replace_headers
