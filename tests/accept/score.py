"""Measures of a result against the truth."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation

from scanner import unit

CUBE_TURNS = Rotation.create_group("O").as_matrix()


def cuboid_errors(found, true):
    """Angle in degrees (under the cube's 24 symmetries), volume in percent, centre in input units."""
    relative = np.array(true["rotation"]).T @ np.array(found["rotation"])
    if np.linalg.det(relative) < 0:
        relative[:, 2] *= -1
    cosine = (np.einsum("ij,kji->k", relative, CUBE_TURNS).max() - 1) / 2
    return (
        np.degrees(np.arccos(min(cosine, 1))),
        100 * abs(np.prod(found["size"]) / np.prod(true["size"]) - 1),
        np.linalg.norm(np.subtract(found["center"], true["center"])),
    )


def false_solution(errors):
    """The thresholds of Table 1 in Jung et al. 2022, for rows of `cuboid_errors` in metres."""
    return ~(np.asarray(errors) <= (1.6959, 27.07, 0.0545)).all(-1)


def local(points, box):
    return (points - np.array(box["center"])) @ np.array(box["rotation"])


def surface_distance(points, box):
    beyond = abs(local(points, box)) - np.array(box["size"]) / 2
    return np.linalg.norm(np.maximum(beyond, 0), axis=1) - np.minimum(beyond.max(1), 0)


def distance(points, shape):
    """To a shape's surface, without its bounds unless it is a cuboid."""
    kind = shape["type"]
    if kind == "cuboid":
        return surface_distance(points, shape)
    q = points - np.array(shape.get("start") or shape["center"])
    if kind == "plane":
        return abs(q @ unit(shape["normal"]))
    if kind == "sphere":
        return abs(np.linalg.norm(q, axis=1) - shape["radius"])
    span = np.array(shape["axis"]) if kind == "torus" else np.subtract(shape["end"], shape["start"])
    along, across = q @ unit(span), np.linalg.norm(np.cross(q, unit(span)), axis=1)
    if kind == "torus":
        return abs(np.hypot(across - shape["major_radius"], along) - shape["minor_radius"])
    first = shape["radius"] if kind == "cylinder" else shape["start_radius"]
    slope = 0 if kind == "cylinder" else (shape["end_radius"] - first) / np.linalg.norm(span)
    return abs(across - first - slope * along) / np.hypot(1, slope)


def misfit(points, labels, shapes):
    """The 85th percentile of the labelled points' distances to their shapes."""
    gaps = [distance(points[labels == i], shape) for i, shape in enumerate(shapes)]
    return np.percentile(np.concatenate(gaps), 85) if (labels >= 0).any() else np.nan


def box_iou(a, b):
    if np.linalg.norm(np.subtract(a["center"], b["center"])) > np.linalg.norm(a["size"]):
        return 0.0
    samples = np.random.default_rng(0).uniform(-0.5, 0.5, (20000, 3)) * a["size"]
    inside = abs(local(samples @ np.array(a["rotation"]).T + a["center"], b)) <= np.array(b["size"]) / 2
    shared = inside.all(1).mean() * np.prod(a["size"])
    return shared / (np.prod(a["size"]) + np.prod(b["size"]) - shared)


def match_labels(true, found, true_count, found_count):
    """One-to-one matching on IoU. Returns, for each true segment, its partner (or -1) and their IoU."""
    if len(true) != len(found) or found.min() < -1 or found.max() >= found_count:
        raise ValueError("labels must be one for each input point, from -1 to the number of shapes - 1")
    width = found_count + 1
    table = np.bincount((true.astype(np.int64) + 1) * width + found + 1, minlength=(true_count + 1) * width)
    table = table.reshape(-1, width)
    iou = (table / np.maximum(table.sum(1, keepdims=True) + table.sum(0) - table, 1))[1:, 1:]
    rows, columns = linear_sum_assignment(iou, maximize=True)
    partner, overlap = np.full(true_count, -1), np.zeros(true_count)
    overlap[rows] = iou[rows, columns]
    partner[rows] = np.where(overlap[rows] > 0, columns, -1)
    return partner, overlap


def segmentation(true, true_types, found, found_types, smallest=20):
    """Strict scores: every true segment of `smallest` points or more counts, and a miss is zero."""
    partner, iou = match_labels(true, found, len(true_types), len(found_types))
    counted = np.bincount(true[true >= 0], minlength=len(true_types)) >= smallest
    reported = np.bincount(found[found >= 0], minlength=len(found_types)) >= smallest
    typed = [
        found_types[partner[i]] == kind
        for i, kind in enumerate(true_types)
        if counted[i] and iou[i] >= 0.5 and kind not in ("other", "unknown")
    ]
    return {
        "miou": 100 * iou[counted].mean(),
        "recall": 100 * (iou[counted] >= 0.5).mean(),
        "precision": 100 * reported[partner[iou >= 0.5]].sum() / max(reported.sum(), 1),
        "type": 100 * np.mean(typed) if typed else np.nan,
    }


def axis_errors(found, true):
    """Degrees between two cylinders' axes, and the distance of the true middle from the found axis."""
    axis = unit(np.subtract(found["end"], found["start"]))
    middle = (np.array(true["start"]) + true["end"]) / 2
    cosine = abs(axis @ unit(np.subtract(true["end"], true["start"])))
    return np.degrees(np.arccos(min(cosine, 1))), np.linalg.norm(np.cross(middle - found["start"], axis))


def _aligned(a, b, degrees):
    return abs(unit(a) @ unit(b)) > np.cos(np.radians(degrees))


def _same_shape(found, true):
    if found["type"] != true["type"]:
        return False
    if true["type"] == "plane":
        return _aligned(found["normal"], true["normal"], 0.5) and distance(np.array([found["center"]]), true)[0] < 0.005
    if true["type"] == "cone":
        radii = [sorted((s["start_radius"], s["end_radius"])) for s in (found, true)]
        return axis_errors(found, true)[0] < 5 and abs(np.subtract(*radii)).max() < 0.01
    if true["type"] == "cylinder":
        angle, offset = axis_errors(found, true)
        return angle < 2 and offset < 0.01 and abs(found["radius"] - true["radius"]) < 0.003
    if true["type"] == "torus":
        return (
            abs(found["minor_radius"] - true["minor_radius"]) < 0.005
            and abs(found["major_radius"] - true["major_radius"]) < 0.03
            and _aligned(found["axis"], true["axis"], 5)
            and abs(found["sweep_deg"] - true["sweep_deg"]) < 20
            and np.linalg.norm(np.subtract(found["center"], true["center"])) < 0.03
        )
    return True


def _true_status(shape, design, fate):
    """The status that a report must give, or None where it is too near the 25 mm tolerance to say."""
    if fate != "moved":
        return fate
    return "moved" if axis_errors(shape, design)[1] > 0.04 else None


def share(hits):
    return 100 * np.mean(hits) if len(hits) else np.nan


def reconstruction(scene, true, result, found, seen=100):
    """Scores a plant model. A built shape counts once `seen` points lie on it."""
    built, shapes = scene["built"], result["shapes"]
    partner, iou = match_labels(true, found, len(built), len(shapes))
    counted = np.bincount(true[true >= 0], minlength=len(built)) >= seen
    right = [iou[i] >= 0.5 and _same_shape(shapes[partner[i]], shape) for i, shape in enumerate(built)]
    scores = {
        kind: share([right[i] for i, s in enumerate(built) if s["type"] == kind and counted[i]])
        for kind in ("cylinder", "torus", "cone", "plane")
    }

    pipes = [i for i, s in enumerate(built) if s["type"] == "cylinder" and right[i]]
    for kind, key in (("cylinder", "precision"), ("torus", "torus_precision")):
        excused = {partner[i] for i, s in enumerate(built) if s["type"] == kind and not counted[i] and iou[i] > 0}
        scores[key] = share(
            [j in partner[right] for j, s in enumerate(shapes) if s["type"] == kind and j not in excused]
        )
    scores["radius_mm"] = 1000 * np.median(
        [abs(shapes[partner[i]]["radius"] - built[i]["radius"]) for i in pipes] or np.nan
    )
    scores["ends_mm"] = 1000 * np.median(
        [
            min(np.linalg.norm(np.subtract(shapes[partner[i]][other], built[i][end])) for other in ("start", "end"))
            for i in pipes
            for end in ("start", "end")
        ]
        or np.nan
    )

    joined = {frozenset((c["a"], c["b"])) for c in result.get("connections", [])}
    scores["connections"] = share(
        [
            right[a] and right[b] and frozenset((shapes[partner[a]].get("id"), shapes[partner[b]].get("id"))) in joined
            for a, b in scene["connections"]
            if counted[a] and counted[b]
        ]
    )

    piece = {
        shapes[partner[i]].get("id"): i
        for i, s in enumerate(built)
        if right[i] and s["type"] in ("cylinder", "torus", "cone")
    }
    neighbours = set(map(frozenset, scene["connections"]))
    scores["true_connections"] = share(
        [frozenset(map(piece.get, pair)) in neighbours for pair in joined if pair <= piece.keys()]
    )
    in_runs = {
        frozenset(map(piece.get, pair))
        for run in result.get("runs", [])
        for pair in zip(run["shapes"], run["shapes"][1:])
    }
    scores["runs"] = share([pair in in_runs for pair in neighbours if pair <= set(piece.values())])

    straights = [i for i, s in enumerate(built) if s["type"] == "cylinder" and counted[i]]
    scores["identity"] = share(
        [right[i] and shapes[partner[i]].get("prior_id") == built[i].get("prior_id") for i in straights]
    )
    designs = {s["id"]: s for s in scene["prior"]["shapes"] if s["type"] == "cylinder"}
    due = {name: "not_found" for name in designs if scene["fate"][name] == "missing"}
    for i in straights:
        if name := built[i].get("prior_id"):
            due[name] = _true_status(built[i], designs[name], scene["fate"][name])
    said = {row["prior_id"]: row["status"] for row in result.get("report", [])}
    scores["status"] = share([said.get(name) == status for name, status in due.items() if status])
    return scores
