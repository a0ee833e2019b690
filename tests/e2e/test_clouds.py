import gzip
import resource
import struct
import zlib
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest

from data_folder import StuckCloud, large_file, leftovers
from harness import FORM, box, eventually, form, ply, read_reply


def begin_upload(service, size):
    connection = service.connect()
    connection.putrequest("POST", "/v1/clouds")
    connection.putheader("Content-Length", str(size))
    connection.endheaders()
    return connection


def test_a_cloud_is_described_with_its_exact_bounds(service):
    points = box(center=(512_345.678, 5_412_345.678, 310))
    reply = service.send("POST", "/v1/clouds?name=Halle%20S%C3%BCd&units=us_ft", ply(np.vstack([points, [np.nan] * 3])))
    cloud = reply.json(201)
    assert (cloud["name"], cloud["format"], cloud["units"]) == ("Halle Süd", "ply", "us_ft")
    assert (cloud["points"], cloud["dropped"]) == (3000, 1)
    assert cloud["bounds"] == {"min": points.min(0).tolist(), "max": points.max(0).tolist()}
    assert service.get(reply.headers["Location"]) == cloud


def test_gzip_and_chunks_give_the_same_cloud(service):
    file = ply(box())
    plain = service.upload(file)
    zipped = service.upload(gzip.compress(file), headers={"Content-Encoding": "gzip"})
    chunked = service.upload(file[at : at + 999] for at in range(0, len(file), 999))
    assert plain["bounds"] == zipped["bounds"] == chunked["bounds"]


def depth_png(depths):
    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    header = struct.pack(">IIBBBBB", len(depths[0]), len(depths), 16, 0, 0, 0, 0)
    rows = b"".join(struct.pack(f">B{len(row)}H", 0, *row) for row in depths)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def test_intrinsics_come_in_the_query_or_the_form(service):
    image, intrinsics = depth_png([[4, 4], [4, 4]]), {"fx": 1, "fy": 2, "cx": -1, "cy": 3, "depth_scale": 0.5}
    job = service.send("POST", "/v1/jobs", form(type="segment", cloud=image, intrinsics=intrinsics), FORM).json(202)
    for cloud in (service.upload(image, urlencode(intrinsics)), service.get(f"/v1/clouds/{job['cloud']}")):
        assert cloud["bounds"] == {"min": [2, -3, 2], "max": [4, -2, 2]}
    assert "fx" in service.send("POST", "/v1/clouds", image).problem(422, "bad-input")


def test_lists_come_in_pages_newest_first(service):
    made = [service.upload(ply(box(10)))["id"] for _ in range(4)]
    first = service.get("/v1/clouds?limit=2")
    service.upload(ply(box(10)))
    second = service.get(f"/v1/clouds?limit=2&cursor={first['next']}")
    assert [cloud["id"] for cloud in first["items"] + second["items"]] == made[::-1]
    assert second["next"] is None


@pytest.mark.parametrize("file", [ply(box()), large_file()], ids=["small", "large"])
def test_a_deleted_cloud_leaves_nothing(service, file):
    path = f"/v1/clouds/{service.upload(file)['id']}"
    assert leftovers(service)
    assert service.send("DELETE", path).status == 204
    service.send("GET", path).problem(404, "not-found")
    service.send("DELETE", path).problem(404, "not-found")
    assert not leftovers(service)


def test_a_cloud_stays_until_its_jobs_have_ended(launch):
    service = launch("--workers", "1")
    stuck = StuckCloud(service)
    running, cloud = stuck.running_job(), service.upload(ply(box()))
    queued = service.submit("cuboid", cloud)
    for needed in (stuck.cloud, cloud):
        service.send("DELETE", f"/v1/clouds/{needed['id']}").problem(409, "in-use")
    stuck.free_worker()
    assert [service.wait(job)["status"] for job in (running, queued)] == [stuck.ending, "succeeded"]
    assert service.send("DELETE", f"/v1/clouds/{cloud['id']}").status == 204
    assert len(service.labels(queued)) == 3000


def test_bad_uploads_are_explained_and_leave_nothing(service):
    file = ply(box())
    for query, body, headers, status, kind, word in (
        ("", b"", {}, 422, "bad-input", "empty"),
        ("", file[:5000], {}, 422, "bad-input", ""),
        ("", form(cloud=file), FORM, 422, "bad-input", "--data-binary"),
        ("", file, {"Content-Encoding": "br"}, 415, "unsupported-media", "br"),
        ("units=furlong", file, {}, 422, "invalid-request", "furlong"),
        ("unit=m", file, {}, 422, "invalid-request", '"unit"'),
        ("fx=500&fy=500&cx=320", file, {}, 422, "invalid-request", "cy is missing"),
        ("fx=wide&fy=500&cx=320&cy=240", file, {}, 422, "invalid-request", "wide"),
        ("name=" + "n" * 1001, file, {}, 422, "invalid-request", "1000"),
    ):
        assert word in service.send("POST", f"/v1/clouds?{query}", body, headers).problem(status, kind)
    eventually(lambda: not leftovers(service))
    assert service.get("/v1/clouds")["items"] == []


def test_a_request_past_the_limit_is_refused_at_once(launch):
    service = launch("--max-upload-mb", "1")
    unsent = read_reply(begin_upload(service, 1_000_001), "POST", "/v1/clouds")
    assert "1 MB" in unsent.problem(413, "too-large")
    for body in (bytes(20_000_000), (bytes(100_000) for _ in range(200))):
        service.send("POST", "/v1/clouds", body).problem(413, "too-large")
    assert service.upload(b"1 2 3\n".ljust(1_000_000, b"\n"))["points"] == 1


def test_a_stalled_upload_holds_up_nothing_and_is_cleared_away(service):
    stalled = begin_upload(service, 10_000)
    stalled.send(b"1 2 3\n")
    eventually(lambda: leftovers(service))
    job = service.fit("cuboid", ply(box()))
    stalled.close()
    service.send("DELETE", job["links"]["self"])
    eventually(lambda: not leftovers(service))
    assert service.get("/v1/clouds")["items"] == []


def test_an_upload_goes_to_disk_and_not_to_memory(service):
    def resident_bytes():
        return int(Path(f"/proc/{service.process.pid}/statm").read_text().split()[1]) * resource.getpagesize()

    before, size = resident_bytes(), 64 << 20
    upload = begin_upload(service, size + 1)
    upload.send(bytes(size))
    eventually(lambda: sum(file.stat().st_size for file in (service.data / "scratch").iterdir()) == size)
    assert resident_bytes() - before < size / 4
    upload.close()


def test_a_full_disk_is_named_and_the_service_goes_on(service):
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
    service.send("POST", "/v1/clouds", large_file()).problem(507, "out-of-space")
    assert service.upload(ply(box()))["points"] == 3000
