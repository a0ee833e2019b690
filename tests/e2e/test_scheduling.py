"""Which job starts when, and what a drain waits for."""

import signal
from functools import cache

import pytest

from data_folder import StuckCloud
from harness import box, eventually, ply
from test_access import new_owner


@cache
def large_cloud():
    """Segmenting it is estimated to take more memory than a small job does."""
    return ply(box(1_500_000))


def large_jobs(service, count):
    stuck = StuckCloud(service, large_cloud())
    jobs = [service.submit("segment", stuck.cloud) for _ in range(count)]
    eventually(lambda: service.status(jobs[0]) == "running")
    return jobs


@pytest.mark.parametrize(
    "flags, statuses",
    [
        (("--workers", "3"), ["running", "running", "queued"]),
        (("--workers", "3", "--memory-mb", "300"), ["running", "queued", "queued"]),
    ],
)
def test_a_small_job_passes_large_ones_which_start_only_as_they_fit(launch, flags, statuses):
    service = launch(*flags)
    jobs = large_jobs(service, 3)
    service.fit("cuboid", ply(box()))
    assert [service.status(job) for job in jobs] == statuses


def test_owners_take_turns(launch):
    service = launch("--workers", "1")
    owners = {name: new_owner(service, name) for name in "abc"}
    service.headers = owners["a"]
    stuck = StuckCloud(service)
    stuck.running_job()
    jobs = []
    for name in "aaaaabbc":
        service.headers = owners[name]
        jobs.append((name, service.submit("cuboid", service.upload(ply(box())))))
    stuck.free_worker()
    starts = []
    for name, job in jobs:
        service.headers = owners[name]
        starts.append((service.wait(job)["started_at"], name))
    assert "".join(name for _, name in sorted(starts, key=lambda start: start[0])) == "abcabaaa"


def draining(service):
    service.process.send_signal(signal.SIGTERM)
    eventually(lambda: service.send("GET", "/readyz").status == 503)


def test_a_drain_lets_running_jobs_end_and_starts_no_others(launch):
    service = launch("--drain-timeout", "3600")
    stuck = StuckCloud(service)
    running = service.get(stuck.running_job()["links"]["self"])
    draining(service)
    late = service.submit("cuboid", service.upload(ply(box())))
    assert service.get(late["links"]["self"], {"Prefer": "wait=0.2"})["status"] == "queued"
    stuck.free_worker()
    eventually(lambda: service.process.poll() is not None)
    service.restart(signal.SIGTERM)
    ended = service.get(running["links"]["self"])
    assert ended["finished_at"] and ended["started_at"] == running["started_at"]
    assert service.wait(late)["status"] == "succeeded"


@pytest.mark.parametrize("seconds, signals", [(1, 1), (3600, 2)])
def test_a_drain_that_runs_out_or_is_cut_short_requeues_the_job(launch, seconds, signals):
    service = launch("--drain-timeout", str(seconds))
    stuck = StuckCloud(service)
    job = stuck.running_job()
    if signals == 2:
        draining(service)
    service.stop()
    stuck.mend()
    assert service.start().wait(job)["status"] == "succeeded"
