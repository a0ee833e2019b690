"""Primitives without a prior (`segment`), and the network by itself (`sctnet`)."""

from collections import Counter

import numpy as np

import plant
import score
from service import Service, ply, read_ply
from trial import SURVEY_ORIGIN, Figure, holds, peer

# The best settings that a search against the truth found for CGAL's Efficient RANSAC.
CGAL_PLANT = (
    "k=18",
    "epsilon=0.006",
    "cluster_epsilon=0.1",
    "min_points=100",
    "normal_threshold=0.9",
    "types=plane,cylinder",
)


def cgal_part(points):
    size = np.linalg.norm(np.ptp(points, axis=0))
    return peer(
        "cgal_shapes",
        points,
        "k=12",
        f"epsilon={size * 0.0005}",
        f"cluster_epsilon={size * 0.04}",
        "min_points=20",
        "normal_threshold=0.6",
    )


def score_parts(service, trial, noise, **options):
    """Mean scores over the CAD parts, with Gaussian noise as a share of each part's diagonal."""
    rows = []
    for path in trial.files("parts/*.ply")[:: 4 if trial.quick else 1]:
        truth, points = np.load(path.with_suffix(".npz")), read_ply(path)
        diagonal = np.linalg.norm(np.ptp(points, axis=0))
        points = points + trial.rng(path.name).normal(0, noise * diagonal, points.shape)
        job, _ = service.run("segment", ply(points), **options)
        known, labels, shapes = truth["labels"] >= 0, service.labels(job), job["result"]["shapes"]
        rows.append(
            score.segmentation(truth["labels"][known], truth["types"], labels[known], [s["type"] for s in shapes])
        )
        rows[-1]["misfit"] = 100 * score.misfit(points, labels, shapes) / diagonal
    return {key: np.nanmean([row[key] for row in rows]) for key in rows[0]}


def parts(service, trial):
    clean, noisy = score_parts(service, trial, 0), score_parts(service, trial, 0.002)
    yield Figure("CAD parts: mean IoU", clean["miou"], least=95, note="published Hough method 91.1, CGAL tuned 82.8")
    yield Figure("CAD parts: reported segments that are right, %", clean["precision"], least=95)
    yield Figure("CAD parts: right type, %", clean["type"], least=95, note="CGAL tuned 68")
    yield Figure("CAD parts: distance to the shapes, % of the diagonal", clean["misfit"], most=0.02)
    yield Figure("noisy CAD parts: mean IoU", noisy["miou"], least=78, note="CGAL tuned 57.3")


def pipes(service, trial):
    rows = []
    for n in range(1 if trial.quick else 3):
        points, labels, scene = plant.plant_room(trial.rng("pipes", n), 2_000_000)
        job, _ = service.run("segment", ply(points))
        rows.append(score.reconstruction(scene, labels, job["result"], service.labels(job)))
    for key, name, target in (
        ("cylinder", "pipes found", 90),
        ("precision", "reported pipes that are right", 90),
        ("torus", "elbows found", 70),
        ("plane", "walls found", 100),
    ):
        yield Figure(f"plant: {name}, %", np.nanmean([row[key] for row in rows]), least=target)


def real(service, trial):
    for path in trial.files("scenes/*"):
        job, seconds = service.run("segment", path.read_bytes())
        result = job["result"]
        yield Figure(
            f"{path.name}: points labelled, %",
            100 * result["labelled"] / result["points"],
            note=f"{seconds:.2f} s, {dict(Counter(s['type'] for s in result['shapes']))}",
        )
        if "mug" in path.name:
            radii = [
                s["radius"]
                for s in sorted(result["shapes"], key=lambda s: -s["points"])
                if s["type"] == "cylinder" and s["start"][2] < 1.5
            ]
            yield Figure(
                "the mug's radius, mm", 1000 * radii[0] if radii else np.nan, 30, 55, "CGAL splits it, 36 and 52"
            )


def tube(rng, count, radius, length, arc_deg, noise):
    angle, r = np.radians(rng.uniform(0, arc_deg, count)), rng.normal(radius, noise, count)
    return np.column_stack([r * np.cos(angle), r * np.sin(angle), rng.uniform(0, length, count)])


def odd(service, trial):
    rng = trial.rng("odd shapes")
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 41)] * 3), -1).reshape(-1, 3)
    cube = grid[((grid == 0) | (grid == 1)).any(1)]
    wall = rng.uniform(-1.5, 1.5, (40_000, 3))
    wall[:, 2] = 0.001 * (wall[:, 0] / 1.5) ** 2 + rng.normal(0, 0.002, len(wall))
    for name, points, kinds in (
        ("a noise-free cube is six planes", cube, ["plane"] * 6),
        ("so it is with a point repeated", np.concatenate([cube, np.repeat(cube[:1], 10_000, 0)]), ["plane"] * 6),
        ("a slightly bowed wall is a plane", wall, ["plane"]),
        ("a quarter of a wide tank is a cylinder", tube(rng, 60_000, 5, 3, 90, 0.002), ["cylinder"]),
        ("a pipe of 700 points is one cylinder", tube(rng, 700, 0.05, 0.5, 360, 0.0001), ["cylinder"]),
        ("a dense, noisy pipe is one cylinder", tube(rng, 70_000, 0.05, 0.5, 180, 0.003), ["cylinder"]),
        ("random points are nothing", rng.uniform(0, 1, (20_000, 3)), []),
    ):
        found = [s["type"] for s in service.shapes("segment", ply(points))]
        yield holds(name, found == kinds, Counter(found))

    points = np.concatenate([wall, tube(rng, 9000, 0.1, 1, 200, 0.002) + (0, 0, 0.2)])
    job, _ = service.run("segment", ply(points, "<f8"))
    labels, gaps = service.labels(job), np.insert(points, np.arange(0, len(points), 3), np.nan, 0)
    for name, changed in (
        ("at survey coordinates", points + SURVEY_ORIGIN),
        ("in millimetres", points * 1000),
        ("among NaN rows", gaps),
    ):
        other, usable = service.labels(service.run("segment", ply(changed, "<f8"))[0]), np.isfinite(changed[:, 0])
        agree = score.match_labels(labels, other[usable], labels.max() + 1, other.max() + 1)[1].min()
        yield Figure(f"{name}: IoU with the plain labels", agree * (other[~usable] == -1).all(), least=0.99)
    with Service("--threads", "1") as single:
        yield holds(
            "one thread gives the same bits", single.shapes("segment", ply(points, "<f8")) == job["result"]["shapes"]
        )


def speed(service, trial):
    if trial.quick:
        return
    points, _, _ = plant.plant_room(trial.rng("segment speed"), 2_000_000)
    seconds = min(service.run("segment", ply(points), seed=seed)[1] for seed in (1, 2))
    yield Figure(
        "2M-point plant: upload to result, times faster than CGAL",
        peer("cgal_shapes", points, *CGAL_PLANT)[0]["seconds"] / seconds,
        least=6,
        note=f"{seconds:.2f} s",
    )
    ratios = [
        cgal_part(read_ply(path))[0]["seconds"] / service.run("segment", path.read_bytes())[1]
        for path in trial.files("parts/*.ply")
    ]
    yield Figure("CAD parts: upload to result, times faster than CGAL", np.median(ratios), least=5)


def network(service, trial):
    for refine, noise, target in ((False, 0, 82.7), (False, 0.002, 65), (True, 0, 93), (True, 0.002, 78)):
        scores = score_parts(service, trial, noise, method="sct_net", refine=refine)
        yield Figure(
            f"{'refined' if refine else 'network alone'}, {'noisy' if noise else 'clean'} parts: mean IoU",
            scores["miou"],
            least=target,
        )
    cloud = max(trial.files("parts/*.ply"), key=lambda path: path.stat().st_size).read_bytes()
    alone, geometric = (
        service.labels(service.run("segment", cloud, **options)[0])
        for options in ({"method": "sct_net", "refine": False}, {"method": "geometric"})
    )
    yield holds("the network's groups are its own", (alone != geometric).any())


def large(service, trial):
    points, labels, scene = plant.plant_room(trial.rng("network plant"), 2_000_000)
    job, seconds = service.run("segment", ply(points), method="sct_net")
    found = score.reconstruction(scene, labels, job["result"], service.labels(job))
    yield Figure("2M-point plant: pipes found, %", found["cylinder"], least=80)
    if not trial.quick:
        yield Figure(
            "2M-point plant: times faster than CGAL",
            peer("cgal_shapes", points, *CGAL_PLANT)[0]["seconds"] / seconds,
            least=1,
            note=f"{seconds:.1f} s",
        )


CHECKS = {"segment": [parts, pipes, real, odd, speed], "sctnet": [network, large]}
