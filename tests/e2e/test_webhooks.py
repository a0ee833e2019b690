import signal
import subprocess
import time

import pytest

from data_folder import StuckCloud, needs_data_folder, run_sql
from harness import FORM, PATIENCE, WAIT, Service, box, eventually, form, ply
from postgres_server import sql
from receiver import NO_PROXY, Receiver
from test_access import derive, new_owner


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def service(launch, receiver):
    return launch("--webhook-hosts", receiver.host, env=NO_PROXY)


def submit(service, url, cloud=None, headers=None, **options):
    cloud = cloud or service.upload(ply(box()), headers=headers)
    request = {"type": "cuboid", "cloud": cloud["id"], "webhook": url, "options": options}
    return service.send("POST", "/v1/jobs", request, headers)


def delivery(service, job, attempts=1):
    """Its state once this many tries have ended."""

    def state():
        found = service.get(job["links"]["self"])["delivery"]
        return found["attempts"] >= attempts and found

    return eventually(state)


def secret(service, headers=None, method="GET"):
    return service.send(method, "/v1/webhook-secret", None, headers).json(200)["secret"]


def test_a_webhook_brings_the_job_signed_by_the_standard(service, receiver):
    body = form(type="cuboid", cloud=ply(box()), webhook=receiver.url, name="Kühlraum", metadata={"order": 7})
    job = service.send("POST", "/v1/jobs", body, FORM | WAIT).json(201)
    message = receiver.next()
    data = {name: value for name, value in job.items() if name not in ("result", "delivery")}
    expected = {"type": "job.succeeded", "timestamp": job["finished_at"], "data": data}
    assert message.verified(secret(service)) == message.event == expected
    assert (message.path, message.headers["Content-Type"]) == ("/hook?key=private", "application/json")
    assert delivery(service, job)["status"] == "delivered"
    assert "private" not in service.log.read_text() and secret(service)[6:] not in service.log.read_text()


def test_a_webhook_tells_of_a_failure_a_cancel_and_a_crash(service, receiver):
    needs_data_folder(service)
    submit(service, receiver.url, region={"center": [9, 9, 9], "size": [1, 1, 1]}).json(202)
    assert receiver.next().event["type"] == "job.failed"
    stuck = StuckCloud(service)
    deadly = submit(service, receiver.url, stuck.cloud).json(202)
    for _ in range(2):
        eventually(lambda: service.status(deadly) == "running")
        assert service.get(deadly["links"]["self"])["delivery"] == {"status": "pending", "attempts": 0}
        service.restart()
    event = receiver.next().event
    assert (event["data"]["id"], event["data"]["error"]["type"]) == (deadly["id"], "urn:scanfit:problem:crashed")
    canceled = submit(service, receiver.url, stuck.cloud).json(202)
    assert run_sql(service, "SELECT due_at FROM deliveries WHERE job = ?", canceled["id"]) == [(None,)]
    service.send("POST", f"/v1/jobs/{canceled['id']}/cancel").json(200)
    assert receiver.next().event["type"] == "job.canceled"
    service.stop(signal.SIGKILL)


def test_a_webhook_is_tried_again_across_restarts_and_follows_no_redirect(service, receiver):
    receiver.replies += [(307, {"Location": "/elsewhere", "Retry-After": "3600"}), (500, {})]
    job = submit(service, receiver.url).json(202)
    state = delivery(service, job)
    assert state["status"] == "pending" and "redirects are not followed" in state["error"]
    assert run_sql(service, "SELECT due_at / 1000 FROM deliveries")[0][0] > time.time() + 3000
    receiver.answering.clear()
    messages = [receiver.next()]
    for _ in range(2):
        service.stop(signal.SIGKILL)
        run_sql(service, "UPDATE deliveries SET due_at = 0")
        service.start()
        messages.append(receiver.next())
    service.stop()  # gives the try back, with no lease to wait out
    receiver.answering.set()
    state = delivery(service.start(), job, attempts=3)
    assert (state["status"], state["attempts"]) == ("delivered", 3) and "error" not in state
    messages.append(receiver.next())
    assert len({(one.path, one.headers["webhook-id"], one.body) for one in messages}) == 1


def test_webhook_tries_come_by_themselves_and_end(service, receiver):
    receiver.replies += [(503, {}), (410, {}), (500, {"Retry-After": "3600"}), (500, {})]
    assert delivery(service, submit(service, receiver.url).json(202), attempts=2)["status"] == "failed"
    job = submit(service, receiver.url).json(202)
    delivery(service, job)
    service.stop()
    run_sql(service, "UPDATE deliveries SET attempts = 12, due_at = 0 WHERE job = ?", job["id"])
    state = delivery(service.start(), job, attempts=13)
    assert state["status"] == "failed" and "500" in state["error"] and "next_attempt_at" not in state


def test_a_slow_webhook_receiver_delays_no_other_and_no_job(launch, receiver):
    with Receiver() as slow:
        slow.answering.clear()
        service = launch("--webhook-hosts", f"{slow.host}, {receiver.host}", env=NO_PROXY)
        cloud = service.upload(ply(box(500)))
        held = [service.wait(submit(service, f"{slow.url}{i}", cloud).json(202)) for i in range(10)]
        assert delivery(service, submit(service, receiver.url, cloud).json(202))["status"] == "delivered"
        assert eventually(lambda: slow.messages.qsize() >= 8) and slow.messages.qsize() == 8
        assert all(service.get(job["links"]["self"])["delivery"]["attempts"] == 0 for job in held)
        slow.answering.set()
        assert all(delivery(service, job)["status"] == "delivered" for job in held)


def test_webhooks_go_only_to_listed_hosts(service, receiver):
    cloud, port = service.upload(ply(box())), receiver.server_port
    with Receiver() as other:
        unlisted = [other.url, f"http://localhost:{port}/", f"http://{other.host}#@{receiver.host}/"]
        for url in unlisted:
            assert "--webhook-hosts" in submit(service, url, cloud).problem(422, "invalid-request")
        malformed = [f"http://{receiver.host}@{other.host}/", f"http://me:pw@{receiver.host}/", receiver.host, 7]
        malformed += [f"ftp://{receiver.host}/", f"http://{receiver.host}/a\r\nb", receiver.url + "x" * 2048]
        for url in malformed:
            assert "webhook must be" in submit(service, url, cloud).problem(422, "invalid-request")
        assert service.get("/v1/jobs")["items"] == []

        receiver.replies.append((500, {"Retry-After": "3600"}))
        job = submit(service, receiver.url, cloud).json(202)
        delivery(service, job)
        service.stop()
        run_sql(service, "UPDATE deliveries SET due_at = 0")
        service.flags = ("--webhook-hosts", other.host)
        assert "--webhook-hosts" in delivery(service.start(), job, attempts=2)["error"]
        assert (receiver.messages.qsize(), other.messages.qsize()) == (1, 0)


def test_webhooks_are_off_until_hosts_are_listed(launch, receiver, tmp_path):
    assert "--webhook-hosts" in submit(launch(), receiver.url).problem(422, "invalid-request")
    command = Service(tmp_path, "--webhook-hosts", f"http://{receiver.host}").command()
    refused = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert refused.returncode != 0 and "--webhook-hosts takes hosts" in refused.stderr


def test_each_owner_has_a_webhook_secret_of_their_own(service, receiver):
    ann, bob = new_owner(service, "ann"), new_owner(service, "bob")
    old = secret(service, ann)
    new = secret(service, ann, "POST")
    assert secret(service, ann) == new != old
    submit(service, receiver.url, headers=ann).json(202)
    message = receiver.next()
    assert message.verified(new) and message.verified(old) and not message.verified(secret(service, bob))
    assert "signature=" not in message.body
    run_sql(service, "UPDATE webhook_keys SET old_until = 0")
    submit(service, receiver.url, headers=ann).json(202)
    assert not receiver.next().verified(old)
    browser = {"Authorization": f"Bearer {derive(service, ann)['token']}"}
    for method in ("GET", "POST"):
        service.send(method, "/v1/webhook-secret", None, browser).problem(403, "forbidden")


def test_a_webhook_comes_once_from_a_cluster_and_outlives_its_node(cluster, launch, receiver):
    first, second = (launch("--webhook-hosts", receiver.host, env=cluster) for _ in range(2))
    cloud = first.upload(ply(box(500)))
    jobs = [submit(node, receiver.url, cloud).json(202) for node in (first, second) * 6]
    assert all(delivery(second, job)["status"] == "delivered" for job in jobs)
    told = [receiver.next().event["data"]["id"] for _ in jobs]
    assert sorted(told) == sorted(job["id"] for job in jobs) and receiver.messages.empty()

    second.stop()
    receiver.answering.clear()
    job, key = submit(first, receiver.url, cloud).json(202), secret(first, method="POST")
    cut = receiver.next()
    first.stop(signal.SIGKILL)
    receiver.answering.set()
    sql(cluster["SCANFIT_DATABASE"], "UPDATE deliveries SET due_at = 0 WHERE sending = 1")
    assert delivery(second.start(), job)["attempts"] == 2
    assert receiver.next().verified(key) == cut.event
