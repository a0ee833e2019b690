"""Runs the built service on loopback and talks to it over HTTP. Every reply is checked against openapi.yaml.

A test takes the fixture `service`, which is running with default settings, or `launch`, which starts one with flags:

    def test_a_box_is_found(service):
        job = service.fit("cuboid", ply(box()), noise=0.002)
"""

import http.client
import json
import os
import re
import signal
import subprocess
import time
from dataclasses import dataclass

import numpy as np

import spec

BINARY = spec.ROOT / os.environ.get("SCANFIT_BINARY", "build/scanfit")
PATIENCE = 120  # seconds; it only catches a hang, as sanitizers on a busy machine are slow
WAIT = {"Prefer": f"wait={PATIENCE}"}
BOUNDARY = "e2e-5d1f0c7a93b84e26"
FORM = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
BOX_SIZE = (0.6, 0.4, 0.3)


def box(count=3000, seed=1, center=(0, 0, 0)):
    """Points on all faces of an upright box of BOX_SIZE, with 2 mm of noise."""
    rng = np.random.default_rng(seed)
    points = rng.uniform(-0.5, 0.5, (count, 3))
    points[np.arange(count), rng.integers(0, 3, count)] = rng.choice([-0.5, 0.5], count)
    return points * BOX_SIZE + rng.normal(0, 0.002, (count, 3)) + center


def ply(rows):
    """A binary PLY of doubles. Columns after the third are extra properties."""
    names = ["x", "y", "z"] + [f"extra{i}" for i in range(rows.shape[1] - 3)]
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(rows)}\n"
    header += "".join(f"property double {name}\n" for name in names) + "end_header\n"
    return header.encode() + rows.astype("<f8").tobytes()


def form(**fields):
    """A body for the FORM headers. Bytes are files, dicts are JSON, and a list repeats its part."""
    pieces = []
    for name, values in fields.items():
        for number, value in enumerate(values if isinstance(values, list) else [values], 1):
            filename = f'; filename="scan{number}"' if isinstance(value, bytes) else ""
            content = value if filename else (json.dumps(value) if isinstance(value, dict) else value).encode()
            head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"{filename}\r\n\r\n'
            pieces += [head.encode(), content, b"\r\n"]
    return b"".join(pieces) + f"--{BOUNDARY}--\r\n".encode()


def eventually(condition):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)
    return value


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self, *statuses):
        assert self.status in statuses, self.body
        return json.loads(self.body)

    def problem(self, status, kind):
        """The detail of a problem with this status, whose type ends with `kind`."""
        problem = self.json(status)
        assert problem["type"] == f"urn:scanfit:problem:{kind}", problem
        return problem["detail"]


def read_reply(connection, method, path):
    response = connection.getresponse()
    reply = Reply(response.status, response.headers, response.read())
    connection.close()
    spec.check_reply(method, path, reply.status, reply.headers, reply.body)
    return reply


class Service:
    def __init__(self, folder, *flags, env=None):
        self.data, self.log = folder / "data", folder / "log"
        self.flags, self.env = flags, {**os.environ, "SCANFIT_TOKEN": "", **(env or {})}
        self.process = None
        self.headers = {}  # sent with every request

    def command(self):
        return [BINARY, "serve", "--port", "0", "--data-dir", self.data, *self.flags]

    def start(self):
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log, env=self.env)
        self.port = int(eventually(self._announced_port))
        return self

    def _announced_port(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r'serving at http://\S+:(\d+)"', self.log.read_text())
        return found and found[1]

    def stop(self, how=signal.SIGTERM):
        """Ends the process, and fails if it had crashed or a sanitizer found anything."""
        self.process.send_signal(how)
        code, self.process = self.process.wait(PATIENCE), None
        log = self.log.read_text(errors="replace")
        assert code == (-how if how == signal.SIGKILL else 0) and "Sanitizer" not in log, log

    def restart(self, how=signal.SIGKILL):
        self.stop(how)
        self.start()

    def memory(self, name):
        """Bytes of the process: VmRSS for now, or VmHWM for its peak."""
        with open(f"/proc/{self.process.pid}/status") as status:
            return 1024 * int(re.search(rf"{name}:\s*(\d+)", status.read())[1])

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def send(self, method, path, body=None, headers=None):
        """A dict goes as JSON, bytes as they are, and an iterator in chunks."""
        connection, headers = self.connect(), self.headers | (headers or {})
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
        return read_reply(connection, method, path)

    def get(self, path, headers=None):
        return self.send("GET", path, None, headers).json(200)

    def upload(self, file, query="", headers=None):
        return self.send("POST", f"/v1/clouds?{query}", file, headers).json(201)

    def submit(self, kind, cloud, **options):
        """Queues a job on an uploaded cloud."""
        return self.send("POST", "/v1/jobs", {"type": kind, "cloud": cloud["id"], "options": options}).json(202)

    def wait(self, job):
        return self.get(job["links"]["self"], WAIT)

    def status(self, job):
        return self.get(job["links"]["self"])["status"]

    def run(self, kind, files, **options):
        """Sends a file, or a list of them, in a form. Returns the job once it has ended."""
        return self.send("POST", "/v1/jobs", form(type=kind, cloud=files, options=options), FORM | WAIT).json(201)

    def fit(self, kind, files, **options):
        """The same for a job that must succeed."""
        job = self.run(kind, files, **options)
        assert job["status"] == "succeeded", job
        return job

    def labels(self, job):
        reply = self.send("GET", job["links"]["labels"], None, {"Accept": "application/octet-stream"})
        assert reply.status == 200, reply.body
        return np.frombuffer(reply.body, "<i4")
