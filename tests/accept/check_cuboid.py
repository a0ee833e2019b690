"""One box (`cuboid`) and many (`cuboids`)."""

import numpy as np

import boxes
import score
from service import Service, ply, read_ply
from trial import SURVEY_ORIGIN, Figure, holds, peer, refusal

PAPER_VOLUME = {2: 10, 3: 9.7, 4: 5.5, 5: 2.3, 6: 1.3}
# Views of one carton each, in data/boxes. The grouping is model-labelled.
SAME_CARTON = [
    ("00_obj2", "01_obj2", "02_obj2", "15_obj2", "21_obj3"),
    ("09_obj2", "10_obj2"),
    ("04_obj2", "11_obj2", "20_obj3", "21_obj4", "22_obj3"),
    ("18_obj3", "19_obj2"),
]
SUGAR_BOX = (0.038, 0.089, 0.175)


def fit(service, cloud, **options):
    (box,) = service.shapes("cuboid", cloud, **options)
    return box


def size_errors(found, true):
    """Each found edge's error against the true edge that it lies along."""
    along = abs(np.array(true["rotation"]).T @ found["rotation"]).argmax(0)
    return np.array(found["size"]) - np.array(true["size"])[along]


def paper(service, trial):
    wrong, covered = 0, []
    for faces, published in PAPER_VOLUME.items():
        rng, errors = trial.rng("paper", faces), []
        for _ in range(10 if trial.quick else 100):
            points, true = boxes.paper_box(faces, rng)
            found = fit(service, ply(points))
            errors.append(score.cuboid_errors(found, true))
            covered += list(abs(size_errors(found, true)) <= 2 * np.array(found["size_sigma"]))
        wrong += score.false_solution(errors).sum()
        angle, volume, centre = np.mean(errors, 0)
        yield Figure(f"{faces} faces: mean volume error, %", volume, most=0.5, note=f"paper: about {published}")
        yield Figure(f"{faces} faces: mean centre error, mm", 1000 * centre, most=1.5)
        yield Figure(f"{faces} faces: mean angle error, degrees", angle, most=0.1)
    yield Figure(f"false solutions in {len(covered) // 3}", wrong, most=0, note="paper: 41 in its 500, 125 in ours")
    yield Figure("edges within two size_sigma of the truth, %", 100 * np.mean(covered), 85, 99.5)


def hard(service, trial):
    wrong = 0
    for kind in boxes.HARD_KINDS:
        rng = trial.rng("hard", kind)
        cases = [boxes.hard_box(kind, rng) for _ in range(6 if trial.quick else 30)]
        errors = np.array([score.cuboid_errors(fit(service, ply(points)), true) for points, true in cases])
        wrong += score.false_solution(errors).sum()
        yield Figure(f"{kind}: median volume error, %", np.median(errors[:, 1]), most=2)
    yield Figure("false solutions among the hard boxes", wrong, most=0)


def real(service, trial):
    sizes, distances = {}, []
    for path in trial.files("boxes/*.ply"):
        box = fit(service, path.read_bytes())
        sizes[path.stem] = np.sort(box["size"])
        distances.append(np.percentile(score.surface_distance(read_ply(path), box), 85))
    views = [np.array([sizes[f"osd_test{name}"] for name in carton]) for carton in SAME_CARTON]
    spread = np.concatenate([abs(view - np.median(view, 0)) for view in views])
    sugar = [abs(size - SUGAR_BOX) for name, size in sizes.items() if "sugar" in name]
    yield Figure("worst 85th-percentile distance, mm", 1000 * max(distances), most=2.5)
    yield Figure("one carton in several views: mean edge difference, mm", 1000 * spread.mean(), most=3)
    yield Figure(
        "a box of known size: mean edge error, mm", 1000 * np.mean(sugar), most=7, note="its lowest 5 mm are cut off"
    )


def odd(service, trial):
    rng = trial.rng("odd box")
    points, true = boxes.paper_box(3, rng)
    plain = fit(service, ply(points, "<f8"))
    far = fit(service, ply(points + SURVEY_ORIGIN, "<f8"))
    yield Figure(
        "at survey coordinates the centre shifts, mm",
        1000 * abs(far["center"] - SURVEY_ORIGIN - plain["center"]).max(),
        most=0.5,
    )
    for scale in (0.001, 1000):
        scaled = np.sort(fit(service, ply(points * scale, "<f8"))["size"]) / scale
        yield Figure(
            f"scaled by {scale:g} the edges change, %", 100 * abs(scaled / np.sort(plain["size"]) - 1).max(), most=0.2
        )
    with Service("--threads", "1") as single:
        yield holds("one thread gives the same bits", fit(single, ply(points, "<f8")) == plain)

    known = fit(service, ply(points[:300]), size=true["size"])
    yield holds("a known size is kept", np.allclose(np.sort(known["size"]), np.sort(true["size"])))
    yield Figure("a known size, 300 points: centre error, mm", 1000 * score.cuboid_errors(known, true)[2], most=25)

    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 41)] * 3), -1).reshape(-1, 3)
    cube = grid[((grid == 0) | (grid == 1)).any(1)]
    repeated = np.concatenate([cube, np.repeat(cube[:1], 3000, 0)])
    yield Figure(
        "a noise-free cube with a repeated point: edge error, %",
        100 * abs(np.array(fit(service, ply(repeated))["size"]) - 1).max(),
        most=0.5,
    )
    flat = fit(service, ply(rng.uniform(0, 1, (3000, 3)) * (0.6, 0, 0.4)))
    yield holds(
        "one face: its depth is a lower bound", flat["size_status"][np.argmin(flat["size"])] == "lower_bound", flat
    )
    ball = rng.normal(size=(20_000, 3))
    for name, no_box in (
        ("two points", cube[:2]),
        ("a line", np.outer(np.arange(200), (1, 2, 3))),
        ("one point repeated", np.ones((99, 3))),
        ("a ball", ball / np.linalg.norm(ball, axis=1, keepdims=True)),
    ):
        yield holds(f"{name}: a clear refusal", refusal(lambda: fit(service, ply(no_box))))


def speed(service, trial):
    if trial.quick:
        return
    rng, ratios, seconds = trial.rng("box speed"), [], []
    for faces in (2, 3, 4, 5, 6) * 8:
        points, _ = boxes.paper_box(faces, rng)
        seconds.append(service.run("cuboid", ply(points))[1])
        ratios.append(peer("paper_cuboid", points, "sigma=0.02")[0]["seconds"] / seconds[-1])
    yield Figure(
        "upload to result, times faster than the paper's bare fit",
        np.median(ratios),
        least=3,
        note=f"{1000 * np.median(seconds):.1f} ms",
    )


def store(service, trial):
    for sigma, overlap, target in ((0.003, 0.8, 95), (0.02, 0.6, 90)):
        found_true, true_found, volumes, seconds = [], [], [], []
        for scene in range(1 if trial.quick else 3):
            points, labels, shapes = boxes.store_room(trial.rng("store", sigma, scene), sigma)
            job, took = service.run("cuboids", ply(points))
            found = [s for s in job["result"]["shapes"] if s["type"] == "cuboid"]
            true = [(s, (labels == i).sum()) for i, s in enumerate(shapes) if s["type"] == "cuboid"]
            iou = np.array([[score.box_iou(t, f) for f in found] + [0] for t, _ in true])
            seen = np.array([count >= 300 for _, count in true])
            hit = iou.max(1) >= overlap
            found_true += list(hit[seen])
            true_found += list(np.isin(np.arange(len(found)), iou.argmax(1)[hit | ~seen & (iou.max(1) > 0.1)]))
            volumes += [score.cuboid_errors(found[iou[i].argmax()], true[i][0])[1] for i in np.flatnonzero(hit)]
            seconds.append(took)
        noise = f"{1000 * sigma:g} mm noise"
        yield Figure(f"{noise}: boxes found at IoU {overlap}, %", 100 * np.mean(found_true), least=target)
        yield Figure(f"{noise}: reported boxes that are right, %", 100 * np.mean(true_found or 0), least=target)
        yield Figure(
            f"{noise}: median volume error, %",
            np.median(volumes or np.nan),
            most=250 * sigma + 0.5,
            note=f"{np.median(seconds):.2f} s for {len(points):,} points",
        )


def tables(service, trial):
    hits, due, reported, misfits = 0, 0, 0, []
    for path in trial.files("tables/*.ply"):
        truth = np.load(path.with_suffix(".npz"))
        job, _ = service.run("cuboids", path.read_bytes())
        kinds = [s["type"] for s in job["result"]["shapes"]]
        labels, points = service.labels(job), read_ply(path)
        partner, iou = score.match_labels(truth["labels"], labels, len(truth["types"]), len(kinds))
        misfits += [
            np.percentile(score.distance(points[labels == i], shape), 85)
            for i, shape in enumerate(job["result"]["shapes"])
            if shape["type"] == "cuboid"
        ]
        cartons = np.flatnonzero(truth["types"] == "cuboid")
        hits += sum(iou[i] >= 0.7 and kinds[partner[i]] == "cuboid" for i in cartons)
        due, reported = due + len(cartons), reported + kinds.count("cuboid")
    yield Figure(f"of {due} real cartons, found at point IoU 0.7, %", 100 * hits / due, least=85)
    yield Figure("reported boxes that are real cartons, %", 100 * hits / max(reported, 1), least=85)
    yield Figure("median 85th-percentile distance to a box, mm", 1000 * np.median(misfits or np.nan), most=3)


CHECKS = {"cuboid": [paper, hard, real, odd, speed], "cuboids": [store, tables]}
