"""A real PostgreSQL on loopback, in a temporary folder.

As a program it runs a command beside one, whose URL is in SCANFIT_TEST_POSTGRES.
"""

import glob
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

VARIABLE = "SCANFIT_TEST_POSTGRES"
PASSWORD = "pass-4f1c9e"
PATIENCE = 120  # seconds
# Debian keeps the server's programs off the PATH.
PATH = os.pathsep.join([*sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True), os.environ["PATH"]])
# The server refuses to run as root.
ACCOUNT = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


def program(name):
    path = shutil.which(name, path=PATH)
    assert path, f"PostgreSQL's {name} is missing; run scripts/setup test"
    return path


def sql(url, script):
    """The rows that a script gives, as lists of strings."""
    command = [program("psql"), "-XqAt", "--field-separator-zero", "--set", "ON_ERROR_STOP=1", url]
    done = subprocess.run(command, input=script, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return [line.split("\0") for line in done.stdout.splitlines()]


def new_database(server_url):
    """The URL of an empty database."""
    name = f"test_{uuid.uuid4().hex}"
    sql(server_url, f"CREATE DATABASE {name}")
    return f"{server_url}/{name}"


def drop_database(url):
    server_url, _, name = url.rpartition("/")
    sql(server_url, f"DROP DATABASE {name} WITH (FORCE)")


class Postgres:
    """Only a power cut would tell that it never syncs, so it does only where `sync` is asked for."""

    def __init__(self, sync=False):
        self.folder, self.sync, self.process = tempfile.mkdtemp(prefix="scanfit-postgres-"), sync, None
        self.parent = ThreadPoolExecutor(1)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"postgres://postgres:{PASSWORD}@127.0.0.1:{self.port}"

    def __enter__(self):
        if ACCOUNT:
            shutil.chown(self.folder, ACCOUNT["user"])
        with open(f"{self.folder}/password", "w") as file:
            os.fchmod(file.fileno(), 0o644)
            file.write(PASSWORD)
        flags = "-D data -U postgres --pwfile password -A password -E UTF8 --no-locale --no-sync".split()
        subprocess.run([program("initdb"), *flags], cwd=self.folder, stdout=subprocess.DEVNULL, check=True, **ACCOUNT)
        return self.start()

    def __exit__(self, *_):
        if self.process:
            self.crash()
        self.parent.shutdown()
        shutil.rmtree(self.folder)

    def start(self):
        flags = f"-D data -h 127.0.0.1 -p {self.port} --unix_socket_directories= --fsync={int(self.sync)}".split()
        with open(f"{self.folder}/log", "a") as log:
            # setpriv ends it when the thread that started it ends, as it does if the tests are killed.
            command = ["setpriv", "--pdeathsig", "QUIT", program("postgres"), *flags]
            started = self.parent.submit(subprocess.Popen, command, cwd=self.folder, stdout=log, stderr=log, **ACCOUNT)
            self.process = started.result()
        deadline = time.monotonic() + PATIENCE
        while subprocess.run([program("pg_isready"), "-qd", self.url]).returncode:
            assert self.process.poll() is None and time.monotonic() < deadline, self.log()
            time.sleep(0.02)
        return self

    def log(self):
        with open(f"{self.folder}/log") as log:
            return log.read()

    def stop(self, how=signal.SIGINT):
        """Its "fast" shutdown, which ends every session."""
        self.process.send_signal(how)
        self.process.wait(PATIENCE)
        self.process = None

    def crash(self):
        """Its "immediate" one, after which it starts with recovery."""
        self.stop(signal.SIGQUIT)


@contextmanager
def server():
    """Gives the URL of a server: the one around this process, or else a new one."""
    if VARIABLE in os.environ:
        yield os.environ[VARIABLE]
        return
    with Postgres() as started:
        yield started.url


if __name__ == "__main__":
    with server() as server_url:
        # make hands its job slots down as descriptors.
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {VARIABLE: server_url}, close_fds=False))
