"""Resumable uploads, by tus 1.0."""

import gzip
import json
import os
import random
import signal
import subprocess
import time
from contextlib import closing
from email.utils import parsedate_to_datetime

import pytest

import spec
from data_folder import large_file, leftovers, needs_data_folder, read_blob, run_sql
from harness import WAIT, box, eventually, ply
from tus import BYTES, TUS, Upload, create, metadata

DESIGN = json.dumps({"shapes": [{"type": "cuboid", "center": [0, 0, 0], "size": [0.6, 0.4, 0.3]}]}).encode()
PLAIN = ply(box())


def stored_bytes(upload):
    """The parts, joined."""
    parts = run_sql(upload.service, "SELECT key FROM upload_parts WHERE upload = ? ORDER BY start", upload.id)
    return b"".join(read_blob(upload.service, key) for key, in parts)


def figures(file):
    return {name: value for name, value in file.items() if name not in ("id", "created_at")}


def test_an_upload_in_any_pieces_is_the_file_of_a_plain_one(service):
    content, rng = large_file(), random.Random(1)
    plain = service.upload(content, "name=Halle+S%C3%BCd&units=mm")
    shapes = service.wait(service.submit("cuboid", plain))["result"]["shapes"]
    uploads = []
    for count in (0, 1, 9):
        upload = Upload(service, len(content), kind="cloud", name="Halle Süd", units="mm")
        cuts = [0, *sorted(rng.sample(range(len(content)), count)), len(content)]
        for start, end in zip(cuts, cuts[1:]):
            assert upload.offset() == start and service.get(upload.file_path)["status"] == "processing"
            upload.add(start, content[start:end])
        assert figures(upload.file()) == figures(plain) and upload.offset() == len(content)
        uploads.append(upload)
    assert run_sql(service, "SELECT DISTINCT points FROM files") == [(3000,)]
    service.restart()  # which loses the caches, so that the parts are read again
    for upload in uploads:
        assert service.wait(upload.job())["result"]["shapes"] == shapes
        job = service.get("/v1/jobs")["items"][0]
        assert service.send("DELETE", job["links"]["self"]).status == 204
        assert service.send("DELETE", upload.file_path).status == 204 and upload.head().status == 404
    assert len(leftovers(service)) == 2  # the plain cloud, and its job's labels


def test_an_upload_takes_a_prior_a_gzipped_file_and_a_stock_client_s_metadata(service):
    prior = Upload(service, len(DESIGN), kind="prior", units="m").add(0, DESIGN).file()
    assert figures(prior) == figures(service.send("POST", "/v1/priors?units=m", DESIGN).json(201))
    packed = gzip.compress(PLAIN)
    cloud = Upload(service, len(packed), filename="box.ply.gz", filetype="").add(0, packed).file()
    assert (cloud["name"], cloud["points"]) == ("box.ply.gz", 3000)
    image = next((spec.ROOT / "tests/core/formats/samples").glob("*.png")).read_bytes()
    camera = {"fx": 500, "fy": 500, "cx": 2, "cy": 2}
    plain = service.upload(image, "&".join(f"{name}={value}" for name, value in camera.items()))
    assert figures(Upload(service, len(image), **camera).add(0, image).file()) == figures(plain)


def test_uploads_have_the_headers_of_tus(launch):
    service = launch("--public-url", "http://localhost:9/scans", "--cors-origin", "https://app.example")
    about = service.send("OPTIONS", "/v1/uploads", None, {"Tus-Resumable": "0.2.2"}).headers
    assert (about["Tus-Version"], about["Tus-Extension"]) == ("1.0.0", "creation,expiration,termination")
    assert int(about["Tus-Max-Size"]) > 5 << 30
    said = metadata(name="a") + ",units"
    created = create(service, 10, said, {"Origin": "https://app.example"}).headers
    assert {"Location", "Upload-Offset"} <= set(created["Access-Control-Expose-Headers"].split(", "))
    path = created["Location"].removeprefix("http://localhost:9/scans")
    head = service.send("HEAD", path, None, TUS).headers
    patched = service.send("PATCH", path, b"1 2", BYTES | {"Upload-Offset": "0"}).headers
    assert [head[name] for name in ("Upload-Length", "Upload-Metadata", "Cache-Control")] == ["10", said, "no-store"]
    for headers in (created, head, patched):
        assert headers["Tus-Resumable"] == "1.0.0"
        assert parsedate_to_datetime(headers["Upload-Expires"]).timestamp() - time.time() == pytest.approx(86400, 0.01)
    for meant, body, status in (
        ("PATCH", b" 3\n", 204),
        ("HEAD", None, 200),
        ("DELETE", None, 204),
        ("HEAD", None, 404),
    ):
        with closing(service.connect()) as connection:
            connection.request("POST", path, body, BYTES | {"Upload-Offset": "3", "X-HTTP-Method-Override": meant})
            reply = connection.getresponse()
            assert (reply.status, reply.headers["Tus-Resumable"]) == (status, "1.0.0")
    assert service.send("GET", "/v1/jobs", None, {"X-HTTP-Method-Override": "PUT"}).status == 200
    assert leftovers(service) == [] == service.get("/v1/clouds")["items"]


def test_a_bad_upload_is_refused_at_its_creation(launch):
    service = launch("--max-upload-mb", "1")
    for length in ("", "-1", "1.5", "9" * 30):
        assert "Upload-Length" in create(service, length).problem(400, "malformed-request")
    assert "1 MB" in create(service, 1_000_001).problem(413, "too-large")
    for said, status, words in (
        (metadata(kind="mesh"), 422, "cloud or prior"),
        (metadata(unit="mm"), 422, '"unit"'),
        (metadata(units="furlong"), 422, "furlong"),
        (metadata(kind="prior", fx=1), 422, "intrinsics"),
        (metadata(temporary="yes"), 422, "true or false"),
        (metadata(name="a\0b"), 422, "must be text"),
        (metadata(name="a" * 4000), 422, "4096"),
        ("units mm", 400, "base64"),
        ("name Süd1", 400, "base64"),
        ("name YQ==,\tunits bW0=", 400, "ASCII"),
        ("units bW0=,units bW0=", 400, "twice"),
    ):
        assert words in create(service, 10, said).json(status)["detail"]
    refusal = create(service, 10, "", {"Tus-Resumable": "0.2.2"})
    assert refusal.problem(412, "unsupported-version") and refusal.headers["Tus-Version"] == "1.0.0"
    assert service.get("/v1/clouds")["items"] == []


def test_a_refused_patch_leaves_the_upload_as_it_was(service):
    upload = Upload(service, len(PLAIN)).add(0, PLAIN[:100])
    for offset, body, headers, status in (
        (99, b"x", {}, 409),
        (101, b"x", {}, 409),
        ("next", b"x", {}, 400),
        (100, b"x", {"Content-Type": "application/octet-stream"}, 415),
        (100, b"x", {"Content-Encoding": "gzip"}, 415),
        (100, b"x", {"Tus-Resumable": "2.0.0"}, 412),
        (100, bytes(len(PLAIN)), {}, 413),
        (100, iter([bytes(len(PLAIN) - 100), b"x"]), {}, 413),
    ):
        reply = upload.patch(offset, body, headers)
        assert (reply.status, reply.headers["Tus-Resumable"], upload.offset()) == (status, "1.0.0", 100)
    upload.add(100, b"").add(100, PLAIN[100:]).add(len(PLAIN), b"")
    assert upload.patch(len(PLAIN), iter([b"x"])).status == 413
    assert upload.file()["points"] == 3000 and stored_bytes(upload) == PLAIN
    assert "Upload-Expires" not in upload.head().headers


def test_what_came_of_an_upload_before_a_cut_is_kept_through_a_kill(service):
    content = large_file()
    upload = Upload(service, len(content))
    for start, end in ((0, 1000), (1000, 700_000)):
        with upload.open_patch(start) as connection:
            connection.sendall(content[start:end])
        assert upload.offset() == end
    service.restart()
    assert upload.offset() == 700_000
    assert upload.add(700_000, content[700_000:]).file()["points"] == 3000 and stored_bytes(upload) == content


def test_a_long_patch_of_an_upload_is_stored_as_it_goes(service):
    upload, sent = Upload(service, len(PLAIN)), 0
    with upload.open_patch(0) as connection:

        def trickle():
            nonlocal sent
            sent += connection.send(PLAIN[sent : sent + 50])
            return run_sql(service, "SELECT received FROM uploads")[0][0]

        stored = eventually(trickle)
        service.restart()
    assert upload.offset() == stored
    assert upload.add(stored, PLAIN[stored:]).file()["points"] == 3000 and stored_bytes(upload) == PLAIN


@pytest.mark.parametrize("stale_one_ends", ["first", "last"])
def test_a_stale_connection_neither_locks_nor_spoils_an_upload(service, stale_one_ends):
    upload = Upload(service, len(PLAIN))
    with upload.open_patch(0) as stale:
        stale.sendall(bytes(5000))
        with upload.open_patch(0) as fresh:
            endings = [(stale, bytes(len(PLAIN) - 5000), b"409"), (fresh, PLAIN, b"204")]
            for connection, rest, status in endings if stale_one_ends == "first" else reversed(endings):
                connection.sendall(rest)
                assert connection.recv(1000).split()[1] == status
    assert upload.file()["points"] == 3000 and stored_bytes(upload) == PLAIN
    assert len(leftovers(service)) == 2  # the part and the cache


def test_an_upload_that_is_deleted_during_a_patch_leaves_nothing(service):
    upload = Upload(service, len(PLAIN)).add(0, PLAIN[:100])
    with upload.open_patch(100) as connection:
        assert service.send("DELETE", upload.path, None, TUS).status == 204
        connection.sendall(PLAIN[100:])
        assert connection.recv(1000).split()[1] == b"404"
    assert leftovers(service) == [] == run_sql(service, "SELECT id FROM uploads")


def test_a_job_waits_for_its_uploads_and_holds_no_worker(launch):
    service = launch("--workers", "1")
    cloud, prior = Upload(service, len(PLAIN), temporary="true"), Upload(service, len(DESIGN), kind="prior")
    job = service.send("POST", "/v1/jobs", {"type": "reconstruct", "cloud": cloud.id, "prior": prior.id}).json(202)
    service.send("GET", cloud.file_path + "/preview").problem(409, "file-not-ready")
    service.send("DELETE", cloud.path, None, TUS).problem(409, "in-use")
    cloud.add(0, PLAIN).file()
    assert service.send("DELETE", service.fit("cuboid", PLAIN)["links"]["self"]).status == 204
    waiting = service.get(job["links"]["self"])
    assert (waiting["status"], waiting["progress"]["stage"]) == ("queued", "waiting for files")
    prior.add(0, DESIGN)
    assert service.wait(job)["result"]["report"][0]["status"] == "as_designed"
    assert service.send("DELETE", job["links"]["self"]).status == 204
    assert cloud.head().status == 404 and prior.file()["status"] == "ready" and len(leftovers(service)) == 1


@pytest.mark.parametrize("kind, content", [("cloud", b"no points here"), ("cloud", b""), ("prior", b"{}")])
def test_an_upload_that_cannot_be_read_fails_with_its_jobs(service, kind, content):
    upload = Upload(service, len(content), kind=kind)
    request = {"type": "reconstruct", "cloud": service.upload(PLAIN)["id"], kind: upload.id}
    early = service.send("POST", "/v1/jobs", request).json(202)
    file = upload.add(0, content).file()
    assert file["status"] == "failed" and file["error"] == service.send("POST", f"/v1/{kind}s", content).json(422)
    assert file in service.get(f"/v1/{kind}s")["items"]
    for job in (service.wait(early), service.send("POST", "/v1/jobs", request, WAIT).json(201)):
        assert job["error"] == file["error"] | {"detail": f"{kind} {upload.id}: {file['error']['detail']}"}
    eventually(lambda: len(leftovers(service)) == 2)  # the good cloud and its cache


@pytest.mark.parametrize("bad", [0, 1, 2])
def test_a_job_fails_with_one_upload_and_does_not_wait_for_its_others(service, bad):
    uploads = [Upload(service, 2, kind=kind) for kind in ("cloud", "cloud", "prior")]
    request = {"type": "reconstruct", "cloud": [upload.id for upload in uploads[:2]], "prior": uploads[2].id}
    early = service.send("POST", "/v1/jobs", request).json(202)
    error = uploads[bad].add(0, b"{}").file()["error"]
    for job in (service.wait(early), service.send("POST", "/v1/jobs", request, WAIT).json(201)):
        assert job["error"]["detail"].endswith(f"{uploads[bad].id}: {error['detail']}")


def stick(service, content):
    """A whole upload whose reading never ends, as its first part is a pipe. Also gives a function that mends that."""
    needs_data_folder(service)
    upload = Upload(service, len(content)).add(0, content[:-1])
    part = service.data / "blobs" / run_sql(service, "SELECT key FROM upload_parts WHERE upload = ?", upload.id)[0][0]
    original = part.rename(service.data.parent / upload.id)
    os.mkfifo(part)
    return upload.add(len(content) - 1, content[-1:]), lambda: original.rename(part)


def await_reader(service, attempt):
    eventually(lambda: run_sql(service, "SELECT 1 FROM uploads WHERE held = 1 AND attempt = ?", attempt))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_the_reading_of_an_upload_survives_its_node_and_holds_up_no_other(service, how):
    upload, mend = stick(service, large_file())
    job = upload.job()
    await_reader(service, 1)
    assert Upload(service, len(PLAIN)).add(0, PLAIN).file()["status"] == "ready"
    service.stop(how)
    mend()
    service.start()
    assert service.wait(job)["status"] == "succeeded"
    assert run_sql(service, "SELECT deaths FROM uploads WHERE id = ?", upload.id) == [(how == signal.SIGKILL,)]


def test_an_upload_that_keeps_killing_the_service_fails_alone(service):
    (deadly, _), (bystander, mend) = stick(service, large_file()), stick(service, large_file() + b"\n")
    eventually(lambda: len(run_sql(service, "SELECT 1 FROM uploads WHERE held = 1")) == 2)
    for attempt in (2, 3):
        service.restart()
        await_reader(service, attempt)
    service.stop(signal.SIGKILL)
    mend()
    service.start()
    assert deadly.file()["error"]["type"].endswith("crashed") and bystander.file()["status"] == "ready"


def test_an_upload_is_read_again_after_a_fault_of_the_service(service):
    needs_data_folder(service)
    content = large_file()
    upload = Upload(service, len(content)).add(0, content[:-1])
    (part,) = (service.data / "blobs").iterdir()
    hidden = part.rename(service.data.parent / "part")
    upload.add(len(content) - 1, content[-1:])
    eventually(lambda: run_sql(service, "SELECT 1 FROM uploads WHERE held = 0 AND attempt > 0"))
    hidden.rename(part)
    service.restart(signal.SIGTERM)  # sooner than the pause between attempts
    assert upload.file()["status"] == "ready"


def test_tus_js_client_finishes_an_upload_across_a_kill(service, tmp_path):
    content, scan = large_file(), tmp_path / "scan.ply"
    scan.write_bytes(content)
    service.flags += ("--port", str(service.port))
    endpoint = f"http://127.0.0.1:{service.port}/v1/uploads"
    command = ["node", spec.ROOT / "tests/e2e/readers/tus.js", endpoint, scan, "500000"]
    modules = {"NODE_PATH": str(spec.ROOT / "build/readers/node_modules")}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | modules) as client:
        assert client.stdout.readline() == b"500000\n"
        service.stop(signal.SIGKILL)
        client.stdin.close()
        service.start()
        *offsets, address = client.stdout.read().decode().split()
    assert client.returncode == 0 and offsets == ["1000000", str(len(content))]
    (cloud,) = eventually(lambda: [one for one in service.get("/v1/clouds")["items"] if one["status"] == "ready"])
    assert (address, cloud["name"], cloud["units"]) == (f"{endpoint}/{cloud['id']}", "Halle Süd.ply", "mm")
    assert service.wait(service.submit("cuboid", cloud))["result"]["points"] == 3000


def test_an_abandoned_upload_expires_and_fails_the_job_that_waits(service):
    idle, awaited = (Upload(service, len(PLAIN)).add(0, PLAIN[:100]) for _ in range(2))
    whole = Upload(service, len(PLAIN)).add(0, PLAIN)
    job = awaited.job()
    run_sql(service, "UPDATE uploads SET expires_at = expires_at - 24 * 3600 * 1000")
    assert idle.head().status == idle.patch(100, PLAIN[100:]).status == 404
    service.restart()  # the janitor's chores run at each start
    assert service.wait(job)["error"]["type"].endswith("upload-expired")
    service.restart()
    eventually(lambda: [cloud["id"] for cloud in service.get("/v1/clouds")["items"]] == [whole.id])
    eventually(lambda: len(leftovers(service)) <= 2)
    assert stored_bytes(whole) == PLAIN and service.wait(whole.job())["status"] == "succeeded"


def test_an_upload_goes_on_at_another_node_when_the_first_dies(launch, cluster, bucket):
    first, second = (launch("--role", "api", env=cluster) for _ in range(2))
    launch("--role", "worker", env=cluster)
    content = large_file()
    upload = Upload(first, len(content), temporary="true").add(0, content[:1000])
    job = upload.job()
    with upload.open_patch(1000) as connection:
        connection.sendall(content[1000:600_000])
    upload.service = second
    eventually(lambda: upload.offset() == 600_000)
    upload.service = first
    with upload.open_patch(600_000) as connection:
        connection.sendall(bytes(1000))
        first.stop(signal.SIGKILL)
    upload.service = second
    upload.add(600_000, content[600_000:])
    assert second.wait(job)["result"]["shapes"] == (plain := second.fit("cuboid", content))["result"]["shapes"]
    for done in (job, plain):
        assert second.send("DELETE", done["links"]["self"]).status == 204
    assert upload.head().status == 404 and bucket.keys() == []
