import json
import time
from contextlib import closing

import spec
from data_folder import StuckCloud, run_sql
from harness import PATIENCE, box, eventually, ply
from owners import bearer, new_owner, token_command
from tus import TUS, Upload
from test_events import follow

TOKEN = "the-operators-own-long-token"
APP = "https://app.example"
DESIGN = {"units": "m", "shapes": [{"id": "ball", "type": "sphere", "center": [0, 0, 0], "radius": 1}]}


def derive(service, headers, **body):
    return service.send("POST", "/v1/tokens", body or None, headers).json(201)


def status_with(service, headers):
    return service.send("GET", "/v1/jobs", None, headers).status


def operations():
    """Each method and path of the spec, which another test holds to the table of routes, and whether it is public."""
    for path, item in spec.SPEC["paths"].items():
        for method in sorted(item.keys() - {"parameters"}):
            yield method.upper(), path, item[method].get("security") == []


def signed_links(job):
    links = {**job["links"], **job["links"]["exports"]}
    return [link for name, link in links.items() if name not in ("self", "exports")]


def expiry(link):
    return int(link.split("signature=")[1].split(".")[1])


def test_only_the_public_routes_answer_without_a_token(launch):
    service = launch(env={"SCANFIT_TOKEN": TOKEN})
    for method, path, public in operations():
        assert not (public and path.startswith("/v1")) or method == "OPTIONS"
        for headers in ({}, bearer(TOKEN[:-1]), bearer(""), {"Authorization": f"Basic {TOKEN}"}):
            reply = service.send(method, path, b"{}" if method == "POST" else None, headers | {"Host": "scans.example"})
            if public:
                assert reply.status in (200, 204) or ("{" in path and reply.status == 404), path
            else:
                assert reply.status == 401 and (method == "HEAD" or "token" in reply.problem(401, "unauthorized"))
                assert reply.headers["WWW-Authenticate"] == "Bearer"
    assert status_with(service, {"Authorization": f"bearer {TOKEN}", "Host": "scans.example"}) == 200


def test_a_second_owner_finds_nothing_on_any_route(service):
    service.headers, bob = new_owner(service, "ann"), new_owner(service, "bob")
    bobs_events = follow(service, "/v1/events", bob)
    cloud, prior = service.upload(ply(box())), service.send("POST", "/v1/priors", DESIGN).json(201)
    request, key = {"type": "cuboid", "cloud": cloud["id"]}, {"Idempotency-Key": "shared"}
    done = service.wait(service.send("POST", "/v1/jobs", request, key).json(202))
    stuck = StuckCloud(service)
    running = stuck.running_job()
    upload = Upload(service, 10)
    # A new collection must be added here.
    things = {"clouds": [cloud], "priors": [prior], "jobs": [done, running], "uploads": [{"id": upload.id}]}

    for method, path, public in operations():
        if "{id}" in path:
            for thing in things[path.split("/")[2]]:
                for form in done["links"]["exports"] if "{format}" in path else [None]:
                    theirs, unknown = (path.format(id=id, format=form) for id in (thing["id"], "0" * 32))
                    said, usual = (service.send(method, one, None, bob | TUS) for one in (theirs, unknown))
                    assert said.status == 404 and said.body.replace(thing["id"].encode(), b"0" * 32) == usual.body
        elif method == "GET" and not public and path not in ("/v1/events", "/metrics", "/v1/webhook-secret"):
            assert service.get(path, bob)["items"] == [] != service.get(path)["items"]

    own = service.upload(ply(box()), headers=bob)["id"]
    for borrowing in (
        request,
        {**request, "cloud": upload.id},
        {"type": "reconstruct", "cloud": own, "prior": prior["id"]},
    ):
        assert "there is no" in service.send("POST", "/v1/jobs", borrowing, bob).problem(422, "invalid-request")
    job = service.send("POST", "/v1/jobs", {**request, "cloud": own}, bob | key).json(202)
    assert (
        next(bobs_events)[2]["id"]
        == next(follow(service, "/v1/events", bob | {"Last-Event-ID": "1"}))[2]["id"]
        == job["id"]
    )
    assert [service.status(done), service.status(running)] == ["succeeded", "running"]
    assert service.get(f"/v1/clouds/{cloud['id']}") == cloud and service.get(f"/v1/priors/{prior['id']}") == prior
    stuck.free_worker()


def test_tokens_are_made_and_revoked_beside_the_running_service(service):
    cloud, open_stream = service.upload(ply(box())), follow(service, "/v1/events")
    assert "open" in service.send("POST", "/v1/tokens").problem(403, "forbidden")
    token = token_command(service.data, "create", "default")
    assert status_with(service, {}) == 401
    assert service.get("/v1/clouds", bearer(token))["items"] == [cloud]

    child = derive(service, bearer(token))
    grandchild = derive(service, bearer(child["token"]))
    rows = [line.split() for line in token_command(service.data, "list").splitlines()[1:]]
    assert [(row[1], row[4]) for row in rows] == [("default", maker) for maker in ("operator", rows[0][0], child["id"])]

    token_command(service.data, "revoke", child["id"])
    statuses = [status_with(service, bearer(one)) for one in (token, child["token"], grandchild["token"])]
    assert statuses == [200, 401, 401]
    service.send("POST", "/v1/jobs", {"type": "cuboid", "cloud": cloud["id"]}, bearer(token)).json(202)
    assert list(open_stream) == []
    token_command(service.data, "revoke", token)
    assert status_with(service, bearer(token)) == status_with(service, {}) == 401


def test_the_token_command_names_its_mistakes(tmp_path):
    assert "--data-dir" in token_command(tmp_path / "typo", "list", code=1)
    assert not (tmp_path / "typo").exists()
    assert "usage" in token_command(tmp_path, "create", code=2)
    assert "owner's name" in token_command(tmp_path, "create", "ann smith", code=2)
    token_command(tmp_path, "create", "ann")
    assert "no such token" in token_command(tmp_path, "revoke", "0123", code=1)


def test_a_derived_token_expires_and_never_outlives_its_maker(service):
    ann = new_owner(service, "ann", "--days", "1")
    long = derive(service, ann, expires_in=2 * 86400)
    assert long["owner"] == "ann"
    assert len({line.split()[3] for line in token_command(service.data, "list").splitlines()[1:]}) == 1
    hour = derive(service, ann)
    assert derive(service, bearer(hour["token"]), expires_in=7200)["expires_at"] == hour["expires_at"]
    brief = bearer(derive(service, ann, expires_in=1)["token"])
    eventually(lambda: status_with(service, brief) == 401)
    for body in ({"expires_in": 0}, {"expires_in": 10**12}, {"expires_in": "1"}, {"owner": "bob"}):
        assert "expires_in" in service.send("POST", "/v1/tokens", body, ann).problem(422, "invalid-request")
    service.send("POST", "/v1/tokens", b" " * 2000, ann).problem(413, "too-large")

    numbers = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 9998) "
    run_sql(service, numbers + "INSERT INTO tokens SELECT n, '', 'ann', ?, 0, 0, ? FROM numbers", long["id"], 2**62)
    assert "10000" in service.send("POST", "/v1/tokens", None, ann).problem(422, "past-limit")


def test_a_link_reads_one_path_for_a_while_and_ends_with_its_token(launch):
    service = launch(env={"SCANFIT_TOKEN": TOKEN})
    token = derive(service, bearer(TOKEN))
    service.headers = bearer(token["token"])
    job, other = service.fit("cuboid", ply(box())), service.fit("cuboid", ply(box()))
    all_events = follow(service, "/v1/events", service.headers)
    service.headers = {}
    for link in signed_links(job):
        path, query = link.split("?")
        assert service.send("GET", link).status == 200
        assert 600 < expiry(link) - time.time() <= 900 and token["token"] not in link
        for wrong in (path, link.replace(job["id"], other["id"]), f"/v1/jobs?{query}", f"/v1/jobs/{job['id']}?{query}"):
            service.send("GET", wrong).problem(401, "unauthorized")
    service.send("DELETE", f"/v1/jobs/{job['id']}?{query}").problem(401, "unauthorized")

    until = expiry(job["links"]["events"])
    eventually(lambda: time.time() >= until - 899)
    [(_, _, shown)] = follow(service, job["links"]["events"])
    assert {expiry(link) for link in signed_links(shown)} == {until}

    token_command(service.data, "revoke", token["id"])
    service.send("GET", job["links"]["labels"]).problem(401, "unauthorized")
    service.headers = bearer(TOKEN)
    job = service.fit("cuboid", ply(box()))
    assert list(all_events) == []
    service.headers = {}
    service.restart()
    assert service.send("GET", job["links"]["labels"]).status == 200


def test_an_exposed_service_makes_one_first_token_and_keeps_no_other_copy(launch):
    service = launch("--public-url", "https://scans.example")
    file = service.data / "first-token"
    first = file.read_text().strip()
    assert str(file) in service.log.read_text() and file.stat().st_mode & 0o777 == 0o600
    file.unlink()
    assert status_with(service, {}) == 401
    secrets = [first, derive(service, bearer(first))["token"], TOKEN]
    written = service.log.read_bytes()
    service.env["SCANFIT_TOKEN"] = TOKEN
    service.restart()
    assert [status_with(service, bearer(secret)) for secret in secrets] == [200] * 3 and not file.exists()
    written += b"".join(path.read_bytes() for path in [service.log, *service.data.glob("scanfit.db*")])
    assert not any(secret[-20:].encode() in written for secret in secrets)


def test_a_new_token_in_the_environment_revokes_the_old_one(launch):
    service = launch("--public-url", "https://scans.example", env={"SCANFIT_TOKEN": TOKEN})
    assert not (service.data / "first-token").exists()
    child = derive(service, bearer(TOKEN))["token"]
    service.env["SCANFIT_TOKEN"] = TOKEN + "2"
    service.restart()
    assert [status_with(service, bearer(token)) for token in (TOKEN, child, TOKEN + "2")] == [401, 401, 200]


def test_links_start_with_the_public_url(launch):
    base = "https://scans.example/tools/scanfit"
    service = launch("--public-url", base + "/", env={"SCANFIT_TOKEN": TOKEN})
    cloud = service.upload(ply(box()), headers=bearer(TOKEN))
    sent = {"type": "cuboid", "cloud": cloud["id"]}
    reply = service.send("POST", "/v1/jobs", sent, bearer(TOKEN) | {"Prefer": f"wait={PATIENCE}"})
    job = reply.json(201)
    assert reply.headers["Location"] == job["links"]["self"] == f"{base}/v1/jobs/{job['id']}"
    assert all(link.startswith(base + "/v1/") for link in signed_links(job))
    labels = service.get(job["links"]["labels"].removeprefix(base))
    with closing(service.connect()) as proxy_that_keeps_the_prefix:
        proxy_that_keeps_the_prefix.request("GET", job["links"]["labels"].removeprefix("https://scans.example"))
        assert json.load(proxy_that_keeps_the_prefix.getresponse()) == labels


def test_a_listed_origin_can_read_every_reply_and_others_none(launch):
    service = launch("--cors-origin", f"http://localhost:5173, {APP}/", "--max-upload-mb", "1")
    asking = {"Access-Control-Request-Method": "DELETE", "Access-Control-Request-Headers": "authorization,prefer"}

    def send(status, method, path, body=None, headers={}):
        reply = service.send(method, path, body, headers | {"Origin": APP})
        assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (status, APP)
        assert "Location" in reply.headers["Access-Control-Expose-Headers"] and reply.headers["Vary"] == "Origin"
        return reply

    for guarded in (False, True):
        if guarded:
            ann = new_owner(service, "ann")
            send(401, "POST", "/v1/clouds", b"1 2 3\n")
        allowed = send(204, "OPTIONS", "/v1/jobs/any", None, asking).headers
        assert {method for method, _, _ in operations()} - {"OPTIONS"} <= set(
            allowed["Access-Control-Allow-Methods"].split(", ")
        )
        assert allowed["Access-Control-Allow-Headers"] == "authorization,prefer"
        send(201, "POST", "/v1/clouds", ply(box()), ann if guarded else {})
        send(404, "GET", "/v1/jobs/none", None, ann if guarded else {})
        send(413, "POST", "/v1/clouds", bytes(2_000_000), ann if guarded else {})
        for origin in (APP + ".example", APP[:-1], "http://app.example", "null"):
            reply = service.send("OPTIONS", "/v1/jobs", None, asking | {"Origin": origin})
            assert reply.status == 403 and "Access-Control-Allow-Origin" not in reply.headers
            assert status_with(service, {"Origin": origin}) == (401 if guarded else 403)
