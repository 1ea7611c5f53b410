"""An HTTP proxy in front of a test's own server, which spoils the requests that it is told to."""

import http.client
import json
import threading
from collections import Counter
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FaultyProxy(ThreadingHTTPServer):
    """`faults` maps a step (a tool's name, a method or "PUT") and its count so far to a method of the handler, or to
    a function to run once the server has answered and before the client hears."""

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target, self.url = port, f"http://127.0.0.1:{self.server_port}/mcp"
        self.faults, self.seen, self.headers = {}, Counter(), []

    def handle_error(self, request, client_address):
        """Clients and servers die here on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        message = {"method": "PUT"} if self.command == "PUT" else json.loads(self.body)
        step = message.get("params", {}).get("name", message["method"])
        self.server.seen[step] += 1
        self.server.headers.append((step, self.headers))
        fault = self.server.faults.get((step, self.server.seen[step]))
        if isinstance(fault, str):
            return getattr(self, fault)()
        answer = self.forward(self.body)
        if fault:
            fault()
        return self.answer(*answer)

    do_PUT = do_POST

    def drop_answer(self):
        self.forward(self.body)

    def error_page(self):
        self.answer(502, b"<html><h1>Bad Gateway</h1></html>")

    def redirect(self):
        self.send_response(307)
        self.send_header("Location", self.path)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def silence(self):
        self.rfile.read(1)

    def empty_answer(self):
        self.answer(200, b"")

    def garbled_answer(self):
        self.answer(200, self.forward(self.body)[1][:40])

    def flipped_byte(self):
        self.answer(*self.forward(bytes([self.body[0] ^ 1]) + self.body[1:]))

    def cut_body(self):
        with self.upstream() as connection:
            connection.request(self.command, self.path, self.body[: len(self.body) // 2], dict(self.headers))

    def forward(self, body):
        with self.upstream() as connection:
            connection.request(self.command, self.path, body, dict(self.headers))
            response = connection.getresponse()
            return response.status, response.read()

    def upstream(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.server.target, timeout=60))

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json" if body.startswith(b"{") else "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def faulty_proxy(port, tls=None):
    with FaultyProxy(port) as proxy:
        if tls:
            proxy.socket = tls.wrap_socket(proxy.socket, server_side=True)
            proxy.url = proxy.url.replace("http:", "https:")
        thread = threading.Thread(target=proxy.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
            thread.join()
