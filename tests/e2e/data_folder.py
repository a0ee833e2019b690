"""For tests that look inside the data folder, or interfere with it."""

import json
import os
import sqlite3
from contextlib import closing

import numpy as np

from harness import PATIENCE, box, eventually, ply


def large_file():
    """A quick box to fit, in a file too large to be kept in the database."""
    return ply(np.hstack([box(), np.zeros((3000, 50))]))


def run_sql(service, statement, *values):
    with closing(sqlite3.connect(service.data / "scanfit.db", timeout=PATIENCE)) as database, database:
        return database.execute(statement, values).fetchall()


def leftovers(service):
    """Every blob and scratch file."""
    with closing(sqlite3.connect(service.data / "scanfit.db")) as database:
        keys = [key for key, in database.execute("SELECT key FROM blobs")]
    return keys + os.listdir(service.data / "blobs") + os.listdir(service.data / "scratch")


class StuckCloud:
    """A cloud whose jobs stay running, across restarts too: its stored file is swapped for a pipe with no writer."""

    def __init__(self, service, file=None):
        self.service, self.cloud = service, service.upload(file or large_file())
        self.blob = service.data / "blobs" / self.cloud["id"]
        self.original, self.pipe = (service.data.parent / f"{self.cloud['id']}.{end}" for end in ("ply", "pipe"))
        self.blob.rename(self.original)
        os.mkfifo(self.blob)
        os.link(self.blob, self.pipe)
        (service.data / "scratch" / self.cloud["id"]).unlink()

    def submit(self):
        return self.service.submit("cuboid", self.cloud)

    def running_job(self):
        job = self.submit()
        eventually(lambda: self.service.status(job) == "running")
        return job

    def mend(self):
        """Jobs that start from now on succeed."""
        self.original.rename(self.blob)

    def free_worker(self):
        """Lets the stuck job go on, to find that its file cannot be read."""

        def opened():
            try:
                os.close(os.open(self.pipe, os.O_WRONLY | os.O_NONBLOCK))
            except OSError:  # the worker has not reached the pipe yet
                return False
            return True

        eventually(opened)


def job_with_result(service, result):
    """A job whose stored result is swapped for one of known shapes."""
    job = service.fit("cuboid", ply(box()))
    with closing(sqlite3.connect(service.data / "scanfit.db", timeout=PATIENCE)) as database, database:
        database.execute("UPDATE jobs SET result = ? WHERE id = ?", (json.dumps(result), job["id"]))
    return job
