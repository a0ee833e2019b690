"""Starts the service on loopback and talks to it as any client would.

Unlike the harness of the end-to-end tests it checks no reply against the spec, which would count in the timings.
"""

import http.client
import json
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
ENDED = ("succeeded", "failed", "canceled")
BOUNDARY = "accept-7f3c1d9e5b2a4c68"


class Refused(Exception):
    """The service gave no usable answer."""

    def __init__(self, message, status=500):
        super().__init__(message)
        self.status = status


def binary():
    return ROOT / os.environ.get("SCANFIT_BINARY", "build/scanfit")


def ply(points, dtype="<f4"):
    kind = "float" if dtype == "<f4" else "double"
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n"
    header += "".join(f"property {kind} {axis}\n" for axis in "xyz") + "end_header\n"
    return header.encode() + np.ascontiguousarray(points, dtype).tobytes()


def read_ply(path):
    """Reads what `ply` writes by default."""
    return np.frombuffer(Path(path).read_bytes().split(b"end_header\n", 1)[1], "<f4").reshape(-1, 3)


class Service:
    def __init__(self, *flags):
        self.flags, self.folder = flags, tempfile.TemporaryDirectory()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self.folder.cleanup()

    def start(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        command = [binary(), "serve", "--port", str(self.port), "--data-dir", f"{self.folder.name}/data", *self.flags]
        log = Path(self.folder.name, "log")
        with log.open("ab") as sink:
            self.process = subprocess.Popen(command, stdout=sink, stderr=sink)
        deadline = time.monotonic() + 20
        while time.monotonic() < deadline and self.process.poll() is None:
            try:
                if self.send("GET", "/healthz")[0] == 200:
                    return
            except OSError:
                pass
            time.sleep(0.02)
        self.kill()
        raise Refused(f"the service did not start: {log.read_text(errors='replace')[-300:]}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def peak_bytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024

    def send(self, method, path, body=None, headers=None):
        """Returns the status, the headers and the body."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=900)
        try:
            connection.request(method, path, body, headers or {})
            reply = connection.getresponse()
            return reply.status, reply.headers, reply.read()
        finally:
            connection.close()

    def call(self, method, path, body=None, headers=None):
        """Sends a dict as JSON and bytes as they are; returns the JSON of a 2xx reply."""
        kind = "application/json" if isinstance(body, dict) else "application/octet-stream"
        payload = json.dumps(body).encode() if isinstance(body, dict) else body
        status, _, reply = self.send(method, path, payload, {"Content-Type": kind, **(headers or {})})
        if status >= 300:
            raise Refused(f"{method} {path}: {status} {reply[:400].decode(errors='replace')}", status)
        return json.loads(reply)

    def wait(self, job):
        """Returns the job once it has succeeded."""
        deadline = time.monotonic() + 1800
        while job["status"] not in ENDED and time.monotonic() < deadline:
            job = self.call("GET", f"/v1/jobs/{job['id']}", headers={"Prefer": "wait=30"})
        if job["status"] != "succeeded":
            raise Refused(f"job {job['status']}: {job.get('error')}", (job.get("error") or {}).get("status", 500))
        return job

    def run(self, kind, cloud, prior=None, **options):
        """One multipart request. Returns the finished job and the seconds from first byte to result."""
        parts = [
            b'name="type"\r\n\r\n' + kind.encode(),
            b'name="options"\r\n\r\n' + json.dumps(options).encode(),
            b'name="cloud"; filename="cloud"\r\n\r\n' + cloud,
        ]
        if prior is not None:
            file = json.dumps(prior).encode() if isinstance(prior, dict) else prior
            parts.append(b'name="prior"; filename="prior"\r\n\r\n' + file)
        opening = f"--{BOUNDARY}\r\nContent-Disposition: form-data; ".encode()
        body = b"".join(piece for part in parts for piece in (opening, part, b"\r\n")) + f"--{BOUNDARY}--\r\n".encode()
        headers = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}", "Prefer": "wait=30"}
        began = time.perf_counter()
        job = self.wait(self.call("POST", "/v1/jobs", body, headers))
        return job, time.perf_counter() - began

    def shapes(self, kind, cloud, **options):
        return self.run(kind, cloud, **options)[0]["result"]["shapes"]

    def labels(self, job):
        status, _, body = self.send("GET", f"/v1/jobs/{job['id']}/labels", None, {"Accept": "application/octet-stream"})
        if status != 200:
            raise Refused(f"labels: {status}")
        return np.frombuffer(body, "<i4")
