"""Chores run at each start, so a test moves the times in the database back, and restarts the service."""

import os
import subprocess
import time

import pytest

from data_folder import StuckCloud, leftovers, run_sql
from harness import BINARY, PATIENCE, box, eventually, ply
from receiver import NO_PROXY, Receiver

HOUR_MS = 3600 * 1000


def restart_after(service, hours):
    service.stop()
    run_sql(service, "UPDATE jobs SET finished_at = finished_at - ?", hours * HOUR_MS)
    run_sql(service, "UPDATE files SET idle_since = idle_since - ?", hours * HOUR_MS)
    service.start()


def ids(service, collection):
    return {item["id"] for item in service.get(f"/v1/{collection}")["items"]}


def test_the_janitor_removes_old_work_only_with_a_retention_time(service):
    old = service.fit("cuboid", ply(box()))
    unused, reused, shared = (service.upload(ply(box())) for _ in range(3))
    on_shared = service.wait(service.submit("cuboid", shared))
    restart_after(service, 47)
    assert ids(service, "jobs") == {old["id"], on_shared["id"]} and len(ids(service, "clouds")) == 4

    service.flags = ("--retention", "2d")
    restart_after(service, 0)
    eventually(lambda: not run_sql(service, "SELECT 1 FROM files WHERE idle_since IS NULL"))
    restart_after(service, 47)
    eventually(lambda: "removed 2 jobs and 0 files" in service.log.read_text())
    assert service.send("DELETE", service.submit("cuboid", reused)["links"]["self"]).status == 204
    young = service.wait(service.submit("cuboid", shared))
    run_sql(service, "UPDATE files SET idle_since = 1 WHERE id = ?", shared["id"])
    restart_after(service, 2)
    eventually(lambda: "removed 0 jobs and 1 files" in service.log.read_text())
    assert ids(service, "clouds") == {reused["id"], shared["id"]} and ids(service, "jobs") == {young["id"]}
    assert not any(name.startswith((old["id"], old["cloud"], unused["id"])) for name in leftovers(service))


def test_the_janitor_keeps_jobs_that_are_running_or_have_a_webhook_to_send(launch):
    with Receiver() as receiver:
        service = launch("--retention", "1h", "--webhook-hosts", receiver.host, env=NO_PROXY)
        receiver.replies.append((503, {"Retry-After": "80000"}))
        request = {"type": "cuboid", "cloud": service.upload(ply(box()))["id"], "webhook": receiver.url}
        pending = service.send("POST", "/v1/jobs", request).json(202)
        eventually(lambda: service.wait(pending)["delivery"]["attempts"])
        service.fit("cuboid", ply(box()))
        running = StuckCloud(service).running_job()
        restart_after(service, 10)
        eventually(lambda: "removed 1 jobs" in service.log.read_text())
        assert ids(service, "jobs") == {pending["id"], running["id"]}


@pytest.mark.parametrize("given", ["30", "0d", "d", "1.5h", "2w", "-1d", "99999999999999999999d"])
def test_the_janitor_takes_no_doubtful_retention_time(given, tmp_path):
    command = [BINARY, "serve", "--port", "0", "--data-dir", tmp_path, "--retention", given]
    refused = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert refused.returncode == 2 and "as in 30d" in refused.stderr


def test_the_janitor_bounds_the_caches_and_jobs_do_not_notice(launch):
    service = launch("--cache-mb", "2")
    scratch, file = service.data / "scratch", ply(box(35000))
    first, second = service.upload(file), service.upload(file)
    assert 2 < 3 * (scratch / first["id"]).stat().st_size / 2**20 < 3, "two caches must fit, and not three"
    os.utime(scratch / first["id"], (time.time() - 20,) * 2)
    os.utime(scratch / second["id"], (time.time() - 10,) * 2)
    assert service.wait(service.submit("cuboid", first))["status"] == "succeeded"
    third = service.upload(file)
    eventually(lambda: set(os.listdir(scratch)) == {first["id"], third["id"]})
    assert service.wait(service.submit("cuboid", second))["status"] == "succeeded"
