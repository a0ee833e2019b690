"""For tests that look inside the data folder, or interfere with it."""

import json
import os
import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import postgres_server
import s3_server
from harness import PATIENCE, box, eventually, ply


def database_url(service):
    return service.env.get("SCANFIT_DATABASE")


def needs_data_folder(service):
    """Skips the rest of a test on a service that keeps its rows and blobs elsewhere, as with STORES=cluster."""
    if database_url(service):
        pytest.skip("it is about SQLite or the folder of blobs")


def large_file():
    """A quick box to fit, in a file too large to be kept in the database."""
    return ply(np.hstack([box(), np.zeros((3000, 50))]))


def run_on_postgres(url, statement, values):
    first, *pieces = statement.split("?")
    literals = (f"$text${value}$text$" if isinstance(value, str) else str(value) for value in values)
    rows = postgres_server.sql(url, first + "".join(literal + piece for literal, piece in zip(literals, pieces)))
    return [tuple(int(value) if re.fullmatch(r"-?\d{1,19}", value) else value or None for value in row) for row in rows]


def run_sql(service, statement, *values):
    if database_url(service):
        return run_on_postgres(database_url(service), statement, values)
    with closing(sqlite3.connect(service.data / "scanfit.db", timeout=PATIENCE)) as database, database:
        return database.execute(statement, values).fetchall()


def bucket_of(service):
    return s3_server.Bucket(service.env, service.env["SCANFIT_BLOBS"].rpartition("/")[2])


def read_blob(service, key):
    if database_url(service):
        (name,) = (name for name in bucket_of(service).objects() if name.endswith(key))
        return bucket_of(service).send("GET", f"/{name}")
    small = run_sql(service, "SELECT bytes FROM blobs WHERE key = ?", key)
    return small[0][0] if small else (service.data / "blobs" / key).read_bytes()


def leftovers(service):
    """Every blob and scratch file."""
    if database_url(service):
        keys = bucket_of(service).keys()
    else:
        keys = [key for key, in run_sql(service, "SELECT key FROM blobs")] + os.listdir(service.data / "blobs")
    return keys + os.listdir(service.data / "scratch")


class StuckCloud:
    """A cloud whose jobs stay running, across restarts too: its stored file is swapped for a pipe with no writer.

    A bucket holds no pipes, so there it is the cache that is swapped, and that lasts only until a restart."""

    def __init__(self, service, file=None):
        self.service, self.cloud = service, service.upload(file or large_file())
        cache = service.data / "scratch" / self.cloud["id"]
        self.blob = cache if database_url(service) else service.data / "blobs" / self.cloud["id"]
        self.original, self.pipe = (service.data.parent / f"{self.cloud['id']}.{end}" for end in ("ply", "pipe"))
        self.blob.rename(self.original)
        os.mkfifo(self.blob)
        os.link(self.blob, self.pipe)
        self.ending = "succeeded" if self.blob == cache else "failed"  # of a job that is let go on
        if self.blob != cache:
            cache.unlink()

    def submit(self):
        return self.service.submit("cuboid", self.cloud)

    def running_job(self):
        job = self.submit()
        eventually(lambda: self.service.status(job) == "running")
        return job

    def mend(self):
        """Jobs that start from now on succeed."""
        needs_data_folder(self.service)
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
    run_sql(service, "UPDATE jobs SET result = ? WHERE id = ?", json.dumps(result), job["id"])
    return job
