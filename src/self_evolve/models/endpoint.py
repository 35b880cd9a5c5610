"""Any OpenAI-compatible endpoint as a model."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

import msgspec
from msgspec import Raw, Struct

from self_evolve.errors import Problem
from self_evolve.models import failures
from self_evolve.models.base import MAX_OUTPUT_BYTES, Tier

if TYPE_CHECKING:
    from openai import AsyncOpenAI

_HOW_TO_LOG_IN = "Set SELF_EVOLVE_API_KEY to a key for this endpoint"
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")
_NAMES_SHOWN = 8


class _Message(Struct):
    content: str | None = None
    tool_calls: list[dict[str, Raw]] | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(Struct):
    choices: list[_Choice]


class _ListedModel(Struct):
    id: str


class _Listing(Struct):
    data: list[_ListedModel]


class EndpointModel:
    """One model serves every tier, and each call is exactly one completion request."""

    def __init__(self, spec: str) -> None:
        """`spec` is `URL` or `URL#MODEL`. Raises `ValueError`, without quoting it, if the URL is unusable."""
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

    @property
    def destination(self) -> str:
        return f"{self._url.fragment.strip() or 'the model'} at {self._url.scheme}://{self._url.netloc}"

    def complete(
        self, prompt: str, *, tier: Tier, timeout: float, model: str | None = None, effort: str | None = None
    ) -> str:
        import openai

        try:
            # The client's own timeout applies to each read, so a server that trickles would outlast it.
            body = asyncio.run(asyncio.wait_for(self._ask(prompt, model, effort), timeout))
        except TimeoutError:
            raise failures.timed_out(self._name, timeout) from None
        except openai.APIStatusError as error:
            complaint = error.body.get("message") if isinstance(error.body, dict) else error.body
            cause = failures.with_quote(f"it answered HTTP {error.status_code}", str(complaint or ""), prompt)
            raise failures.from_status(self._name, error.status_code, cause, _HOW_TO_LOG_IN) from None
        except (openai.APIConnectionError, ValueError, OSError) as error:
            cause = failures.with_quote("the connection failed", str(error.__cause__ or error), prompt)
            raise failures.failed(self._name, cause) from None
        return self._answer_in(body)

    async def _ask(self, prompt: str, model: str | None, effort: str | None) -> bytes:
        async with self._client() as client:
            if not model:
                model = self._model = self._model or await self._only_model(client)
            message = {"role": "user", "content": prompt.encode(errors="replace").decode()}
            body = {"model": model, "messages": [message]}
            if effort:
                # Few servers know a level above high.
                body["reasoning_effort"] = "high" if effort == "max" else effort
            # As bytes, because the client would pass on a malformed completion without checking it.
            return await client.post("/chat/completions", body=body, cast_to=bytes)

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
                "MODEL_AUTH", "The key holds a character that no key has. Nothing was sent.", f"{_HOW_TO_LOG_IN}."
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
                f"{failures.with_quote(cause, ', '.join(names[:_NAMES_SHOWN]), prompt='')}. Nothing was sent.",
                f"Name one: self-evolve model '{self._base_url}#MODEL'",
            )
        return names[0] if names else "default"

    def _answer_in(self, body: bytes) -> str:
        try:
            choice = msgspec.json.decode(body, type=_Completion).choices[0]
        except (ValueError, RecursionError, IndexError):
            raise failures.failed(self._name, "its reply is not a chat completion") from None
        if choice.message.tool_calls:
            raise failures.used_tool(self._name)
        if choice.finish_reason == "length":
            raise failures.failed(self._name, "the answer was cut off at the model's token limit", retryable=False)
        if answer := (choice.message.content or "").strip():
            return answer
        raise failures.failed(self._name, "the answer was empty")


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
