"""A loopback server that poses as llama.cpp with a small model, and replies at once.

It leaves only sqlrecall's own time to measure, alternatives included, and says nothing of accuracy.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

IDENTITY = {
    "data": [{"id": "instant", "owned_by": "llamacpp", "meta": {"n_params": 10**9}}],
    "chat_template": "plain",
}


@contextmanager
def instant_model(reply: str) -> Iterator[str]:
    """Gives the base URL."""
    choice = {"message": {"role": "assistant", "content": reply}, "finish_reason": "stop"}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self._send(IDENTITY)

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self._send({"choices": [choice]})

        def _send(self, body):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
