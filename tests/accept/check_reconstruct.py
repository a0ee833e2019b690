"""As-built models from a scan and a design (`reconstruct`), at size (`scale`), and from CAD files (`priors`)."""

from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation

import plant
import score
from check_segment import CGAL_PLANT
from service import ply, read_ply
from trial import SURVEY_ORIGIN, Figure, holds, peer, refusal

TARGETS = {
    "cylinder": ("pipes found, %", 97),
    "precision": ("reported pipes that are right, %", 97),
    "torus": ("elbows found, %", 90),
    "cone": ("reducers found, %", 80),
    "plane": ("walls found, %", 100),
    "torus_precision": ("reported elbows that are right, %", 90),
    "connections": ("connections found, %", 90),
    "true_connections": ("reported connections that are right, %", 97),
    "runs": ("joints in order in a run, %", 95),
    "identity": ("pipes with the right prior_id, %", 95),
    "status": ("pipes with the right status, %", 95),
}


def rebuild(service, points, labels, scene, prior=None, **options):
    job, seconds = service.run("reconstruct", ply(points), prior or scene["prior"], **options)
    return score.reconstruction(scene, labels, job["result"], service.labels(job)), job["result"], seconds


def changed(service, trial):
    rows, reasons = [], []
    for n in range(1 if trial.quick else 4):
        points, labels, scene = plant.plant_room(trial.rng("plant", n), 2_000_000)
        row, result, _ = rebuild(service, points, labels, scene, stations=scene["stations"])
        rows.append(row)
        reasons += [r.get("reason") == "absent" for r in result["report"] if scene["fate"][r["prior_id"]] == "missing"]
    mean = {key: np.nanmean([row[key] for row in rows]) for key in rows[0]}
    for key, (name, target) in TARGETS.items():
        yield Figure(name, mean[key], least=target, note="CGAL tuned, no prior: 38" if key == "cylinder" else "")
    yield Figure("median radius error, mm", mean["radius_mm"], most=0.3)
    yield Figure("median error of a pipe's end, mm", mean["ends_mm"], most=10)
    yield Figure("parts never built that are called absent, %", 100 * np.mean(reasons or 0), least=80)


def moved(shape, rotation, shift):
    places = {
        key: (rotation.apply(shape[key]) + shift).tolist()
        for key in ("center", "start", "end", "boundary")
        if key in shape
    }
    directions = {
        key: rotation.apply(shape[key]).tolist() for key in ("normal", "axis", "start_direction") if key in shape
    }
    return {**shape, **places, **directions}


def poor(service, trial):
    rng = trial.rng("poor")
    points, labels, scene = plant.plant_room(rng, 2_000_000)
    design = scene["prior"]["shapes"]
    half = {"units": "m", "shapes": [shape for shape in design if rng.random() < 0.5]}
    yield Figure("half a prior: pipes found, %", rebuild(service, points, labels, scene, half)[0]["cylinder"], least=93)

    turn = Rotation.from_euler("z", rng.uniform(20, 340), degrees=True)
    elsewhere = {"units": "m", "shapes": [moved(shape, turn, (140, -65, 12)) for shape in design]}
    yield holds(
        "a prior in another frame fails the job", refusal(lambda: rebuild(service, points, labels, scene, elsewhere))
    )
    yield Figure(
        "the same with align: right status, %",
        rebuild(service, points, labels, scene, elsewhere, align=True)[0]["status"],
        least=93,
    )

    first, _ = service.run("reconstruct", ply(points + SURVEY_ORIGIN, "<f8"))
    again, _ = service.run("reconstruct", ply(points + SURVEY_ORIGIN, "<f8"), first["result"])
    yield Figure(
        "at survey coordinates, its own result is as designed, %",
        100 * np.mean([row["status"] == "as_designed" for row in again["result"]["report"]]),
        least=98,
    )

    rough = rebuild(service, *plant.plant_room(rng, 800_000, sigma=0.005))[0]
    yield Figure("a sparse scan with 5 mm noise: pipes found, %", rough["cylinder"], least=90)
    yield Figure("a sparse scan with 5 mm noise: right status, %", rough["status"], least=90)


def unseen(service, trial):
    points, labels, scene = plant.plant_room(trial.rng("unseen"), 800_000)
    cabinet = np.array(next(shape["center"] for shape in scene["built"] if shape["type"] == "cuboid"))
    extra = [
        {
            "id": name,
            "type": "cylinder",
            "start": (at - (0, 0, 0.3)).tolist(),
            "end": (at + (0, 0, 0.3)).tolist(),
            "radius": 0.03,
        }
        for name, at in (("in a cabinet", cabinet), ("outside", np.array([-3.0, 4.0, 2.0])))
    ]
    prior = {"units": "m", "shapes": scene["prior"]["shapes"] + extra}
    report = rebuild(service, points, labels, scene, prior, stations=scene["stations"])[1]["report"]
    reasons = {row["prior_id"]: row.get("reason") for row in report}
    for shape in extra:
        yield holds(
            f"a pipe {shape['id']} is not called absent",
            reasons[shape["id"]] in ("occluded", "outside_scan"),
            reasons[shape["id"]],
        )
    report = rebuild(service, points, labels, scene, prior)[1]["report"]
    yield holds("without stations nothing is called absent", all(row.get("reason") != "absent" for row in report))


def speed(service, trial):
    if trial.quick:
        return
    points, labels, scene = plant.plant_room(trial.rng("plant speed"), 2_000_000)
    seconds = min(rebuild(service, points, labels, scene, seed=seed)[2] for seed in (1, 2))
    yield Figure(
        "2M points: upload to result, times faster than CGAL",
        peer("cgal_shapes", points, *CGAL_PLANT)[0]["seconds"] / seconds,
        least=5,
        note=f"{seconds:.2f} s",
    )


def tenfold(service, trial):
    small = rebuild(service, *plant.plant_room(trial.rng("small"), 2_000_000))[2]
    points, labels, scene = plant.plant_room(trial.rng("large"), 20_000_000, runs=150)
    scores, _, seconds = rebuild(service, points, labels, scene)
    yield Figure("20M points and five times the pipes: found, %", scores["cylinder"], least=95)
    yield Figure("20M points: right status, %", scores["status"], least=95)
    yield Figure(
        "20M points: time over that of 2M", seconds / small, most=12, note=f"{seconds:.1f} s; the paper took up to 20 h"
    )
    yield Figure("20M points: peak memory, bytes a point", service.peak_bytes() / len(points), most=80)


def designs(service, trial):
    """Clouds sampled from real CAD files by other readers, against those same files as priors."""

    def share(result, pipes, status):
        return 100 * np.isin(pipes, [row["prior_id"] for row in result["report"] if row["status"] == status]).mean()

    for path in trial.files("designs/*.ply"):
        truth, points = np.load(path.with_suffix(".npz")), read_ply(path)
        name = str(truth["design"])
        design = trial.files(f"priors/{name}")[0].read_bytes()
        job, seconds = service.run("reconstruct", ply(points), design)
        result, labels = job["result"], service.labels(job)
        matched = np.array([bool(shape.get("prior_id")) for shape in result["shapes"]] + [False])
        yield Figure(
            f"{name}: points on the design's shapes, %", 100 * matched[labels].mean(), least=85, note=f"{seconds:.2f} s"
        )
        yield Figure(f"{name}: distance to them, mm", 1000 * score.misfit(points, labels, result["shapes"]), most=1.5)
        if len(truth["pipes"]):
            yield Figure(f"{name}: pipes as designed, %", share(result, truth["pipes"], "as_designed"), least=95)
            result = service.run("reconstruct", ply(points + 0.04), design)[0]["result"]
            yield Figure(f"{name}, 69 mm off: pipes moved, %", share(result, truth["pipes"], "moved"), least=85)
            yield Figure(
                f"{name}, 69 mm off: common_shift error, mm",
                1000 * np.linalg.norm(np.subtract(result["common_shift"], 0.04)),
                most=5,
            )


def files(service, trial):
    for path in trial.files("priors/*"):
        upload = partial(service.call, "POST", "/v1/priors", path.read_bytes())
        if path.stem in ("arkey_sewer", "pump_piping_centrelines"):
            yield holds(f"{path.name} has no surfaces: a clear refusal", refusal(upload))
        else:
            prior = upload()
            yield Figure(f"{path.name}: shapes", len(prior["shapes"]), least=1, note=f"{len(prior['skipped'])} skipped")


CHECKS = {"reconstruct": [changed, poor, unseen, speed], "scale": [tenfold], "priors": [designs, files]}
