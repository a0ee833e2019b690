"""Chores run at each start, so a test moves the times in the database back, and restarts the service."""

import os
import signal
import subprocess
import time

import pytest

from data_folder import StuckCloud, leftovers, needs_data_folder, run_sql
from harness import BINARY, PATIENCE, box, eventually, ply
from observe import log_lines
from postgres_server import sql
from receiver import NO_PROXY, Receiver

HOUR_MS = 3600 * 1000


def sweep_after(service, hours):
    """Restarts it as if that much later, and waits for its search for orphans to end."""
    service.stop()
    run_sql(service, "UPDATE orphans SET first_seen = first_seen - ?", hours * HOUR_MS)
    run_sql(service, "UPDATE blob_home SET swept_at = 0")
    run_sql(service, "INSERT INTO orphans VALUES ('long-gone', 0, 0)")
    service.start()
    eventually(lambda: not run_sql(service, "SELECT 1 FROM orphans WHERE name = 'long-gone'"))


def test_the_janitor_clears_orphans_after_a_day_and_nothing_else(launch, bucket):
    service = launch("--blobs", bucket.url, env=bucket.env)
    service.fit("cuboid", ply(box()))
    folder = bucket.objects()[0].rpartition("/")[0]
    for foreign in (f"{bucket.prefix}/{'0' * 32}", f"{folder}/notes/today", f"{folder}-copy/{'0' * 32}"):
        bucket.send("PUT", f"/{foreign}", b"someone else's")
    bucket.send("POST", f"/{bucket.prefix}/foreign-upload?uploads=")
    kept = bucket.objects()
    bucket.send("PUT", f"/{folder}/orphan", b"left by a crash")
    bucket.send("POST", f"/{folder}/half-sent?uploads=")

    stranger = launch("--blobs", bucket.url, env=bucket.env)
    for hours in (0, 1000):
        sweep_after(stranger, hours)
    for hours in (0, 23):
        sweep_after(service, hours)
    assert "orphan" in bucket.keys() and len(bucket.unfinished()) == 2
    bucket.send("PUT", f"/{folder}/about-to-get-its-row", b"new")
    sweep_after(service, 1)
    left = [name for name in bucket.objects() if name.startswith(folder) or not name.endswith(".scanfit")]
    assert sorted(left) == sorted(kept + [f"{folder}/about-to-get-its-row"])
    assert bucket.unfinished() == [f"{bucket.prefix}/foreign-upload"]


def restart_after(service, hours, how=signal.SIGTERM):
    service.stop(how)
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
        restart_after(service, 200, signal.SIGKILL)  # Retry-After can draw the tries out this long
        eventually(lambda: "--retention removed" in service.log.read_text())
        assert ids(service, "jobs") == {pending["id"], running["id"]}
        service.flags = ("--retention", "1h")  # so nothing delivers it
        run_sql(service, "UPDATE deliveries SET due_at = due_at - ?", 200 * HOUR_MS)
        service.restart()
        eventually(lambda: pending["id"] not in ids(service, "jobs"))
        service.stop(signal.SIGKILL)


@pytest.mark.parametrize("given", ["30", "0d", "d", "1.5h", "2w", "-1d", "99999999999999999999d"])
def test_the_janitor_takes_no_doubtful_retention_time(given, tmp_path):
    command = [BINARY, "serve", "--port", "0", "--data-dir", tmp_path, "--retention", given]
    refused = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert refused.returncode == 2 and "as in 30d" in refused.stderr


def test_the_janitor_bounds_the_caches_and_jobs_do_not_notice(launch):
    service = launch("--cache-mb", "2")
    needs_data_folder(service)
    scratch, file = service.data / "scratch", ply(box(35000))
    first, second = service.upload(file), service.upload(file)
    assert 2 < 3 * (scratch / first["id"]).stat().st_size / 2**20 < 3, "two caches must fit, and not three"
    os.utime(scratch / first["id"], (time.time() - 20,) * 2)
    os.utime(scratch / second["id"], (time.time() - 10,) * 2)
    assert service.wait(service.submit("cuboid", first))["status"] == "succeeded"
    third = service.upload(file)
    eventually(lambda: set(os.listdir(scratch)) == {first["id"], third["id"]})
    assert service.wait(service.submit("cuboid", second))["status"] == "succeeded"


def test_janitors_on_many_nodes_share_the_work(cluster, launch, bucket):
    first, database = launch(env=cluster), cluster["SCANFIT_DATABASE"]
    *_, young = [first.fit("cuboid", ply(box())) for _ in range(4)]
    first.upload(ply(box()))
    folder = bucket.objects()[0].rpartition("/")[0]
    for name in ("orphan", "new-orphan"):
        bucket.send("PUT", f"/{folder}/{name}", b"left by a crash")
    eventually(lambda: sql(database, "SELECT 1 FROM blob_home WHERE swept_at > 0"))
    sql(
        database,
        f"""UPDATE jobs SET finished_at = 1 WHERE id <> '{young["id"]}'; UPDATE files SET idle_since = 1;
        UPDATE blob_home SET swept_at = 0; INSERT INTO orphans VALUES ('orphan', 0, 0), ('{young["cloud"]}', 0, 0)""",
    )
    nodes = [launch("--retention", "1d", env=cluster) for _ in range(2)]
    eventually(lambda: set(bucket.keys()) == {young["cloud"], f"{young['id']}-1.labels", "new-orphan"})
    assert ids(first, "jobs") == {young["id"]} and ids(first, "clouds") == {young["cloud"]}
    assert not any(log_lines(node, level="error") for node in nodes)
