"""A scripted model on loopback, for the real hosts and for the endpoint backend."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.wire_formats import STREAMS, chat_completion


@dataclass(frozen=True)
class Raw:
    """A reply sent exactly as given: an HTTP error, or garbage."""

    status: int
    body: str = '{"error": {"type": "scripted", "message": "scripted failure"}}'
    content_type: str = "application/json"
    headers: dict = field(default_factory=lambda: {"Retry-After": "0", "Retry-After-Ms": "1"})


HANG = object()
"""Accepts the request and never sends a byte."""
DRIP = object()
"""Sends a space now and then for ever, which defeats a timeout that applies to each read."""


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        """Every string in the request, wherever the wire format puts it."""
        return "\n".join(_strings(self.body))

    @property
    def prompt(self):
        """The last thing that the user said, without what the host put before it."""
        messages = self.body.get("messages") or self.body["input"]
        content = [message for message in messages if message.get("role") == "user"][-1]["content"]
        text = content if isinstance(content, str) else content[-1].get("text", "")
        return re.sub(r"\A(?:<(current_datetime|system-reminder)>.*?</\1>\s*)+", "", text, flags=re.DOTALL)


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


class ModelServer(ThreadingHTTPServer):
    """Answers with `script(request)`: text, a `ToolCall`, a `Raw`, `HANG` or `DRIP`. Keeps the model `requests`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.model_names = ["scripted"]
        self.pages = {}
        """By path, a function from the posted JSON (or None) to the JSON that a server has beside the OpenAI API."""
        self.closing = threading.Event()
        self.reply_with("Done.")

    def reply_with(self, *replies):
        """One reply for each request, in order; the last one repeats."""
        waiting = list(replies)
        self.script = lambda _request: waiting.pop(0) if len(waiting) > 1 else waiting[0]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        # Clients are killed in mid-request on purpose.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        if self._send_page(None):
            return
        listing = json.dumps({"object": "list", "data": [{"id": name} for name in self.server.model_names]})
        self._send(Raw(200, listing) if self.path == "/v1/models" and self.server.model_names else Raw(404))

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self._send_page(content):
            return
        stream = STREAMS.get(urlsplit(self.path).path.removeprefix("/v1"))
        if not stream:
            self._send(Raw(404))
            return
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, json.loads(content))
        self.server.requests.append(request)
        reply = self.server.script(request)
        if reply is HANG:
            self.server.closing.wait()
        elif reply is DRIP:
            self._send(Raw(200, ""))
            while not self.server.closing.wait(0.05):
                self.wfile.write(b" ")
        elif isinstance(reply, Raw):
            self._send(reply)
        elif request.body.get("stream"):
            self._send(Raw(200, stream(reply, request.body["model"]), "text/event-stream"))
        else:
            self._send(Raw(200, chat_completion(reply, request.body["model"])))

    def _send_page(self, content):
        if page := self.server.pages.get(urlsplit(self.path).path):
            reply = page(content and json.loads(content))
            self._send(reply if isinstance(reply, Raw) else Raw(200, json.dumps(reply)))
        return bool(page)

    def _send(self, reply):
        self.send_response(reply.status)
        for name, value in {"Content-Type": reply.content_type, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body.encode())

    def log_message(self, *_message):
        pass
