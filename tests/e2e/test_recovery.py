import os
import random
import signal
import time

import pytest

from data_folder import StuckCloud, large_file, leftovers, needs_data_folder
from harness import FORM, WAIT, box, eventually, form, ply, read_reply
from observe import log_lines


def assert_only_the_first_runs(service, jobs):
    eventually(lambda: service.status(jobs[0]) == "running")
    for job in jobs[1:]:
        assert service.get(job["links"]["self"], {"Prefer": "wait=0.1"})["status"] == "queued"


def test_whatever_was_acknowledged_survives_a_kill(service):
    rng, bodies = random.Random(1), [form(type="cuboid", cloud=file, units="m") for file in (ply(box()), large_file())]
    finished = [service.send("POST", "/v1/jobs", body, FORM | WAIT).json(201) for body in bodies]
    for _ in range(4):
        jobs = [service.send("POST", "/v1/jobs", body, FORM).json(202) for body in bodies * 2]
        time.sleep(rng.uniform(0, 0.005))
        service.restart()
        for job, expected in zip(map(service.wait, jobs), finished * 2):
            assert (job["result"]["shapes"], job["result"]["units"]) == (expected["result"]["shapes"], "m")
            assert (service.labels(job) == service.labels(expected)).all()
    assert [service.wait(job) for job in finished] == finished


def test_interrupted_jobs_run_one_at_a_time_and_only_the_deadly_one_fails(launch):
    service = launch("--workers", "2")
    deadly, innocent = StuckCloud(service), StuckCloud(service)
    jobs = [deadly.running_job(), innocent.running_job(), service.submit("cuboid", service.upload(ply(box())))]
    service.stop(signal.SIGKILL)
    innocent.mend()
    for _ in range(2):
        assert_only_the_first_runs(service.start(), jobs)
        service.stop(signal.SIGKILL)
    failed, second, third = map(service.start().wait, jobs)
    assert failed["error"]["type"].endswith("crashed") and "2 times" in failed["error"]["detail"]
    assert eventually(lambda: log_lines(service, event="job", id=failed["id"], problem="crashed"))
    assert second["status"] == third["status"] == "succeeded"
    assert second["finished_at"] <= third["started_at"]


@pytest.mark.parametrize("kills, ending", [(1, "succeeded"), (2, "failed")])
def test_a_job_may_die_alone_only_once(service, kills, ending):
    stuck = StuckCloud(service)
    job = stuck.submit()
    for kill in range(1, kills + 1):
        eventually(lambda: service.status(job) == "running")
        service.stop(signal.SIGKILL)
        if kill == kills:
            stuck.mend()
        service.start()
    assert service.wait(job)["status"] == ending


def test_sigterm_answers_waiters_and_holds_nothing_against_the_job(service):
    needs_data_folder(service)
    stuck = StuckCloud(service)
    job = stuck.running_job()
    service.restart(signal.SIGKILL)  # one more death would now fail it
    eventually(lambda: service.status(job) == "running")
    waiting = service.connect()
    waiting.request("GET", job["links"]["self"], None, {"Prefer": "wait=3600"})
    service.get(job["links"]["self"], {"Prefer": "wait=0.1"})
    service.stop(signal.SIGTERM)
    assert read_reply(waiting, "GET", job["links"]["self"]).json(200)["status"] == "queued"
    stuck.mend()
    assert service.start().wait(job)["status"] == "succeeded"


def test_jobs_survive_any_number_of_restarts_in_mid_fit(service):
    cloud = service.upload(ply(box(50_000)))
    jobs = [service.submit("cuboid", cloud) for _ in range(4)]
    for how in (signal.SIGTERM, signal.SIGINT, signal.SIGTERM):
        service.restart(how)
    assert {service.wait(job)["status"] for job in jobs} == {"succeeded"}


def test_a_damaged_cache_is_rebuilt(service):
    cloud = service.upload(ply(box()), "units=mm")
    before = service.wait(service.submit("cuboid", cloud))["result"]
    os.truncate(service.data / "scratch" / cloud["id"], 5000)
    after = service.wait(service.submit("cuboid", cloud))["result"]
    assert (after["shapes"], after["units"]) == (before["shapes"], "mm")


def test_what_a_crash_left_half_done_is_cleared_away(service):
    needs_data_folder(service)
    kept = service.upload(large_file())
    service.stop(signal.SIGKILL)
    for folder in ("blobs", "scratch"):
        (service.data / folder / "0123").write_text("no row names this")
    assert leftovers(service.start()) == [kept["id"]]
