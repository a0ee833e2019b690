"""A proxy before a service, which spoils chosen requests."""

import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def relay(self):
        self.server.seen.append((self.command, self.headers))
        fault, value = (self.server.faults.get(self.command) or [(None, None)]).pop(0)
        self.close_connection = True
        if fault == "call":
            return value()
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(value if fault == "cut" and value else size)
        if fault == "reply":
            return self.reply(value, {"Retry-After": "1", "Content-Length": "0"}, b"")
        with closing(self.server.service.connect()) as onward:
            onward.request(self.command, self.path, body, {k: v for k, v in self.headers.items() if k != "Expect"})
            if len(body) == size:
                reply = onward.getresponse()
                if not fault:
                    self.reply(reply.status, reply.headers, reply.read())

    def reply(self, status, headers, body):
        self.send_response_only(status)
        for name, value in [*headers.items(), ("Connection", "close")]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PATCH = do_DELETE = relay


class BadNetwork(ThreadingHTTPServer):
    """`faults` lists what befalls the first requests of a method:

    ("cut", bytes): only so much of the body is passed on; with None, all of it, and the reply is lost.
    ("reply", status): the proxy refuses it, with a Retry-After of a second.
    ("call", function): the function runs, and then the connection is dropped.
    """

    def __init__(self, service, faults):
        super().__init__(("127.0.0.1", 0), Handler)
        self.service, self.faults, self.seen, self.port = service, faults, [], self.server_port
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
