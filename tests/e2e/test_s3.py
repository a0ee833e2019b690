import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from harness import PATIENCE, Service, box, eventually, ply
from s3_proxy import CUT, error
from test_janitor import sweep_after


@pytest.fixture
def service(launch, bucket, proxy):
    return launch("--blobs", bucket.url, env=proxy.env)


def file_of_two_parts():
    return ply(np.hstack([box(20000), np.zeros((20000, 120))]))


def refusal(folder, url, env):
    service = Service(folder, "--blobs", url, env=env)
    ended = subprocess.run(service.command(), env=service.env, capture_output=True, text=True, timeout=PATIENCE)
    assert ended.returncode == 1 and env["AWS_SECRET_ACCESS_KEY"] not in ended.stderr, ended.stderr
    return ended.stderr


def test_s3_keeps_the_work_and_each_node_downloads_it_once(service, bucket, proxy):
    job = service.fit("cuboid", ply(box()))
    labels = service.labels(job)
    assert sorted(bucket.keys()) == sorted([job["cloud"], f"{job['id']}-1.labels"])
    assert len({client for _, _, client in proxy.requests}) <= 2  # the janitor may have opened a second
    service.restart()
    with ThreadPoolExecutor(4) as pool:
        assert all((again == labels).all() for again in pool.map(service.labels, [job] * 8))
        assert {
            reply.status for reply in pool.map(service.send, ["GET"] * 4, [job["links"]["exports"]["ply"]] * 4)
        } == {200}
    assert proxy.count(r"GET .*\.labels") == proxy.count(f"GET .*{job['cloud']}") == 1
    assert service.send("DELETE", job["links"]["self"]).status == 204
    assert bucket.keys() == [] == list((service.data / "scratch").iterdir())


def test_s3_faults_that_pass_cost_nothing(service, bucket, proxy):
    file = file_of_two_parts()
    proxy.faults = {
        r"POST .*\?uploads": [error(503, "SlowDown")],
        "partNumber=2": [error(500, "InternalError"), error(400, "RequestTimeout")],
        r"POST .*\?uploadId": [error(200, "InternalError"), CUT],
        "GET .*/[0-9a-f]{32}$": [CUT, error(503, "SlowDown"), None, CUT],
    }
    cloud = service.upload(file)
    assert bucket.send("GET", "/" + next(name for name in bucket.objects() if cloud["id"] in name)) == file
    before = service.wait(service.submit("cuboid", cloud))
    service.restart()
    assert service.wait(service.submit("cuboid", cloud))["result"]["shapes"] == before["result"]["shapes"]
    assert not any(proxy.faults.values()) and proxy.count("partNumber=1") == 1


def test_s3_refusals_reach_the_client_and_leave_nothing(service, bucket, proxy):
    proxy.faults = {"partNumber=2": [error(400, "InvalidPart")], "PUT .*/[0-9a-f]{32}$": [error(507, "Full")]}
    service.send("POST", "/v1/clouds", file_of_two_parts()).problem(500, "internal")
    service.send("POST", "/v1/clouds", ply(box())).problem(507, "out-of-space")
    assert "InvalidPart" in service.log.read_text()
    assert bucket.keys() == bucket.unfinished() == service.get("/v1/clouds")["items"] == []


@pytest.mark.parametrize("refused", [error(400, "ExpiredToken"), error(403, "InvalidAccessKeyId")], ids=["old", "gone"])
def test_s3_refusing_the_key_fails_no_job(service, proxy, refused):
    cloud = service.upload(ply(box()))
    (service.data / "scratch" / cloud["id"]).unlink()
    proxy.faults = {"PUT .*/[0-9a-f]{32}$": [refused], f"GET .*{cloud['id']}": [refused], "PUT .*labels": [refused]}
    service.send("POST", "/v1/clouds", ply(box())).problem(503, "not-ready")
    assert service.wait(service.submit("cuboid", cloud))["status"] == "succeeded"
    assert not any(proxy.faults.values())


def test_s3_being_full_makes_a_job_wait_with_its_result(service, proxy):
    proxy.faults = {"PUT .*labels": [error(507, "Full")]}
    job = service.fit("cuboid", ply(box()))
    assert proxy.count(rf"PUT .*{job['id']}-1\.labels") == 2 and len(service.labels(job)) == 3000


def test_s3_losing_a_file_is_named_in_the_log(service, bucket):
    cloud = service.upload(ply(box()))
    (service.data / "scratch" / cloud["id"]).unlink()
    bucket.send("DELETE", "/" + next(name for name in bucket.objects() if cloud["id"] in name))
    assert "log has the cause" in service.wait(service.submit("cuboid", cloud))["error"]["detail"]
    eventually(lambda: f"file {cloud['id']} are missing" in service.log.read_text())


def test_s3_says_at_the_start_what_is_wrong(bucket, proxy, tmp_path):
    assert "create the bucket" in refusal(tmp_path, "s3://misspelt/prefix", bucket.env)
    assert "AWS_SECRET_ACCESS_KEY" in refusal(tmp_path, bucket.url, bucket.env | {"AWS_SECRET_ACCESS_KEY": "mistyped"})
    proxy.faults = {"PUT": [error(403, "AccessDenied")]}
    assert "what that key may do" in refusal(tmp_path, bucket.url, proxy.env)


def test_s3_is_sent_the_session_token_and_the_log_is_not(bucket, proxy, tmp_path):
    token = "session/token+"
    proxy.faults = {"GET": [error(400, "ExpiredToken", f"<Token-0>{token}</Token-0>")]}
    log = refusal(tmp_path, bucket.url, proxy.env | {"AWS_SESSION_TOKEN": token})
    assert "ExpiredToken" in log and token not in log
    headers = proxy.requests[0][1]
    assert headers["x-amz-security-token"] == token and ";x-amz-security-token" in headers["Authorization"]


def test_s3_is_asked_for_the_next_page_of_unfinished_uploads(service, bucket, proxy):
    last = bucket.objects()[0].replace(".scanfit", "last")
    markers = f"<NextKeyMarker>{last}</NextKeyMarker><NextUploadIdMarker>c+d=</NextUploadIdMarker>"
    sweep_after(service, hours=0)
    proxy.faults = {"GET .*uploads=": [(200, f"<Page>{markers}<IsTruncated>true</IsTruncated></Page>".encode())]}
    sweep_after(service, hours=0)
    assert proxy.count(r"\?key-marker=\S+%2Flast&prefix=\S+&upload-id-marker=c%2Bd%3D&uploads=$") == 1
