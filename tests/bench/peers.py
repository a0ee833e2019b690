"""The same clouds for everyone, in one run. scanfit has no options, and its time is from the first byte of the upload
to the result. A peer's is that of its own process reading the file and fitting, on every core that it can use, at the
best settings that a search against the truth found. IoU is the mean over the true faces, a missed one counting as 0.
"""

import numpy as np

import boxes
import plant
import score
from check_segment import CGAL_PLANT, cgal_part
from service import Service, ply, read_ply
from trial import peer

# The best of 24 settings on every third part, and of 12 on another plant.
PCL_PART = ("k=6", "neighbours=16", "smoothness_deg=20", "curvature=0.01", "min_points=20")
PCL_PLANT = ("k=30", "neighbours=12", "smoothness_deg=8", "curvature=0.1", "min_points=50")


def box_rows(service, trial):
    def ours(points):
        job, seconds = service.run("cuboid", ply(points))
        return {**job["result"]["shapes"][0], "seconds": seconds}

    rng = trial.rng("peer boxes")
    cases = [boxes.paper_box(faces, rng) for faces in boxes.ARRANGEMENTS for _ in range(1 if trial.quick else 20)]
    for name, fit in (
        ("scanfit", ours),
        ("Jung, Hyeon and Doh, as published", lambda points: peer("paper_cuboid", points, "sigma=0.02")[0]),
        ("CGAL's oriented bounding box", lambda points: peer("cgal_box", points)[0]),
    ):
        found = [fit(points) for points, _ in cases]
        errors = np.array([score.cuboid_errors(box, true) for box, (_, true) in zip(found, cases)])
        seconds = np.median([box["seconds"] for box in found])
        wrong = f"{score.false_solution(errors).sum()} of {len(cases)}"
        yield [name, f"{np.median(errors[:, 1]):.3g}", wrong, f"{1000 * seconds:.3g}"]


def mean_iou(true, labels):
    def no_types(labels):
        return ["unknown"] * (labels.max() + 1)

    return score.segmentation(true, no_types(true), labels, no_types(labels))["miou"]


def segment_rows(service, scenes, cgal, pcl_options):
    """Each scene is its points and their true labels, which are -1 where there is no truth."""

    def ours(points, **options):
        job, seconds = service.run("segment", ply(points), **options)
        return {"seconds": seconds}, service.labels(job)

    for name, fit in (
        ("scanfit", ours),
        ("scanfit, `sct_net`", lambda points: ours(points, method="sct_net")),
        ("CGAL's Efficient RANSAC", cgal),
        ("PCL's region growing, which fits no shapes", lambda points: peer("pcl_segments", points, *pcl_options)),
    ):
        scores, seconds = [], []
        for points, true in scenes:
            reply, labels = fit(points)
            scores.append(mean_iou(true[true >= 0], labels[true >= 0]))
            seconds.append(reply["seconds"])
        yield [name, f"{np.mean(scores):.1f}", f"{1000 * np.median(seconds):,.1f}"]


def tables(trial):
    header = ["", "Mean IoU", "Median time, ms"]
    with Service() as service:
        yield (
            "One box, with two to six faces seen and 2 to 4 cm of noise",
            ["", "Median volume error, %", "False solutions", "Median time, ms"],
            list(box_rows(service, trial)),
        )
        room = plant.plant_room(trial.rng("peer plant"), 100_000 if trial.quick else 2_000_000)[:2]
        rows = segment_rows(service, [room], lambda points: peer("cgal_shapes", points, *CGAL_PLANT), PCL_PLANT)
        yield f"A plant room of {len(room[0]):,} points", header, list(rows)
        paths = trial.files("parts/*.ply")[:: 8 if trial.quick else 1]
        parts = [(read_ply(path), np.load(path.with_suffix(".npz"))["labels"]) for path in paths]
        yield f"{len(parts)} CAD parts of Fit4CAD", header, list(segment_rows(service, parts, cgal_part, PCL_PART))
