"""The protocol and its promises (`service`), tried with box jobs."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import boxes
from service import ENDED, ply
from trial import Figure, holds

JSON = {"Content-Type": "application/json"}


def box_cloud(service, trial, copies=1):
    points, _ = boxes.paper_box(4, trial.rng("service"))
    points = np.tile(points, (copies, 1))
    return service.call("POST", "/v1/clouds", ply(points + trial.rng("jitter").normal(0, 0.005, points.shape)))


def submit(service, cloud, headers=None, **options):
    return service.call("POST", "/v1/jobs", {"type": "cuboid", "cloud": cloud["id"], "options": options}, headers)


def protocol(service, trial):
    cloud = box_cloud(service, trial)
    job = service.wait(submit(service, cloud, {"Idempotency-Key": "a"}))
    yield holds(
        "a repeated Idempotency-Key gives the first job",
        submit(service, cloud, {"Idempotency-Key": "a"})["id"] == job["id"],
    )
    labels = service.call("GET", f"/v1/jobs/{job['id']}/labels")
    yield holds(
        "labels agree as JSON and as bytes", len(labels) == cloud["points"] and labels == service.labels(job).tolist()
    )
    yield holds(
        "the event stream ends with the status", b"succeeded" in service.send("GET", f"/v1/jobs/{job['id']}/events")[2]
    )
    yield holds(
        "the job is listed",
        job["id"] in [item["id"] for item in service.call("GET", "/v1/jobs?status=succeeded")["items"]],
    )
    yield holds("the spec is served", b"/v1/jobs" in service.send("GET", "/openapi.yaml")[2])

    file = ply(boxes.paper_box(3, trial.rng("form"))[0])
    form = (
        b'--b7d1e0c94f\r\nContent-Disposition: form-data; name="cloud"; filename="a.ply"\r\n\r\n'
        + file
        + b'\r\n--b7d1e0c94f\r\nContent-Disposition: form-data; name="type"\r\n\r\ncuboid\r\n--b7d1e0c94f--\r\n'
    )
    for kind in ("boundary=b7d1e0c94f; charset=utf-8", 'charset=utf-8; boundary="b7d1e0c94f"'):
        status, _, body = service.send("POST", "/v1/jobs", form, {"Content-Type": f"multipart/form-data; {kind}"})
        yield holds(f"multipart with {kind}", status in (201, 202), body)

    def request(**fields):
        return "POST", "/v1/jobs", json.dumps({"type": "cuboid", "cloud": cloud["id"], **fields}), JSON

    for name, call, expected, word in (
        ("an unknown job", ("GET", "/v1/jobs/none"), 404, ""),
        ("broken JSON", ("POST", "/v1/jobs", '{"type": ', JSON), 400, ""),
        ("an unknown type", request(type="teapot"), 422, "teapot"),
        ("a misspelt option", request(options={"nosie": 1}), 422, "nosie"),
        ("a negative noise", request(options={"noise": -1}), 422, "noise"),
        ("an empty upload", ("POST", "/v1/clouds", b""), 422, ""),
        ("a cut upload", ("POST", "/v1/clouds", file[:5000]), 422, ""),
        ("a foreign Origin", ("POST", "/v1/clouds", file[:500], {"Origin": "https://elsewhere.example"}), 403, ""),
        ("a foreign Host", ("GET", "/v1/jobs", None, {"Host": "elsewhere.example"}), 403, ""),
    ):
        status, headers, body = service.send(*call)
        problem = headers.get_content_type() == "application/problem+json" and json.loads(body).get("detail")
        yield holds(f"{name}: a {expected} problem", status == expected and problem and word in problem, (status, body))
    service.send("DELETE", f"/v1/jobs/{job['id']}")
    yield holds("a deleted job is gone", service.send("GET", f"/v1/jobs/{job['id']}")[0] == 404)


def crash(service, trial):
    cloud, rng, ended = box_cloud(service, trial, copies=20), trial.rng("crash"), []
    expected = service.wait(submit(service, cloud))["result"]["shapes"]
    for _ in range(3 if trial.quick else 20):
        accepted = [submit(service, cloud) for _ in range(8)]
        time.sleep(rng.uniform(0, 0.05))
        service.kill()
        service.start()
        ended += [service.wait(service.call("GET", f"/v1/jobs/{job['id']}")) for job in accepted]
    yield Figure(
        f"of {len(ended)} jobs accepted just before a kill, changed",
        sum(job["result"]["shapes"] != expected for job in ended),
        most=0,
    )


def busy(service, trial):
    cloud = box_cloud(service, trial, copies=20)
    with ThreadPoolExecutor(16) as clients:
        jobs = list(clients.map(lambda seed: submit(service, cloud, seed=seed), range(100 if trial.quick else 400)))
    last = service.call("POST", f"/v1/jobs/{submit(service, cloud)['id']}/cancel")
    waits = []
    for _ in range(100):
        began = time.perf_counter()
        service.call("GET", f"/v1/jobs/{jobs[0]['id']}")
        waits.append(time.perf_counter() - began)
    while last["status"] not in ENDED:
        last = service.call("GET", f"/v1/jobs/{last['id']}", headers={"Prefer": "wait=30"})
    yield holds("a queued job can be canceled", last["status"] == "canceled", last["status"])
    yield Figure("jobs from 16 clients that succeed", len([service.wait(job) for job in jobs]), least=len(jobs))
    if not trial.quick:
        yield Figure(
            "a status request beside a full queue: 95th percentile, ms", 1000 * np.percentile(waits, 95), most=20
        )


CHECKS = {"service": [protocol, crash, busy]}
