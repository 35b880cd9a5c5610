"""HTTP requests to an endpoint: no redirects, no proxy for a local server, and a limit on the reply's size."""

from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec

from self_evolve.models.base import MAX_OUTPUT_BYTES

if TYPE_CHECKING:
    import httpx2

_LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")


class RequestFailedError(Exception):
    """A request that got no whole reply. The message may quote the server."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300


@dataclass(frozen=True)
class Client:
    http: "httpx2.AsyncClient"
    headers: Mapping[str, str]
    query: Mapping[str, str]

    async def request(self, url: str, body: Mapping[str, object] | None = None) -> Reply:
        """Posts `body` as JSON, or gets the URL if there is none. The caller sets the deadline."""
        import httpx2

        headers = httpx2.Headers({"Accept": "application/json", "User-Agent": "self-evolve"})
        try:
            headers.update(self.headers)
            address = httpx2.URL(url).copy_merge_params(self.query)
            # Built by hand, so that the client adds no cookies and does not ask for compression.
            request = httpx2.Request("POST" if body else "GET", address, headers=headers, json=body)
            async with aclosing(await self.http.send(request, stream=True)) as response:
                return Reply(response.status_code, response.headers, await _read_within_limit(response))
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            raise RequestFailedError(str(error)) from None


@asynccontextmanager
async def open_client(host: str | None, headers: Mapping[str, str], query: Mapping[str, str]) -> AsyncIterator[Client]:
    """Yields a client that adds `headers` and `query` to every request."""
    import httpx2

    try:
        # A redirect, or a proxy in front of a local server, would take the prompt somewhere else.
        http = httpx2.AsyncClient(follow_redirects=False, trust_env=host not in _LOCAL_HOSTS, timeout=None)
    except (httpx2.InvalidURL, ImportError, OSError, ValueError) as error:  # The proxy or certificate variables.
        raise RequestFailedError(str(error)) from None
    async with http:
        yield Client(http, headers, query)


def error_in(reply: Reply) -> tuple[str, str]:
    """Returns the code and the message of an error reply. A body that is not JSON is the message."""
    try:
        error = msgspec.json.decode(reply.body)
    except (ValueError, RecursionError):
        return "", reply.body.decode(errors="replace").strip()
    if isinstance(error, dict):
        error = error.get("error", error)
    if isinstance(error, dict):
        return str(error.get("code") or ""), str(error.get("message") or "")
    return "", str(error or "")


async def _read_within_limit(response: "httpx2.Response") -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_OUTPUT_BYTES:
            raise RequestFailedError(f"it sent more than {MAX_OUTPUT_BYTES // 2**20} MB")
    return bytes(body)
