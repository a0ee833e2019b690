import json
import select
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from data_folder import StuckCloud, job_with_result, leftovers
from harness import FORM, PATIENCE, WAIT, Service, box, eventually, form, ply
from observe import log_lines, metric
from owners import tokens
from raw_client import begin, finish, head, pull_cable
from tus import TUS, Upload, create


def in_use(service, limit):
    return metric(service, "scanfit_limit_used", limit=limit)


def assert_told_to_retry(reply, kind):
    reply.problem(429, kind)
    assert int(reply.headers["Retry-After"]) > 0


def test_past_the_connection_limit_is_a_429_and_no_owner_takes_it_all(launch):
    service = launch("--max-connections", "4")
    ann, bob = tokens(service, "ann", "bob")
    with ExitStack() as streams:
        for count, owner in enumerate((ann, ann, ann, bob), 1):
            streams.enter_context(begin(service, head("GET", "/v1/events", owner)))
            eventually(lambda: in_use(service, "requests") == count)
            if count == 3:
                assert_told_to_retry(service.send("GET", "/v1/jobs", None, ann), "busy")
        with ThreadPoolExecutor(8) as clients:
            for reply in clients.map(lambda _: service.send("POST", "/v1/clouds", bytes(1 << 20), bob), range(24)):
                assert_told_to_retry(reply, "busy")
        assert service.get("/healthz") == service.get("/readyz")
    eventually(lambda: in_use(service, "requests") == 0)
    assert service.get("/v1/jobs")["items"] == []


def test_silent_connections_make_way(launch):
    service = launch("--max-connections", "2", "--idle-timeout", str(10 * PATIENCE))
    with ExitStack() as stack:
        silent = [stack.enter_context(begin(service)) for _ in range(5)]
        assert service.get("/v1/jobs")["items"] == []
        assert [client.recv(1) for client in silent[:3]] == [b""] * 3


def drip(client):
    """Sends a byte at a time until there is a reply."""
    while not select.select([client], [], [], 0.1)[0]:
        client.send(b"1")


def test_slow_and_vanished_clients_are_let_go_and_patient_ones_kept(launch):
    service = launch("--idle-timeout", "1")
    stuck = StuckCloud(service)
    kept, path = leftovers(service), stuck.running_job()["links"]["self"]
    waits = [head("GET", path, {"Prefer": f"wait={10 * PATIENCE}"}), head("GET", f"{path}/events")]
    patient, stream, vanished, vanished_stream = (begin(service, request) for request in waits * 2)
    eventually(lambda: in_use(service, "requests") == 4)
    pull_cable(vanished)
    pull_cable(vanished_stream)
    upload = head("POST", "/v1/clouds", {"Content-Length": 100000})
    chunks = head("POST", "/v1/clouds", {"Transfer-Encoding": "chunked"}) + b"1;"
    silent, stalled, *dripping = (
        begin(service, start) for start in (b"", upload, upload, upload[:-4] + b"\r\nA: ", chunks)
    )
    with ThreadPoolExecutor() as clients:
        list(clients.map(drip, dripping))
    for client in (stalled, *dripping):
        assert "too slowly" in finish(client, "POST", "/v1/clouds").problem(408, "too-slow")
    assert silent.recv(1) == b""
    eventually(lambda: in_use(service, "requests") == 2 and len(log_lines(service, status=408)) == 4)
    service.send("POST", f"{path}/cancel")
    assert finish(patient, "GET", path).json(200)["status"] == "canceled"
    assert b"event: canceled" in finish(stream, "GET", f"{path}/events").body
    stuck.free_worker()
    eventually(lambda: leftovers(service) == kept)
    for client in (silent, vanished, vanished_stream):
        client.close()


def test_a_slow_but_steady_upload_outlasts_the_idle_time(launch):
    service, file = launch("--idle-timeout", "1"), ply(box())
    client = begin(service, head("POST", "/v1/clouds", {"Content-Length": len(file)}))
    for at in range(0, len(file), 5000):
        assert not select.select([client], [], [], 0.1)[0]
        client.sendall(file[at : at + 5000])
    assert finish(client, "POST", "/v1/clouds").json(201)["points"] == 3000


def test_a_full_queue_refuses_only_its_owner_and_before_a_large_form_is_read(launch):
    service = launch("--workers", "1", "--max-queued", "2")
    ann, bob = tokens(service, "ann", "bob")
    stuck = StuckCloud(service)
    running, request = stuck.running_job(), {"type": "cuboid", "cloud": stuck.cloud["id"]}
    first = service.send("POST", "/v1/jobs", request, {"Idempotency-Key": "first"}).json(202)
    with ThreadPoolExecutor(8) as clients:
        replies = sorted(
            clients.map(lambda _: service.send("POST", "/v1/jobs", request), range(8)), key=lambda r: r.status
        )
    second = replies[0].json(202)
    small = form(type="cuboid", cloud=ply(box()))
    replies.append(service.send("POST", "/v1/jobs", small, FORM))
    replies.append(
        finish(begin(service, head("POST", "/v1/jobs", ann | FORM | {"Content-Length": 10**8})), "POST", "/v1/jobs")
    )
    for reply in replies[1:]:
        assert_told_to_retry(reply, "queue-full")
    eventually(lambda: [name for name in leftovers(service) if not name.endswith(".spool")] == [stuck.cloud["id"]])
    again = service.send("POST", "/v1/jobs", iter([json.dumps(request).encode()]), {"Idempotency-Key": "first"})
    assert again.json(202)["id"] == first["id"]
    service.send("POST", "/v1/jobs", small, FORM | bob).json(202)
    for job in (first, second, running):
        service.send("POST", f"{job['links']['self']}/cancel").json(200)
    service.send("POST", "/v1/jobs", small, FORM).json(202)
    stuck.free_worker()


def test_an_owner_has_only_so_many_unfinished_uploads(launch):
    service, file = launch("--max-unfinished", "2"), ply(box())
    service.headers, bob = tokens(service, "ann", "bob")
    first = Upload(service, len(file))
    with ThreadPoolExecutor(8) as clients:
        second, *refused = sorted(clients.map(lambda _: create(service, 10), range(8)), key=lambda r: r.status)
    for reply in refused:
        assert_told_to_retry(reply, "queue-full")
    assert len(service.get("/v1/clouds")["items"]) == 2 and create(service, 10, "", bob).status == 201
    first.add(0, file).file()
    assert service.send("DELETE", second.headers["Location"], None, TUS).status == 204
    assert [create(service, 10).status for _ in range(3)] == [201, 201, 429]


class FewFiles(Service):
    def command(self):
        return ["prlimit", "--nofile=256", *super().command()]


def test_requests_cannot_use_up_the_descriptors(tmp_path):
    service, file = FewFiles(tmp_path).start(), ply(box(300))
    try:
        assert "ulimit -n" in service.send("POST", "/v1/jobs", form(type="cuboid", cloud=[file] * 300), FORM).problem(
            422, "past-limit"
        )
        with ExitStack() as stack:
            clients = [stack.enter_context(begin(service, head("GET", "/v1/events"))) for _ in range(60)]
            assert {client.recv(12)[-3:] for client in clients} == {b"200", b"429"}
        eventually(lambda: in_use(service, "requests") == 0)
        service.fit("cuboid", [file] * 20)
    finally:
        service.stop()
    assert not log_lines(service, level="error")


def test_a_page_of_large_jobs_ends_early(service):
    request = {"type": "cuboid", "cloud": service.upload(ply(box()))["id"], "metadata": {"a": "b" * 900_000}}
    made = [service.send("POST", "/v1/jobs", request).json(202)["id"] for _ in range(4)]
    first = service.get("/v1/jobs")
    second = service.get(f"/v1/jobs?cursor={first['next']}")
    assert [job["id"] for job in first["items"] + second["items"]] == made[::-1]
    assert (len(first["items"]), second["next"]) == (3, None)


def test_downloads_wait_for_memory(launch):
    service = launch("--memory-mb", "128")
    large = job_with_result(service, {"more than a socket's buffers hold": "x" * 10**7})
    path = f"/v1/clouds/{large['cloud']}/preview"
    request = {"type": "cuboid", "cloud": service.upload(ply(box()))["id"], "metadata": {"a": "b" * 900_000}}
    job = service.wait(service.send("POST", "/v1/jobs", request).json(202))
    eventually(lambda: in_use(service, "requests") == 0)
    with begin(service, head("GET", large["links"]["self"])) as stalled:
        assert stalled.recv(12).endswith(b"200")
        waiting = {begin(service, head("GET", one)): one for one in (path, job["links"]["preview"], "/v1/jobs")}
        eventually(lambda: in_use(service, "requests") == 4)
        assert not select.select(waiting, [], [], 0.2)[0]
        assert service.get("/v1/clouds")["items"]
        assert 0 < in_use(service, "reply_bytes") <= metric(service, "scanfit_limit", limit="reply_bytes")
    with ThreadPoolExecutor() as clients:
        assert set(clients.map(lambda one: finish(one, "GET", waiting[one]).status, waiting)) == {200}
    eventually(lambda: in_use(service, "reply_bytes") == 0)


def test_large_json_counts_against_the_memory_until_its_job_is_made(launch):
    """These 40 kB take 2.5 MB once they are parsed."""
    service = launch("--memory-mb", "128")
    stuck = StuckCloud(service)
    request = {"type": "cuboid", "cloud": stuck.cloud["id"], "metadata": {"a": [{}] * 10_000}}
    body = form(metadata=request["metadata"], type="cuboid", cloud=ply(box()))
    with begin(service, head("POST", "/v1/jobs", FORM | {"Content-Length": len(body)}) + body[:-1000]):
        eventually(lambda: in_use(service, "reply_bytes") > 3_500_000)
        assert_told_to_retry(service.send("POST", "/v1/jobs", request), "busy")
        service.send("POST", "/v1/jobs", form(type="cuboid", cloud=ply(box()), metadata={"a": [{}]}), FORM).json(202)
    eventually(lambda: in_use(service, "reply_bytes") == 0)
    body = json.dumps(request).encode()
    with begin(service, head("POST", "/v1/jobs", WAIT | {"Content-Length": len(body)}) + body):
        eventually(lambda: len(service.get("/v1/jobs")["items"]) == 2 and in_use(service, "reply_bytes") == 0)
        assert in_use(service, "requests") >= 1
    stuck.free_worker()
