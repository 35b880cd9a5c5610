"""The Responses API over a websocket, with one reply for every request."""

import base64
import hashlib
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.wire_formats import responses_stream

_ACCEPT_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
_TEXT_FRAME = 0x81


class WebsocketModel(ThreadingHTTPServer):
    def __init__(self, reply):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reply = reply
        self.answered = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        if not (key := self.headers["Sec-WebSocket-Key"]):
            self.send_error(404)
            return
        accept = base64.b64encode(hashlib.sha1((key + _ACCEPT_SUFFIX).encode()).digest()).decode()
        self.send_response(101)
        for name, value in {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Accept": accept}.items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = True
        with suppress(ConnectionError):
            while request := self._receive():
                self._answer(warm_up=request.get("generate") is False)

    def _receive(self):
        head = self.rfile.read(2)
        if len(head) < 2 or head[0] != _TEXT_FRAME:
            return None
        size = head[1] & 127
        if size >= 126:
            size = int.from_bytes(self.rfile.read(2 if size == 126 else 8))
        mask = self.rfile.read(4)
        return json.loads(bytes(byte ^ mask[index % 4] for index, byte in enumerate(self.rfile.read(size))))

    def _answer(self, warm_up):
        self.server.answered += not warm_up
        for line in responses_stream(self.server.reply, "").splitlines():
            if line.startswith("data: ") and not (warm_up and "output_item" in line):
                event = line.removeprefix("data: ").encode().ljust(126)
                self.wfile.write(bytes([_TEXT_FRAME, 126]) + len(event).to_bytes(2) + event)

    def log_message(self, *_message):
        pass
