"""A provider on loopback that answers nothing, for reading what a host would send to its model."""

import json
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NO_PROXY = dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")


def text_sent_by(run_host: Callable[[str], object]) -> str:
    """Returns every string in the requests that `run_host` makes to the URL that it is given."""
    strings: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if body.startswith(b"{"):
                strings.extend(_strings(json.loads(body)))
            # The one status that no host retries.
            self.send_error(400)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            run_host(f"http://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()
    return "\n".join(strings)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
