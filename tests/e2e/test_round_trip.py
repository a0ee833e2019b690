"""Exports go back in as priors."""

import numpy as np
import pytest

from data_folder import job_with_result
from harness import FORM, WAIT, form, ply
from sample_result import AWKWARD, GLOBAL_IDS, OTHERS, PIPEWORK, SURVEY, measure, pipe, placed, sample

METRES = {"m": 1, "mm": 1e-3}


def points_on(shape, rng, count=6000):
    s = {key: np.array(value) for key, value in shape.items()}
    t, turn = rng.uniform(size=(count, 1)), rng.uniform(0, 2 * np.pi, (count, 1))
    if shape["type"] == "plane":
        return rng.dirichlet((1, 1, 1), count) @ s["boundary"]  # a triangle
    if shape["type"] == "torus":
        angle = t * np.radians(s["sweep_deg"])
        out = np.cos(angle) * s["start_direction"] + np.sin(angle) * np.cross(s["axis"], s["start_direction"])
        return (
            s["center"] + s["major_radius"] * out + s["minor_radius"] * (np.cos(turn) * out + np.sin(turn) * s["axis"])
        )
    directions = rng.normal(size=(count, 3))
    if shape["type"] == "sphere":
        return s["center"] + s["radius"] * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    across = np.cross(directions, s["end"] - s["start"])
    a, b = (s.get(key, s.get("radius")) for key in ("start_radius", "end_radius"))
    return (
        s["start"]
        + t * (s["end"] - s["start"])
        + (a + t * (b - a)) * across / np.linalg.norm(across, axis=1, keepdims=True)
    )


def scan():
    rng = np.random.default_rng(1)
    shapes = PIPEWORK | {name: OTHERS[name] for name in ("mat", "ball")}
    points = np.vstack([points_on(placed(name, shape, SURVEY, 1), rng) for name, shape in shapes.items()])
    return ply(points + rng.normal(0, 0.0005, points.shape))


def reconstruct(service, **files):
    job = service.send("POST", "/v1/jobs", form(type="reconstruct", units="m", **files), FORM | WAIT).json(201)
    assert job["status"] == "succeeded", job
    return job


def test_a_reconstruction_is_as_designed_against_each_of_its_own_exports(service):
    cloud = scan()
    job = reconstruct(service, cloud=cloud)
    shapes = job["result"]["shapes"]
    assert {shape["type"] for shape in shapes} == {"cylinder", "torus", "cone", "sphere", "plane"}
    in_runs = [name for run in job["result"]["runs"] for name in run["shapes"]]
    for kind in ("step", "ifc", "pcf"):
        prior = service.send("GET", job["links"]["exports"][kind]).body
        report = reconstruct(service, cloud=cloud, prior=prior)["result"]["report"]
        assert {row["name"] for row in report} == set(in_runs if kind == "pcf" else (shape["id"] for shape in shapes))
        assert [row for row in report if row["status"] != "as_designed"] == [], kind


@pytest.mark.parametrize("kind", ["step", "ifc"])
def test_shapes_ids_and_names_come_back_to_a_tenth_of_a_millimetre(service, kind):
    result = sample()
    file = service.send("GET", job_with_result(service, result)["links"]["exports"][kind]).body
    prior = service.send("POST", "/v1/priors", file).json(201)
    assert prior["skipped"] == []
    names = {element["id"]: element["name"] for element in prior["elements"]}
    assert [names[each] for each in GLOBAL_IDS] == [AWKWARD.replace("\n", " "), "-Valve"]
    scale = METRES[prior["units"]]
    for shape in result["shapes"]:
        size, centroid = measure(shape)
        found = [measure({"holes": []} | each) for each in prior["shapes"] if each["type"] == shape["type"]]
        nearest = min(found, key=lambda each: np.linalg.norm(each[1] * scale - centroid))
        assert nearest[1] * scale == pytest.approx(centroid, abs=1e-4), shape["id"]
        assert nearest[0] * scale ** (2 if shape["type"] == "plane" else 3) == pytest.approx(size, rel=1e-4)


@pytest.mark.parametrize("kind", ["step", "ifc"])
def test_the_rim_of_a_flange_comes_back_without_the_lids_that_made_it_a_solid(service, kind):
    job = job_with_result(service, {"shapes": [placed("rim", pipe((0, 0, 0), (0.025, 0, 0), 0.14), 0, 1)]})
    prior = service.send("POST", "/v1/priors", service.send("GET", job["links"]["exports"][kind]).body).json(201)
    assert [shape["type"] for shape in prior["shapes"]] == ["cylinder"]
