import errno
import gzip
import os
import resource
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from data_folder import StuckCloud, large_file, leftovers, needs_data_folder
from harness import FORM, PATIENCE, WAIT, Service, box, eventually, form, ply
from observe import log_lines
from raw_client import begin, finish, head
from tus import BYTES, TUS, Upload, create

DISK_BYTES = 24 << 20


@pytest.fixture
def cramped(tmp_path):
    """A service whose data folder is a small file system of its own. Mounting one needs root, which CI must have."""
    disk = tmp_path / "disk"
    disk.mkdir()
    service = Service(disk, "--workers", "1")
    service.log = tmp_path / "log"
    command = ["mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES}", "tmpfs", disk]
    mounted = subprocess.run(command, capture_output=True, text=True)
    if mounted.returncode:
        (pytest.fail if "CI" in os.environ else pytest.skip)(f"cannot mount a small disk: {mounted.stderr}")
    try:
        yield service.start()
        assert_sound(service)
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
        if service.process:
            service.stop()


def assert_sound(service):
    service.stop()
    with closing(sqlite3.connect(service.data / "scanfit.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def fill(service):
    """Another program takes every byte that is left."""
    with open(service.data / "filler", "ab", 0) as filler, pytest.raises(OSError) as full:
        while True:
            filler.write(bytes(1 << 20))
    assert full.value.errno == errno.ENOSPC


def make_room(service):
    (service.data / "filler").unlink()


def is_full(reply):
    return reply.problem(507, "out-of-space")


def test_a_full_disk_refuses_new_work_and_still_reads_and_deletes(cramped):
    service = cramped
    jobs = [service.fit("cuboid", ply(box(seed=seed))) for seed in range(7)]
    cloud, upload = service.upload(large_file()), Upload(service, 1000)
    labels, kept = service.labels(jobs[0]), sorted(leftovers(service))
    fill(service)
    for path, body, headers in [
        ("/v1/clouds", ply(box()), {}),
        ("/v1/priors", b"{}", {}),
        ("/v1/jobs", {"type": "cuboid", "cloud": cloud["id"]}, {}),
        ("/v1/jobs", form(type="cuboid", cloud=large_file()), FORM),
        ("/v1/uploads", None, TUS | {"Upload-Length": "1000"}),
    ]:
        assert is_full(service.send("POST", path, body, headers))
    assert is_full(upload.patch(0, bytes(1000)))
    assert "disk is full" in service.send("GET", "/readyz").problem(503, "not-ready")
    assert sorted(leftovers(service)) == kept
    for path in (jobs[0]["links"]["preview"], jobs[0]["links"]["exports"]["step"], "/metrics", "/healthz"):
        assert service.send("GET", path).status == 200
    for number, job in enumerate(jobs[1:]):
        if number in (2, 4):
            service.stop(signal.SIGKILL if number == 2 else signal.SIGTERM)
            service.start()
        fill(service)
        assert service.send("DELETE", job["links"]["self"]).status == 204
    assert service.get(jobs[0]["links"]["self"]) == jobs[0] and (service.labels(jobs[0]) == labels).all()
    make_room(service)
    assert service.get("/readyz") and service.wait(service.submit("cuboid", cloud))["status"] == "succeeded"


@pytest.mark.parametrize("file", [ply(box(10_000)), ply(box(30_000))], ids=["in the database", "in files"])
def test_deleting_uploads_ends_the_fullness_that_they_caused(cramped, file):
    (cramped.data / "filler").write_bytes(bytes(DISK_BYTES // 2))
    clouds = []
    while (reply := cramped.send("POST", "/v1/clouds", file)).status == 201:
        clouds.append(reply.json(201))
    assert is_full(reply)
    assert cramped.get("/v1/clouds?limit=1000")["items"] == clouds[::-1]
    for cloud in clouds:
        assert cramped.send("DELETE", f"/v1/clouds/{cloud['id']}").status == 204
    assert leftovers(cramped) == []
    for _ in clouds[: len(clouds) * 3 // 4]:
        cramped.upload(file)


def test_a_disk_that_fills_during_an_upload_gives_a_507(cramped):
    file = ply(box(100_000))
    upload = Upload(cramped, len(file))
    for method, path, headers, body, sent_first in [
        ("POST", "/v1/clouds", {}, file, 100_000),
        ("POST", "/v1/clouds", {}, file, len(file) - 1),  # so that it is the parsed copy that does not fit
        ("POST", "/v1/jobs", FORM, form(type="cuboid", cloud=file), 100_000),
        ("PATCH", upload.path, BYTES | {"Upload-Offset": 0}, file, 100_000),
    ]:
        client = begin(cramped, head(method, path, headers | {"Content-Length": len(body)}) + body[:sent_first])
        eventually(lambda: sum(one.stat().st_size for one in (cramped.data / "scratch").iterdir()) > sent_first - 999)
        fill(cramped)
        client.sendall(body[sent_first:])
        assert is_full(finish(client, method, path))
        make_room(cramped)
        eventually(lambda: not os.listdir(cramped.data / "scratch"))
    offset = upload.offset()
    assert upload.add(offset, file[offset:]).file()["points"] == 100_000


def test_a_whole_upload_waits_for_room_to_be_read_however_often_it_has_tried(cramped):
    points = 350_000  # reading them takes more than half of the disk
    file = gzip.compress(ply(box(10).repeat(points // 10, axis=0)), 1)
    (cramped.data / "filler").write_bytes(bytes(DISK_BYTES // 2))
    upload = Upload(cramped, len(file))

    def sql(statement):
        with closing(sqlite3.connect(cramped.data / "scanfit.db", timeout=PATIENCE)) as database, database:
            return database.execute(statement).fetchone()

    sql("UPDATE uploads SET attempt = 1000")
    upload.add(0, file)
    eventually(lambda: sql("SELECT attempt > 1000 AND held = 0 FROM uploads") != (0,))
    assert cramped.get(upload.file_path)["status"] == "processing"
    make_room(cramped)
    sql("UPDATE uploads SET due_at = 1")
    assert upload.file()["points"] == points


def free_bytes(service):
    disk = os.statvfs(service.data)
    return disk.f_bavail * disk.f_frsize


def test_caches_give_way_on_a_disk_that_they_would_make_too_full(cramped):
    file = ply(box(100_000))
    cloud = cramped.upload(file)
    cache, reserve = cramped.data / "scratch" / cloud["id"], DISK_BYTES // 8
    cached = cache.stat().st_size
    room = free_bytes(cramped) - reserve + cached
    assert is_full(create(cramped, room // 2 + 100_000)) and cache.exists()  # its parts could never be joined
    assert create(cramped, (room - cached // 2) // 2).status == 201 and not cache.exists()
    assert cramped.wait(cramped.submit("cuboid", cloud))["status"] == "succeeded"


def test_queued_jobs_wait_for_room(cramped):
    cloud, stuck = cramped.upload(ply(box())), StuckCloud(cramped)
    running, queued = stuck.running_job(), cramped.submit("cuboid", cloud)
    fill(cramped)
    assert cramped.send("POST", f"{running['links']['self']}/cancel").json(200)["status"] == "canceled"
    stuck.free_worker()
    assert cramped.get(queued["links"]["self"], {"Prefer": "wait=0.3"})["status"] == "queued"
    make_room(cramped)
    cramped.submit("cuboid", cloud)
    assert cramped.wait(queued)["status"] == "succeeded"


def limit_files(service, size):
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_labels_that_do_not_fit_fail_their_job_with_a_507(service):
    cloud = service.upload(ply(box(1_100_000)))
    kept = leftovers(service)
    limit_files(service, 1_000_000)
    error = service.wait(service.submit("cuboid", cloud, spacing=0.02))["error"]
    assert (error["status"], leftovers(service)) == (507, kept)
    assert eventually(lambda: log_lines(service, event="job", level="error", problem="out-of-space"))


def test_a_database_that_cannot_grow_gives_a_507(service):
    """As under a quota, which the free space of a disk does not show."""
    needs_data_folder(service)
    job = service.fit("cuboid", ply(box()))
    limit_files(service, (service.data / "scanfit.db-wal").stat().st_size)
    assert is_full(service.send("POST", "/v1/clouds", ply(box())))
    assert is_full(service.send("POST", "/v1/jobs", {"type": "cuboid", "cloud": job["cloud"]}, WAIT))
    assert service.get("/v1/jobs")["items"][0]["id"] == job["id"]
    limit_files(service, resource.RLIM_INFINITY)
    service.fit("cuboid", ply(box()))
    assert_sound(service)
