"""Several nodes on a real PostgreSQL and a real S3 server."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from data_folder import StuckCloud
from harness import BINARY, FORM, PATIENCE, WAIT, Service, box, eventually, form, ply
from postgres_server import PASSWORD, new_database, sql
from relay import Relay
from s3_proxy import error
from test_events import follow
from test_reconstruct import DESIGN, SCAN
from tus import Upload

EXPOSED = ("--public-url", "https://scans.example")
PART = "GET .*/[0-9a-f]{32}$"


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def scanfit(env, *arguments):
    env = os.environ | {"SCANFIT_TOKEN": ""} | env
    return subprocess.run([BINARY, *arguments], env=env, capture_output=True, text=True, timeout=PATIENCE)


@pytest.fixture
def relay(cluster):
    with Relay(cluster["SCANFIT_DATABASE"]) as started:
        yield started


def test_any_node_answers_any_request(cluster, bucket, launch):
    one, two = (launch("--role", "api", env=cluster) for _ in range(2))
    cloud = one.upload(SCAN, "units=m&name=Stra%C3%9Fe")
    prior = two.send("POST", "/v1/priors", json.dumps(DESIGN).encode()).json(201)
    body, key = {"type": "reconstruct", "cloud": cloud["id"], "prior": prior["id"]}, {"Idempotency-Key": "\xe9"}
    job = one.send("POST", "/v1/jobs", body, key).json(202)
    assert two.send("POST", "/v1/jobs", body, key).json(202)["id"] == job["id"]
    two.send("DELETE", f"/v1/clouds/{cloud['id']}").problem(409, "in-use")
    stream = follow(two, job["links"]["events"])
    assert next(stream)[2]["status"] == "queued"

    launch("--role", "worker", env=cluster)
    job = one.wait(job)
    assert [name for _, name, _ in stream][-1] == "succeeded" and len(job["result"]["shapes"]) == 4
    assert two.wait(job) == job and two.get("/v1/clouds")["items"] == [cloud] and cloud["name"] == "Straße"
    assert len(one.labels(job)) == cloud["points"] and (one.labels(job) == two.labels(job)).all()
    for link in (job["links"]["preview"], job["links"]["exports"]["ply"], job["links"]["exports"]["csv"]):
        replies = [node.send("GET", link) for node in (one, two)]
        assert replies[0].status == 200 and replies[0].body == replies[1].body
    for method, path in (("GET", "/v1/jobs/%FF"), ("DELETE", "/v1/clouds/%FF"), ("POST", "/v1/jobs/';--/cancel")):
        two.send(method, path).problem(404, "not-found")
    for path in (job["links"]["self"], f"/v1/clouds/{cloud['id']}", f"/v1/priors/{prior['id']}"):
        assert two.send("DELETE", path).status == 204
    assert bucket.keys() == []


def test_cancel_and_stop_reach_the_node_that_runs_the_job(cluster, bucket, launch):
    # With this lease no patrol is due for minutes, so only an announcement can start a job.
    env = cluster | {"SCANFIT_LEASE_SECONDS": "3600"}
    api, worker = launch("--role", "api", env=env), launch("--workers", "1", env=env)

    def interrupted(how):
        stuck = StuckCloud(worker, SCAN)
        job = api.submit("reconstruct", stuck.cloud)
        eventually(lambda: api.status(job) == "running")
        api.send("POST", f"{job['links']['self']}/{how}").json(200)
        stuck.free_worker()
        return job

    canceled, stopped = interrupted("cancel"), interrupted("stop")
    assert api.wait(stopped)["result"]["partial"] and api.status(canceled) == "canceled"
    assert [key for key in bucket.keys() if key.endswith(".labels")] == [f"{stopped['id']}-1.labels"]
    assert PASSWORD not in api.log.read_text() + worker.log.read_text()


def test_nodes_that_start_together_share_one_first_token_and_one_key(cluster, tmp_path):
    nodes = [Service(tmp_path / name, *EXPOSED, env=cluster) for name in "abc"]
    for node in nodes:
        node.log.parent.mkdir()
    try:
        with ThreadPoolExecutor(len(nodes)) as starters:
            list(starters.map(Service.start, nodes))
        (first,) = tmp_path.glob("*/data/first-token")
        nodes[0].headers = bearer(first.read_text().strip())
        link = nodes[0].fit("cuboid", ply(box()))["links"]["labels"].removeprefix(EXPOSED[1])
        assert nodes[1].send("GET", link).status == 200

        made = scanfit(cluster, "token", "create", "ann")
        assert nodes[2].get("/v1/jobs", bearer(made.stdout.strip()))["items"] == [] and PASSWORD not in made.stderr
        assert scanfit(cluster, "token", "revoke", first.read_text().strip()).returncode == 0
        nodes[2].send("GET", link).problem(401, "unauthorized")
        assert "--database" in scanfit({}, "token", "create", "bob", "--data-dir", nodes[0].data).stderr
    finally:
        for node in nodes:
            if node.process:
                node.stop()


def test_a_starting_node_takes_nothing_from_the_others(cluster, bucket, launch):
    secret = "a-token-for-this-test"
    first = launch(env=cluster | {"SCANFIT_TOKEN": secret})
    first.headers = bearer(secret)
    job = first.fit("cuboid", ply(box()))
    sql(cluster["SCANFIT_DATABASE"], "DELETE FROM files; UPDATE jobs SET status = 'running'")  # as if under way
    keys = bucket.keys()
    second = launch(env=cluster)
    assert second.get(f"/v1/jobs/{job['id']}", bearer(secret))["status"] == "running" and bucket.keys() == keys


def test_what_cannot_work_is_refused_without_the_password(cluster, postgres_url, tmp_path):
    url, newer, foreign = cluster["SCANFIT_DATABASE"], new_database(postgres_url), new_database(postgres_url)
    sql(newer, "CREATE TABLE scanfit_schema AS SELECT 99 AS version")
    sql(foreign, "CREATE TABLE jobs (title TEXT)")
    for change, cause in (
        ({"SCANFIT_BLOBS": ""}, "needs --blobs"),
        ({"SCANFIT_DATABASE": "", "SCANFIT_ROLE": "worker"}, "needs a --database"),
        ({"SCANFIT_DATABASE": url.replace(PASSWORD, PASSWORD * 2)}, "password authentication failed"),
        ({"SCANFIT_DATABASE": url + "x"}, "does not exist"),
        ({"SCANFIT_DATABASE": newer}, "schema version 99"),
        ({"SCANFIT_DATABASE": foreign}, "empty database"),
        ({"SCANFIT_DATABASE": url.replace(PASSWORD, f"{PASSWORD}%zz")}, "%25"),
        ({"SCANFIT_DATABASE": url.replace(PASSWORD, f"x@{PASSWORD}")}, "%40"),
        ({"SCANFIT_DATABASE": url.replace(PASSWORD, f"{PASSWORD}/x")}, "%2F"),
        ({"SCANFIT_DATABASE": url.replace("postgres://", "mysql://")}, "postgres://"),
    ):
        done = scanfit(cluster | change, "serve", "--port", "0", "--data-dir", tmp_path)
        assert done.returncode and cause in done.stderr and PASSWORD not in done.stderr, done.stderr
    assert "no scanfit has used" in scanfit(cluster, "token", "list").stderr


def test_a_commit_whose_reply_is_lost_is_reported_as_it_happened(cluster, bucket, relay, launch):
    api = launch("--role", "api", env=cluster | {"SCANFIT_DATABASE": relay.url})
    body, held = form(type="cuboid", cloud=ply(box())), []

    relay.cut_at_next_commit(lambda server, commit: held.extend((server, commit)))
    refusal = api.send("POST", "/v1/jobs", body, FORM)
    assert refusal.problem(503, "not-ready") and refusal.headers["Retry-After"]
    held[0].sendall(held[1])  # it arrives after all, and must now fail

    relay.cut_at_next_commit(lambda server, commit: server.sendall(commit))
    job = api.send("POST", "/v1/jobs", body, FORM).json(202)
    assert relay.on_commit is None and api.get("/v1/jobs")["items"] == [job]
    eventually(lambda: bucket.keys() == [job["cloud"]])


def test_a_large_write_may_take_long_to_reach_the_database(cluster, relay, launch):
    api = launch("--role", "api", env=cluster | {"SCANFIT_DATABASE": relay.url})
    balls = [{"id": f"{i:0200}", "type": "sphere", "center": [i, 0, 0], "radius": 0.1} for i in range(10_000)]
    relay.stall_at = b'"sphere"'
    prior = api.send("POST", "/v1/priors", json.dumps({"units": "m", "shapes": balls}).encode()).json(201)
    assert relay.stall_at is None and len(prior["shapes"]) == len(balls)


def test_a_short_outage_fails_no_request_and_loses_no_announcement(cluster, relay, launch):
    env = cluster | {"SCANFIT_LEASE_SECONDS": "3600"}
    cut_off = launch("--role", "api", env=env | {"SCANFIT_DATABASE": relay.url})
    other = launch("--role", "api", env=env)
    job = other.submit("cuboid", other.upload(ply(box())))
    stream = follow(cut_off, job["links"]["events"])
    next(stream)
    relay.go_down()
    with ThreadPoolExecutor(1) as client:
        waiting = client.submit(cut_off.get, job["links"]["self"], WAIT)
        other.send("POST", job["links"]["self"] + "/cancel").json(200)
        eventually(lambda: "cannot connect" in cut_off.log.read_text())
        relay.come_up()
        assert waiting.result()["status"] == "canceled"
    assert [name for _, name, _ in stream] == ["canceled"]


def test_a_long_outage_makes_a_node_unready_and_counts_against_no_upload(cluster, relay, proxy, launch):
    node = launch(env=cluster | proxy.env | {"SCANFIT_DATABASE": relay.url})
    url, content = cluster["SCANFIT_DATABASE"], ply(box())
    proxy.faults = {PART: [error(503, "SlowDown")] * 100}  # which holds its reading up until the outage
    upload = Upload(node, len(content)).add(0, content)
    eventually(lambda: proxy.count(PART))
    relay.go_down()
    proxy.faults = {}
    eventually((node.data / "scratch" / upload.id).exists)
    unready = node.send("GET", "/readyz")
    assert "database" in unready.problem(503, "not-ready") and unready.headers["Retry-After"]
    node.send("GET", "/v1/jobs").problem(503, "not-ready")
    assert node.get("/healthz")["status"] == "ok"
    sql(url, "UPDATE uploads SET due_at = 1")  # as if the outage had outlasted its lease
    relay.come_up()
    eventually(lambda: node.send("GET", "/readyz").status == 200)
    assert upload.file()["points"] == 3000
    eventually(lambda: sql(url, "SELECT deaths FROM uploads") == [["0"]])
    assert PASSWORD not in node.log.read_text()


def test_a_worker_that_alone_loses_the_bucket_leaves_its_job_to_another(cluster, proxy, launch):
    env = cluster | {"SCANFIT_LEASE_SECONDS": "1"}
    api = launch("--role", "api", env=env)
    cut_off = launch("--role", "worker", env=env | proxy.env)
    proxy.faults = {"PUT .*labels": [error(400, "ExpiredToken")] * 1000}
    job = api.submit("cuboid", api.upload(ply(box())))
    eventually(lambda: proxy.count("PUT .*labels"))
    launch("--role", "worker", env=env)
    assert api.wait(job)["status"] == "succeeded" and len(api.labels(job)) == 3000
    assert f"{job['id']} goes back in the queue" in cut_off.log.read_text()
