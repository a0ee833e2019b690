"""What the clients of the mixed load do. Each errand checks its replies, and deletes what it has made."""

import gzip
import json
import random
import select
import socket
from contextlib import closing

from harness import FORM, WAIT, Reply, box, form, ply
from raw_client import begin, head, pull_cable, reset
from tus import TUS, Upload

SMALL, MEDIUM, LARGE = (ply(box(count)) for count in (2000, 15_000, 100_000))
SQUEEZED = gzip.compress(MEDIUM)
DESIGN = {"units": "m", "shapes": [{"id": "ball", "type": "sphere", "center": [0, 0, 0], "radius": 1}]}
BIG_POINTS = 400_000  # a preview of this many does not fit in a socket's buffers


class Client:
    """Like the harness's Service, but with no time spent on holding replies to the spec."""

    def __init__(self, service, owner, seed, over, idle_seconds):
        self.port, self.connect, self.over, self.idle_seconds = service.port, service.connect, over, idle_seconds
        self.headers, self.big_cloud = owner
        self.rng = random.Random(seed)

    def send(self, method, path, body=None, headers=None):
        with closing(self.connect()) as connection:
            body = json.dumps(body) if isinstance(body, dict) else body
            connection.request(method, path, body, self.headers | (headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def expect(self, status, *request):
        reply = self.send(*request)
        assert reply.status == status, (request[:2], reply.status, reply.body[:300])
        return reply

    def get(self, path, headers=None):
        return self.send("GET", path, None, headers).json(200)

    def delete(self, *paths):
        for path in paths:
            self.expect(204, "DELETE", path)

    def begin(self, method, path, headers=None, body=b""):
        return begin(self, head(method, path, self.headers | (headers or {})) + body)

    def hold(self, connection):
        """Does nothing with it, until the service must have given up."""
        with connection:
            self.over.wait(1.2 * self.idle_seconds)

    def drip(self, connection):
        with connection:
            while not select.select([connection], [], [], 0)[0]:
                if self.over.wait(self.idle_seconds / 7.5):
                    return
                if not select.select([connection], [], [], 0)[0]:
                    connection.send(b"1")
            assert connection.recv(12) == b"HTTP/1.1 408"


def fit_in_one_request(client):
    body = form(type="cuboid", cloud=client.rng.choice([SMALL, SMALL, MEDIUM, SQUEEZED]), units="m")
    job = client.send("POST", "/v1/jobs", body, FORM | WAIT).json(201)
    assert job["status"] == "succeeded", job
    links = job["links"]
    for link in (links["labels"], links["preview"], client.rng.choice(list(links["exports"].values()))):
        client.expect(200, "GET", link)
    client.delete(links["self"])


def upload_and_follow(client):
    cloud = client.send("POST", "/v1/clouds", SMALL).json(201)["id"]
    job = client.send("POST", "/v1/jobs", {"type": client.rng.choice(["cuboid", "segment"]), "cloud": cloud}).json(202)
    assert b"event: succeeded" in client.expect(200, "GET", job["links"]["events"]).body
    client.delete(job["links"]["self"], f"/v1/clouds/{cloud}")


def upload_large_files(client):
    cloud, prior = client.send("POST", "/v1/clouds", LARGE).json(201), client.send("POST", "/v1/priors", DESIGN).json(
        201
    )
    client.delete(f"/v1/clouds/{cloud['id']}", f"/v1/priors/{prior['id']}")


def look_around(client):
    for path in ("/healthz", "/readyz", "/v1/jobs", "/v1/clouds", "/"):
        client.expect(200, "GET", path)


def make_mistakes(client):
    client.expect(400, "POST", "/v1/jobs", b"{")
    client.expect(401, "GET", "/v1/jobs", None, {"Authorization": "Bearer wrong"})
    client.expect(404, "GET", f"/v1/jobs/{client.rng.random()}")
    client.expect(413, "POST", "/v1/jobs", bytes(1_100_000))
    client.expect(422, "POST", "/v1/jobs", b"[" * 100 + b"]" * 100)
    client.expect(422, "POST", "/v1/clouds", SMALL[:-100])


def upload_slowly(client):
    with client.begin("POST", "/v1/clouds", {"Content-Length": len(SMALL), "Connection": "close"}) as connection:
        for at in range(0, len(SMALL), 4096):
            client.over.wait(client.idle_seconds / 30)
            connection.sendall(SMALL[at : at + 4096])
        reply = connection.makefile("rb").read()
    assert reply.startswith(b"HTTP/1.1 201"), reply
    cloud = json.loads(reply.partition(b"\r\n\r\n")[2])
    client.delete(f"/v1/clouds/{cloud['id']}")


def follow_all_events(client):
    with client.begin("GET", "/v1/events") as connection:
        assert connection.recv(12) == b"HTTP/1.1 200"
        for _ in range(10):
            if not client.over.wait(client.idle_seconds / 20) and select.select([connection], [], [], 0)[0]:
                assert connection.recv(1 << 20)


def drip_headers(client):
    client.drip(begin(client, b"GET /v1/jobs HTTP/1.1\r\nHost: localhost\r\nA: "))


def drip_a_body(client):
    client.drip(client.begin("POST", "/v1/clouds", {"Content-Length": 10**6}))


def say_nothing(client):
    client.hold(begin(client))


def stop_reading_a_download(client):
    client.hold(client.begin("GET", f"/v1/clouds/{client.big_cloud}/preview?points={BIG_POINTS}"))


def vanish_in_a_form(client):
    body = form(type="cuboid", cloud=[MEDIUM, MEDIUM])
    cut = body[: client.rng.randrange(len(body))]
    client.rng.choice([reset, socket.socket.close])(
        client.begin("POST", "/v1/jobs", FORM | {"Content-Length": len(body)}, cut)
    )


def vanish_in_a_wait(client):
    """The job's cloud never comes, so the wait would last an hour."""
    upload = Upload(client, len(SMALL))
    job = client.send("POST", "/v1/jobs", {"type": "cuboid", "cloud": upload.id}).json(202)
    connection = client.begin("GET", job["links"][client.rng.choice(["self", "events"])], {"Prefer": "wait=3600"})
    pull_cable(connection)
    client.hold(connection)
    client.delete(job["links"]["self"])
    client.expect(204, "DELETE", upload.path, None, TUS)


def resume_after_a_cut(client):
    upload = Upload(client, len(MEDIUM))
    with upload.open_patch(0) as connection:
        connection.sendall(MEDIUM[: client.rng.randrange(len(MEDIUM))])
    while (reply := upload.patch(offset := upload.offset(), MEDIUM[offset:])).status == 409:
        pass
    assert reply.status == 204 and upload.file()["points"] == 15_000, reply.body
    client.delete(upload.file_path)


# How often each is chosen.
ORDINARY = {fit_in_one_request: 5, upload_and_follow: 3, look_around: 3, make_mistakes: 1, upload_large_files: 1}
SLOW = {upload_slowly: 4, follow_all_events: 4, drip_headers: 2, drip_a_body: 2, say_nothing: 2}
SLOW |= {stop_reading_a_download: 1}
VANISHING = {vanish_in_a_form: 4, resume_after_a_cut: 3, vanish_in_a_wait: 1}
