"""Clouds that do not fit the memory. tests/soak/test_site.py has the same at full size."""

import gzip
import json
import subprocess

import numpy as np
import pytest

from harness import BINARY, BOX_SIZE, box, ply

POINTS = 250_000  # more than the least memory has room for


def test_a_cloud_too_large_is_thinned_by_the_service_and_by_the_command(launch, tmp_path):
    points = np.tile(box(POINTS // 10, center=(512_000, 5_403_000, 240)), (10, 1))  # repeats leave less to fit
    points[7] = np.nan
    service = launch("--memory-mb", "128")
    files = [ply(points[:50_000]), ply(points[50_000:])]
    job = service.fit("cuboids", files)
    result, labels = job["result"], service.labels(job)
    (shape,) = result["shapes"]
    assert f"about {result['spacing']:g} apart" in result["warnings"][0]
    assert sorted(shape["size"]) == pytest.approx(sorted(BOX_SIZE), abs=0.001)
    assert result["points"] == POINTS - 1 and len(labels) == POINTS and labels[7] == -1
    assert (labels == 0).sum() == shape["points"] == sum(shape["face_points"]) > 0.98 * POINTS

    for name, file in zip("ab", files):
        (tmp_path / name).write_bytes(file)
    command = [BINARY, "cuboids", tmp_path / "a", tmp_path / "b", "--merge", "--json", "--memory-mb", "128"]
    here = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["result"]
    assert 0 < here["spacing"] <= result["spacing"], "the command keeps no room for other jobs"
    assert here["labelled"] == pytest.approx(result["labelled"], rel=0.01) and "memory" in here["warnings"][0]

    asked = service.fit("cuboids", files, spacing=result["spacing"])["result"]
    assert asked["shapes"] == result["shapes"] and asked["spacing"] == result["spacing"] and not asked["warnings"]


def test_a_cuboid_is_fitted_on_a_thinned_copy_and_counts_every_point(service):
    result = service.fit("cuboid", ply(box(50_000)), spacing=0.02)["result"]
    (found,) = result["shapes"]
    assert result["spacing"] == 0.02 and sum(found["face_points"]) == found["points"] > 49_000
    assert sorted(found["size"]) == pytest.approx(sorted(BOX_SIZE), abs=0.002)


def test_a_job_that_cannot_fit_at_all_says_so(launch):
    job = launch("--memory-mb", "128").run("segment", ply(box()), method="sct_net")
    assert job["status"] == "failed" and "too little memory" in job["error"]["detail"]


def test_min_points_counts_the_points_that_thinning_left_out(service):
    """The box's faces have a sixth of the points each, and a patch beside it has half as many."""
    rng = np.random.default_rng(1)
    patch = np.c_[rng.uniform(1, 1.6, (5000, 2)), rng.normal(0, 0.002, 5000)]
    file = ply(np.r_[patch, box(60_000)])
    assert len(service.fit("segment", file, spacing=0.02)["result"]["shapes"]) == 7
    job = service.fit("segment", file, spacing=0.02, min_points=8000)
    counts = np.bincount(service.labels(job) + 1)
    assert [shape["points"] for shape in job["result"]["shapes"]] == counts[1:].tolist()
    assert len(counts) == 1 + 6 and counts[0] >= len(patch) and counts[1:].min() >= 8000


def test_a_preview_keeps_to_the_memory(launch):
    service = launch("--memory-mb", "128")
    preview = service.send("GET", f"/v1/clouds/{service.upload(ply(box(POINTS)))['id']}/preview").body
    count, total = np.frombuffer(preview, "<u4", 2, 4)
    assert 128_000 <= count < 150_000 and total == POINTS


def test_a_design_that_could_take_more_than_all_of_the_memory_is_refused(launch):
    service = launch("--memory-mb", "128")
    design = json.dumps({"shapes": [{"id": "a", "type": "sphere", "center": [0, 0, 0], "radius": 1}]}).encode()
    for pack in (bytes, gzip.compress):
        service.send("POST", "/v1/priors", pack(design.ljust(5_000_000))).json(201)
        refusal = service.send("POST", "/v1/priors", pack(design.ljust(6_000_000)))
        assert "about 5 MB" in refusal.problem(422, "past-limit")
