"""A loopback server that stands in for the host of the public data sets."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = "hang up"
CUT_SHORT = "cut short"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested.append(self.path)
        answer = self.server.files.get(self.path, 404)
        if isinstance(answer, int):
            self.send_error(answer)
        elif answer != HANG_UP:
            body = b"half" if answer == CUT_SHORT else answer
            self.send_response(200)
            self.send_header("Content-Length", str(len(body) * (2 if answer == CUT_SHORT else 1)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    """`files` maps a path to its bytes, a status, HANG_UP or CUT_SHORT; `requested` lists what was asked."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.files, server.requested, server.url = {}, [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


def address(public, remote):
    return f"/{public.repository}/{public.commit}/{remote}"
