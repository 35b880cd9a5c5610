"""A private OpenCode server on loopback."""

import base64
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from typing import TypeVar

import msgspec

from self_evolve.hosts.common.model.protocol import Call
from self_evolve.models import failures
from self_evolve.models.process import Variables, running_child

_LISTENING = re.compile(rb"listening on http://127\.0\.0\.1:(\d+)\s")
_USER = "opencode"
_REQUEST_SECONDS = 60

_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Server:
    name: str
    port: int
    password: str = field(repr=False)

    def ask(self, shape: type[_Answer], method: str, path: str, body: object = None) -> _Answer:
        login = base64.b64encode(f"{_USER}:{self.password}".encode()).decode()
        headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
        try:
            with closing(HTTPConnection("127.0.0.1", self.port, timeout=_REQUEST_SECONDS)) as connection:
                connection.request(method, path, None if body is None else msgspec.json.encode(body), headers)
                response = connection.getresponse()
                if response.status >= 300:
                    raise failures.NoUsableAnswer(self.name, f"its server answered HTTP {response.status}")
                return msgspec.json.decode(response.read() or b"null", type=shape)
        except (OSError, HTTPException, msgspec.DecodeError):
            raise failures.NoUsableAnswer(self.name, "its server gave no usable answer") from None


@contextmanager
def serve(call: Call, variables: Variables) -> Iterator[Server]:
    password = secrets.token_urlsafe()
    login = {"OPENCODE_SERVER_USERNAME": _USER, "OPENCODE_SERVER_PASSWORD": password}
    command = [call.program, "serve", "--pure", "--hostname", "127.0.0.1", "--port", "0"]
    with running_child(command, name=call.name, variables={**variables, **login}, folder=call.folder) as child:
        child.wait(time.monotonic() + call.timeout, _LISTENING, None)
        if not (listening := _LISTENING.search(child.printed().encode())):
            # Its complaint is not quoted, because it can reprint the configuration, keys and all.
            raise failures.NoUsableAnswer(call.name, "`opencode serve` did not start")
        yield Server(call.name, int(listening[1]), password)
