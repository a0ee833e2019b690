"""Three workers get through a queue while they are killed and paused, and the database is restarted."""

import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from harness import box, eventually, ply
from postgres_server import Postgres, new_database, sql
from test_events import follow

LEASE = 2  # seconds
LONG_OUTAGE = 6  # seconds: past every lease, and past what a request waits for
BATCH = 20  # jobs for each fault
CLOUDS = 7  # each with a result of its own, so that one given to the wrong job shows

# The service keeps only a job's last state, so the database itself notes every write of an outcome.
AUDIT = """
CREATE TABLE outcomes (job TEXT, labels TEXT);
CREATE FUNCTION note_outcome() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN INSERT INTO outcomes VALUES (NEW.id, NEW.labels); RETURN NULL; END $$;
CREATE TRIGGER note_outcome AFTER UPDATE OF result, error ON jobs FOR EACH ROW EXECUTE FUNCTION note_outcome();
CREATE TABLE late_writes (job TEXT);
CREATE FUNCTION note_late_write() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN INSERT INTO late_writes VALUES (NEW.id); RETURN NULL; END $$;
CREATE TRIGGER note_late_write AFTER UPDATE ON jobs FOR EACH ROW WHEN (NEW.lone_deaths < OLD.lone_deaths)
    EXECUTE FUNCTION note_late_write();
"""


@pytest.fixture
def database():
    with Postgres(sync=True) as server:
        yield server


class Client:
    """Does as the docs advise: after a 503 it sends the same request again."""

    def __init__(self, api):
        self.api, self.refusals, self.ends = api, 0, Counter()

    def send(self, *request):
        def answered():
            reply = self.api.send(*request)
            if reply.status != 503:
                return reply
            assert reply.headers["Retry-After"]
            self.refusals += 1
            time.sleep(0.1)

        return eventually(answered)

    def submit(self, number, cloud):
        body = {"type": "cuboid", "cloud": cloud["id"]}
        return self.send("POST", "/v1/jobs", body, {"Idempotency-Key": str(number)}).json(202)

    def has_few_queued(self):
        return len(self.send("GET", "/v1/jobs?status=queued&limit=4").json(200)["items"]) < 4

    def note_ends(self, stream, count):
        """Notes how each job ends, from one stream that must outlast every fault."""
        ends = ((job["id"], name) for _, name, job in stream if name != "progress")
        self.ends.update(islice(ends, count))


class Faults:
    """Each goes on in the background, beside the next ones. One worker is never hit twice at once."""

    def __init__(self, workers, database, background):
        self.free, self.database, self.background = list(workers), database, background
        self.rng, self.database_lock, self.begun = random.Random(), threading.Lock(), []

    def begin(self, name):
        time.sleep(self.rng.uniform(0, 0.05))
        if name in ("kill", "pause"):
            eventually(lambda: len(self.free) > 1)  # one stays, to take over
            victim = self.free.pop(self.rng.randrange(len(self.free)))
            self.begun.append(self.background.submit(self._hit, getattr(self, name), victim))
        else:
            self.begun.append(self.background.submit(self._interrupt_database, name))

    def _hit(self, fault, worker):
        try:
            fault(worker)
        finally:
            self.free.append(worker)

    def kill(self, worker):
        worker.stop(signal.SIGKILL)
        with self.database_lock:
            worker.start()

    def pause(self, worker):
        worker.process.send_signal(signal.SIGSTOP)
        time.sleep(LEASE * self.rng.uniform(1.3, 2.5))
        worker.process.send_signal(signal.SIGCONT)

    def _interrupt_database(self, name):
        with self.database_lock:
            self.database.stop() if name == "restart" else self.database.crash()
            time.sleep(LONG_OUTAGE if name == "outage" else 0)
            self.database.start()

    def finish(self):
        for fault in self.begun:
            fault.result()


def test_no_job_is_lost_or_ends_twice_whatever_happens_to_the_cluster(database, bucket, launch, full):
    url = new_database(database.url)
    env = bucket.env | {"SCANFIT_DATABASE": url, "SCANFIT_BLOBS": bucket.url, "SCANFIT_LEASE_SECONDS": str(LEASE)}
    api = launch("--role", "api", env=env)
    workers = [launch("--role", "worker", "--workers", str(count), "--threads", "1", env=env) for count in (1, 1, 2)]
    clouds = [api.upload(ply(box(60_000 + seed, seed))) for seed in range(CLOUDS)]
    expected = []
    for cloud in clouds:
        job = api.wait(api.submit("cuboid", cloud))
        expected.append((job["result"]["shapes"], api.labels(job).tobytes()))
        api.send("DELETE", job["links"]["self"])
    sql(url, AUDIT)

    plan = ["pause", "kill", "outage"]
    if full:
        plan = random.sample(["kill"] * 20 + ["pause"] * 20 + ["restart", "crash"] * 4 + ["outage"] * 2, 50)
    client, jobs, start = Client(api), [], time.monotonic()
    follower = threading.Thread(
        target=client.note_ends, args=[follow(api, "/v1/events"), BATCH * len(plan)], daemon=True
    )
    follower.start()
    with ThreadPoolExecutor(len(plan)) as background, ThreadPoolExecutor(4) as senders:
        faults = Faults(workers, database, background)
        for fault in plan:
            eventually(client.has_few_queued)
            numbers = range(len(jobs), len(jobs) + BATCH)
            sent = [senders.submit(client.submit, number, clouds[number % CLOUDS]) for number in numbers]
            sent[BATCH // 2].result()
            faults.begin(fault)
            jobs += [job.result() for job in sent]
        faults.finish()
    jobs = [api.wait(job) for job in jobs]
    seconds = time.monotonic() - start

    for number, job in enumerate(jobs):
        assert job["status"] == "succeeded", job
        assert (job["result"]["shapes"], api.labels(job).tobytes()) == expected[number % CLOUDS]
    eventually(lambda: not follower.is_alive())
    assert client.ends == Counter((job["id"], "succeeded") for job in jobs)
    attempts = dict(sql(url, "SELECT id, attempt FROM jobs"))
    assert sorted(attempts) == sorted(job["id"] for job in jobs)
    outcomes = sql(url, "SELECT job, labels FROM outcomes")
    assert sorted(outcomes) == sorted([job, f"{job}-{attempt}.labels"] for job, attempt in attempts.items())

    again, late = sum(attempt != "1" for attempt in attempts.values()), len(sql(url, "SELECT job FROM late_writes"))
    print(f"\n{len(jobs)} jobs in {seconds:.0f} s, through {dict(Counter(plan))}: none lost, one result each.")
    print(f"{again} ran again, {late} or more late writes were refused, and requests got {client.refusals} 503s.")
    assert not full or (again and late and client.refusals), "the faults missed"
