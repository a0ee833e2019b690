"""A real S3 server, SeaweedFS, on loopback. It checks every signature.

As a program, it runs a command beside one, which every test inside that command then shares:

    python3 tests/e2e/s3_server.py make unit e2e
"""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from xml.etree import ElementTree

BUCKET = "scans"
START_SECONDS = 120
PORTS = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]


def request(env, method, path, body=b""):
    """The status and body of a signed request. A query must be sorted and encoded."""
    command = ["curl", "--silent", "--request", method, "--write-out", "%{http_code}", "--aws-sigv4"]
    command += ["aws:amz:us-east-1:s3", "--user", f"{env['AWS_ACCESS_KEY_ID']}:{env['AWS_SECRET_ACCESS_KEY']}"]
    command += ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--noproxy", "*", "--max-time", "60"]
    command += ["--header", "Content-Type: application/octet-stream", "--data-binary", "@-"] if body else []
    output = subprocess.run([*command, env["AWS_ENDPOINT_URL"] + path], input=body, stdout=subprocess.PIPE).stdout
    return int(output[-3:]), output[:-3]


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def environment(port):
    """It names every variable that the service reads, so that none of the developer's own leaks in."""
    return {
        "SCANFIT_TEST_BUCKET": BUCKET,
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ENDPOINT_URL_S3": "",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "scanfit-tests",
        "AWS_SECRET_ACCESS_KEY": secrets.token_hex(20),
        "AWS_SESSION_TOKEN": "",
        "no_proxy": "127.0.0.1,localhost",
    }


def launch(folder, ports, env):
    key = {"accessKey": env["AWS_ACCESS_KEY_ID"], "secretKey": env["AWS_SECRET_ACCESS_KEY"]}
    identity = {"name": "tests", "credentials": [key], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = ["weed", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none"]
    command += ["-dir=.", "-volume.max=64", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock"]
    command += ["-s3", "-s3.config=s3.json", "-s3.localSocket=s3.sock", "-s3.port.iceberg=0"]
    command += [f"{flag}={port}" for flag, port in zip(PORTS, ports)]
    with (folder / "log").open("wb") as log:
        return subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, env={"PATH": os.environ["PATH"]})


def await_bucket(process, folder, env):
    deadline = time.monotonic() + START_SECONDS
    for path, body in ((f"/{BUCKET}", b""), (f"/{BUCKET}/ready", b"ready")):
        while request(env, "PUT", path, body)[0] not in (200, 409):
            assert process.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
            time.sleep(0.1)


@contextmanager
def server():
    """Gives the variables that lead to a server: the one around this process, or else a new one."""
    if "SCANFIT_TEST_BUCKET" in os.environ:
        yield {name: os.environ[name] for name in environment(0)}
        return
    with tempfile.TemporaryDirectory(prefix="scanfit-s3-") as name:
        folder, ports = Path(name), free_ports(len(PORTS))
        env = environment(ports[0])
        process = launch(folder, ports, env)
        try:
            await_bucket(process, folder, env)
            yield env
        finally:
            process.kill()
            process.wait()
            for port in ports:  # it makes these whatever it is told
                for leftover in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                    leftover.unlink()


class Bucket:
    """A new prefix on the server. Start a service with `"--blobs", bucket.url, env=bucket.env`."""

    def __init__(self, env, prefix=None):
        self.env, self.prefix = env, prefix or secrets.token_hex(8)
        self.url = f"s3://{BUCKET}/{self.prefix}"

    def send(self, method, path, body=b""):
        status, reply = request(self.env, method, f"/{BUCKET}{path}", body)
        assert status < 300, reply
        return reply

    def _listed(self, query):
        return [key.text for key in ElementTree.fromstring(self.send("GET", query)).findall(".//{*}Key")]

    def objects(self):
        """The whole names of the first thousand."""
        return self._listed(f"?list-type=2&prefix={self.prefix}%2F")

    def keys(self):
        """Those of the service's blobs."""
        return [key for key in (name.rpartition("/")[2] for name in self.objects()) if key != ".scanfit"]

    def unfinished(self):
        """The objects of multipart uploads that are neither complete nor aborted."""
        return self._listed(f"?prefix={self.prefix}%2F&uploads=")


def is_installed():
    return shutil.which("weed") is not None


if __name__ == "__main__":
    if not is_installed():
        sys.exit(subprocess.call(sys.argv[1:], close_fds=False))
    with server() as variables:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | variables, close_fds=False))
