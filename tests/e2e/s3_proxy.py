"""Stands between a service and the S3 server, to see its requests and to spoil some."""

import http.client
import re
import socket
from contextlib import closing
from http.server import BaseHTTPRequestHandler

from harness import PATIENCE
from receiver import LoopbackServer

CUT = "cut"  # the server does what is asked, and half of its reply comes back


def error(status, code, more=""):
    return status, f"<Error><Code>{code}</Code><Message>As the test asked</Message>{more}</Error>".encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self, body):
        with closing(http.client.HTTPConnection(self.server.upstream, timeout=PATIENCE)) as connection:
            headers = {name: value for name, value in self.headers.items() if name != "Expect"}
            connection.request(self.command, self.path, body or None, headers)
            reply = connection.getresponse()
            kept = {name: reply.headers[name] for name in ("ETag", "Content-Range") if name in reply.headers}
            return reply.status, reply.read(), kept

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        line = f"{self.command} {self.path}"
        self.server.requests.append((line, self.headers, self.client_address))
        fault = next(
            (faults.pop(0) for at, faults in self.server.faults.items() if faults and re.search(at, line)), None
        )
        status, reply, headers = self.forward(body) if fault in (None, CUT) else (*fault, {})
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(reply)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply[: len(reply) // 2] if fault == CUT else reply)
        if fault == CUT:
            self.connection.shutdown(socket.SHUT_RDWR)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def log_message(self, *_):
        pass


class Proxy(LoopbackServer):
    """`faults` maps a pattern of "METHOD path" to what the next requests that match it get: CUT, or an error()."""

    def __init__(self, bucket):
        self.upstream, self.requests, self.faults = bucket.env["AWS_ENDPOINT_URL"].partition("//")[2], [], {}
        super().__init__(Handler)
        self.env = bucket.env | {"AWS_ENDPOINT_URL": f"http://{self.host}"}

    def count(self, pattern):
        return sum(bool(re.search(pattern, line)) for line, _, _ in self.requests)
