import csv
import gzip
import json

import numpy as np
import pytest

from harness import FORM, WAIT, box, eventually, form, ply

RADIUS = 0.05715


def pipe(tag, y, **more):
    return {"id": tag, "type": "cylinder", "start": [0, y, 0], "end": [1, y, 0], "radius": RADIUS, **more}


def scan(*ys, count=2500):
    """Pipes along x, with 1 mm of noise."""
    rng = np.random.default_rng(1)
    angle, y = rng.uniform(0, 2 * np.pi, count * len(ys)), np.repeat(ys, count)
    points = np.column_stack([rng.uniform(size=len(y)), y + RADIUS * np.cos(angle), RADIUS * np.sin(angle)])
    return ply(points + rng.normal(0, 0.001, points.shape))


DESIGN = {"units": "m", "shapes": [pipe("kept", 0, name="Feed"), pipe("shifted", 1), pipe("gone", 2), pipe("too", 5)]}
SCAN = scan(0, 1.1, 3.5, 5)
STATUSES = {"kept": "as_designed", "shifted": "moved", "gone": "not_found", "too": "as_designed"}


def post_prior(service, file, query=""):
    return service.send("POST", f"/v1/priors?{query}", file)


def run(service, prior, cloud=SCAN, headers=WAIT, **options):
    file = json.dumps(prior).encode() if isinstance(prior, dict) else prior
    body = form(type="reconstruct", cloud=cloud, prior=file, options=options)
    return service.send("POST", "/v1/jobs", body, FORM | headers)


def statuses(job):
    return {row["prior_id"]: row["status"] for row in job["result"]["report"]}


def test_a_form_brings_the_prior_and_the_job_takes_it_away(service):
    job = run(service, DESIGN).json(201)
    assert statuses(job) == STATUSES
    kept, shifted, gone, _ = job["result"]["report"]
    assert (kept["name"], shifted["offset"], gone["offset"]) == ("Feed", pytest.approx(0.1, abs=1e-3), None)
    owners = [
        job["result"]["shapes"][int(np.median(part))].get("prior_id") for part in np.split(service.labels(job), 4)
    ]
    assert owners == ["kept", "shifted", None, "too"]
    table = service.send("GET", job["links"]["exports"]["csv"]).body.decode("utf-8-sig").splitlines()
    assert STATUSES.items() <= {row["prior_id"]: row["status"] for row in csv.DictReader(table)}.items()
    assert service.get(f"/v1/priors/{job['prior']}")["name"] == "scan1"
    assert service.send("DELETE", job["links"]["self"]).status == 204
    assert service.get("/v1/priors")["items"] == []


def test_a_stored_prior_survives_a_crash_and_is_listed_without_its_shapes(service):
    prior = post_prior(service, gzip.compress(b"\xef\xbb\xbf\n" + json.dumps(DESIGN).encode()), "name=v2").json(201)
    assert (prior["format"], prior["units"], prior["shapes"][0]["element"]) == ("json", "m", "kept")
    service.restart()
    assert service.get(f"/v1/priors/{prior['id']}") == prior
    (listed,) = service.get("/v1/priors")["items"]
    assert listed["counts"]["shapes"] == 4 and "shapes" not in listed
    request = {"type": "reconstruct", "cloud": service.upload(SCAN)["id"], "prior": prior["id"]}
    assert statuses(service.send("POST", "/v1/jobs", request, WAIT).json(201)) == STATUSES
    assert service.send("DELETE", f"/v1/priors/{prior['id']}").status == 204
    assert "no prior with the id" in service.send("POST", "/v1/jobs", request).problem(422, "invalid-request")


def test_a_result_is_a_prior_and_so_is_its_job(service):
    job = service.fit("reconstruct", SCAN)
    assert job["result"]["report"] == [] and len(job["result"]["runs"]) == 4
    for prior in (job, job["result"]):
        assert list(statuses(run(service, prior).json(201)).values()) == ["as_designed"] * 4


def test_the_query_gives_the_units_and_a_transform_the_frame(service):
    shape = {"type": "cylinder", "start": [0, 0, 0], "end": [0, 1000, 0], "radius": 1000 * RADIUS}
    prior = post_prior(service, {"units": "in", "shapes": [shape]}, "units=mm").json(201)
    transform = [[0, 1, 0, 0], [-1, 0, 0, 3.5], [0, 0, 1, 0], [0, 0, 0, 1]]
    request = {"type": "reconstruct", "cloud": service.upload(SCAN)["id"], "prior": prior["id"]}
    options = {"transform": transform, "only_prior": True}
    job = service.send("POST", "/v1/jobs", request | {"options": options}, WAIT).json(201)
    assert statuses(job) == {"cylinder-1": "as_designed"} and len(job["result"]["shapes"]) == 1
    assert np.allclose(job["result"]["transform"], transform)


@pytest.mark.parametrize(
    "prior, complaint",
    [
        ({"shapes": [pipe("a", 0), pipe("b", 1, radius=-1)]}, 'shapes[1] ("b").radius must be'),
        ({"shapes": [pipe("a", 0, end=[0, 0, 0])]}, 'shapes[0] ("a").end must differ from start'),
        ({"shapes": [{"type": "sphere", "radius": 1}]}, "shapes[0].center is missing"),
        ({"shapes": [pipe("a", 0, type="pipe")]}, '("a").type must be one of plane, cylinder'),
        ({"shapes": [pipe("a", 1e300)]}, '("a").start must be within'),
        ({"shapes": [pipe("a", 0), pipe("a", 1)]}, "has the id of an earlier one"),
        ({"shapes": [pipe("a", 0)], "connections": [{"a": "a", "b": "z"}]}, "connections[0] must be about shapes"),
        ({"shapes": [pipe("a", 0)], "units": "yards"}, "units must be m, cm"),
        ({"shapes": []}, "no shape"),
    ],
)
def test_a_bad_prior_is_refused_by_shape_and_field(service, prior, complaint):
    assert complaint in post_prior(service, prior).json(422)["detail"]
    assert complaint in run(service, prior).json(422)["detail"]
    assert service.get("/v1/priors")["items"] == service.get("/v1/clouds")["items"] == []


def test_requests_that_cannot_work_say_why(service):
    assert "line 1" in post_prior(service, b'{"shapes": [').problem(400, "malformed-request")
    body = form(type="cuboid", cloud=SCAN, prior=json.dumps(DESIGN).encode())
    assert "takes no prior" in service.send("POST", "/v1/jobs", body, FORM).problem(422, "invalid-request")
    assert "rigid motion" in run(service, DESIGN, transform=np.diag([2, 2, 2, 1]).tolist()).json(422)["detail"]
    assert "need a prior" in service.run("reconstruct", SCAN, align=True)["error"]["detail"]
    assert "`units`" in service.run("reconstruct", ply(1000 * box()))["error"]["detail"]
    assert "`align`" in run(service, {"shapes": [pipe("a", 50), pipe("b", 55)]}).json(201)["error"]["detail"]


def test_a_key_tells_forms_apart_by_their_priors(service):
    key = {"Idempotency-Key": "k"}
    first = run(service, DESIGN, headers=key).json(202)
    assert run(service, DESIGN, headers=key).json(202)["id"] == first["id"]
    run(service, {"shapes": [pipe("a", 0)]}, headers=key).problem(422, "idempotency-key-reused")
    assert len(service.get("/v1/priors")["items"]) == 1


def test_a_stopped_job_succeeds_with_a_partial_model(launch):
    service = launch("--workers", "1")
    small, large = service.upload(SCAN), service.upload(scan(*range(20), count=10000))
    ahead = [service.submit("segment", large) for _ in range(20)]
    job = service.submit("reconstruct", small)
    assert service.send("POST", job["links"]["self"] + "/stop").json(200)["status"] == "queued"
    assert "cancel" in service.send("POST", ahead[0]["links"]["self"] + "/stop").problem(422, "invalid-request")
    for other in reversed(ahead):
        service.send("POST", other["links"]["self"] + "/cancel")
    eventually(lambda: service.status(job) == "succeeded")
    result = service.wait(job)["result"]
    assert result["partial"] and len(result["shapes"]) == 4
    assert not service.fit("reconstruct", SCAN, time_limit_s=1000)["result"]["partial"]


def test_a_running_job_heeds_a_stop(launch):
    service = launch("--threads", "1")
    cloud = service.upload(scan(*range(40), count=20000))

    def stopped_in_time():
        """The job may get through its search before the stop arrives, and then another is tried."""
        job = service.submit("reconstruct", cloud)
        eventually(lambda: (now := service.get(job["links"]["self"]))["progress"]["fraction"] or now["finished_at"])
        was_running = service.send("POST", job["links"]["self"] + "/stop").json(200)["status"] == "running"
        job = service.wait(job)
        return was_running and job["result"]["partial"] and job

    job = eventually(stopped_in_time)
    assert job["status"] == "succeeded" and len(job["result"]["runs"]) == 40
    assert np.mean(service.labels(job) >= 0) > 0.95


def test_what_a_turned_region_leaves_out_is_not_absent(service):
    """The station looks through both empty places at the floor inside the region, but only one of them was kept."""
    rng = np.random.default_rng(2)
    floor = np.c_[rng.uniform(-2, 3, (40_000, 2)), rng.normal(-0.5, 0.001, 40_000)]
    corner = pipe("corner", 1.4) | {"start": [1.5, 1.4, 0], "end": [2.2, 1.4, 0]}
    half = 0.5**0.5
    region = {"center": [0.5, 0, 0], "size": [3, 3, 3], "rotation": [[half, -half, 0], [half, half, 0], [0, 0, 1]]}
    design = {"units": "m", "shapes": [pipe("kept", 0), pipe("gone", -0.7), corner]}
    job = run(service, design, [scan(0), ply(floor)], region=region, stations=[[3, 3, 1], [0.5, -1, 2]]).json(201)
    assert [row["reason"] for row in job["result"]["report"]] == [None, "absent", "outside_scan"]
