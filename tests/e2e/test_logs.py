import fcntl
import json
import os
import re
import socket
import subprocess

import pytest

from data_folder import StuckCloud
from harness import PATIENCE, Service, box, eventually, ply
from observe import log_lines, metric
from raw_client import begin, head

TOKEN = "a-token-that-no-log-may-hold"


def line_of(service, reply):
    (line,) = eventually(lambda: log_lines(service, event="request", request=reply.headers["X-Request-Id"]))
    return line


def test_each_request_has_a_line_that_its_reply_names(service):
    file = ply(box())
    reply = service.send("POST", "/v1/clouds?name=hall", file)
    line = line_of(service, reply)
    expected = {"level": "info", "method": "POST", "path": "/v1/clouds", "status": 201, "received": len(file)}
    assert expected.items() <= line.items() and (line["owner"], line["client"]) == ("default", "127.0.0.1")
    assert len(reply.body) < line["sent"] < len(reply.body) + 1000 and 0 < line["seconds"] < PATIENCE
    line = line_of(service, service.send("POST", "/v1/priors?units=ell", file))
    assert (line["level"], line["status"], line["problem"]) == ("warning", 422, "invalid-request")
    for given, kept in (("from-a-proxy.7", True), ('a "b"', False), ("x" * 200, False)):
        reply = service.send("GET", "/v1/jobs/none", None, {"X-Request-Id": given})
        assert (line_of(service, reply)["request"] == given) == kept


def test_requests_that_no_route_sees_have_lines_too(service):
    with begin(service, b"GET / HTTP/1.1\r\nno colon\r\n\r\n") as client:
        assert b" 400 " in client.recv(100)
    begin(service, head("POST", "/v1/clouds", {"Content-Length": 100}) + b"1 2").close()
    eventually(lambda: sorted(line["status"] for line in log_lines(service, event="request")) == [400, 499])


def test_each_job_has_one_line_however_it_ends(launch):
    service = launch("--workers", "1")
    succeeded, failed = service.fit("cuboid", ply(box())), service.run("cuboid", b"0 0 0\n1 0 0\n0 1 0\n0 0 1\n")
    stuck = StuckCloud(service)
    running, queued, deleted = stuck.running_job(), stuck.submit(), stuck.submit()
    for job in (queued, queued, running, succeeded):
        service.send("POST", f"{job['links']['self']}/cancel").json(200)
    for job in (deleted, queued):
        assert service.send("DELETE", job["links"]["self"]).status == 204
    stuck.free_worker()
    service.stop()
    lines = log_lines(service, event="job", type="cuboid", owner="default")
    expected = [(succeeded, "succeeded", 1), (failed, "failed", 1), (running, "canceled", 1)]
    expected += [(queued, "canceled", 0), (deleted, "canceled", 0)]
    assert sorted((line["id"], line["status"], line["attempts"]) for line in lines) == sorted(
        (job["id"], status, attempts) for job, status, attempts in expected
    )
    assert log_lines(service, event="job", status="failed")[0]["detail"] == failed["error"]["detail"]


def test_the_log_holds_no_secrets_and_users_text_stays_text(launch):
    service = launch(env={"SCANFIT_TOKEN": TOKEN})
    service.headers = {"Authorization": f"Bearer {TOKEN}"}
    link = service.fit("cuboid", ply(box()))["links"]["labels"]
    derived = service.send("POST", "/v1/tokens").json(201)["token"]
    for path in (link, link.replace("?", "%3F"), link + "&a=b", "/https://me:hunter2@hooks.example/a%3Fkey=hunter3"):
        service.send("GET", path)
    forged = line_of(service, service.send("GET", '/a%22%0A{"event":"job"}%1B%C3%A9'))
    assert forged["path"] == '/a"\n{"event":"job"}\x1bé'
    assert line_of(service, service.send("GET", "/%FF%FE"))["status"] == 404
    service.stop()
    log = service.log.read_text()
    assert len(log_lines(service, event="job")) == 1 and re.fullmatch(r"[ -~\n]*", log)
    assert not [secret for secret in (TOKEN, derived, link.rpartition(".")[2], "hunter") if secret in log]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def answers(service):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", service.port)) == 0


@pytest.mark.parametrize("reader", ["stalls", "leaves", "was never there"])
def test_jobs_go_on_whatever_becomes_of_the_logs_reader(tmp_path, reader):
    service = Service(tmp_path)
    service.port = free_port()
    service.log.touch()
    command = [*service.command(), "--port", str(service.port)]
    output, stderr = os.pipe()
    fcntl.fcntl(stderr, fcntl.F_SETPIPE_SZ, 4096)
    closing = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"] if reader == "was never there" else []
    service.process = subprocess.Popen(closing + command, stderr=stderr, env=service.env)
    os.close(stderr)
    with open(output, "rb") as pipe:
        try:
            eventually(lambda: answers(service))
            if reader == "leaves":
                pipe.close()
            for _ in range(450 if reader == "stalls" else 1):  # each line is over 2 KB, until the buffers are full
                with begin(service, head("GET", "/" + "%01" * 250)) as client:
                    client.recv(100)
            service.fit("cuboid", ply(box()))
            if reader != "was never there":
                eventually(lambda: metric(service, "scanfit_log_lines_lost_total"))
        finally:
            service.stop()
        assert reader != "stalls" or json.loads(pipe.readline())["event"] == "message"
