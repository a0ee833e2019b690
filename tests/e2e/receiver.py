"""A webhook receiver on loopback."""

import json
import os
import queue
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import spec
from harness import PATIENCE

NO_PROXY = {"no_proxy": "*"}


@dataclass
class Message:
    path: str
    headers: dict
    body: str

    def verified(self, secret):
        """The event, if npm's standardwebhooks accepts it."""
        checked = subprocess.run(
            ["node", spec.ROOT / "tests/e2e/readers/webhook.js"],
            input=json.dumps({"secret": secret, "headers": self.headers, "body": self.body}),
            env=os.environ | {"NODE_PATH": str(spec.ROOT / "build/readers/node_modules")},
            capture_output=True,
            text=True,
        )
        assert checked.returncode == 0 or "No matching signature" in checked.stderr, checked.stderr
        return json.loads(checked.stdout) if checked.returncode == 0 else None

    @property
    def event(self):
        event = json.loads(self.body)
        spec.check_value(spec.SPEC["components"]["schemas"]["JobEvent"], event)
        return event


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        status, headers = self.server.replies.pop(0) if self.server.replies else (204, {})
        self.server.messages.put(Message(self.path, dict(self.headers), body))
        self.server.answering.wait(PATIENCE)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


class LoopbackServer(ThreadingHTTPServer):
    """It serves on a thread until the end of a `with`."""

    request_queue_size = 64

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.host = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Receiver(LoopbackServer):
    """Answers with each (status, headers) in `replies` and then with 204, but only while `answering` is set."""

    def __init__(self):
        self.messages, self.replies, self.answering = queue.Queue(), [], threading.Event()
        self.answering.set()
        super().__init__(Handler)
        self.url = f"http://{self.host}/hook?key=private"

    def next(self):
        return self.messages.get(timeout=PATIENCE)
