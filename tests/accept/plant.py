"""A plant room as designed and as built, and a scan of the built one."""

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from boxes import cuboid, rectangle
from scanner import scan, unit

# Outer radii in metres of NPS 2, 3, 4, 6, 8, 10 and 12 pipe.
RADII = (0.03015, 0.04445, 0.05715, 0.08415, 0.10955, 0.13655, 0.16195)
FATES = ("as_designed",) * 4 + ("moved",) * 3 + ("resized", "missing", "added")  # of every ten runs
AXES = np.vstack([np.eye(3), -np.eye(3)])


def _route(room, radius, rng):
    """Corners of a centre line with 90 and a few 45 degree turns."""
    corners, heading = [rng.uniform(0.5, room - 0.5)], AXES[rng.integers(6)]
    for _ in range(rng.integers(2, 6)):
        longest = 1.2 if abs(heading[2]) > 0.5 else 4.0
        corners.append(corners[-1] + heading * (7 * radius + rng.uniform(0.4, longest)))
        along = AXES @ heading
        if along.max() < 0.99:
            heading = AXES[rng.choice(np.flatnonzero(along > 0.5))]
        else:
            turn = AXES[rng.choice(np.flatnonzero(along == 0))]
            heading = unit(heading + turn) if rng.random() < 0.15 else turn
    return np.array(corners)


def _pipework(corners, radius, bend, reducer):
    """Straights joined by tangent elbows, in order; `reducer` narrows the last straight."""
    shapes, start = [], corners[0]
    for before, corner, after in zip(corners, corners[1:], corners[2:]):
        a, b = unit(corner - before), unit(after - corner)
        sweep, axis = np.arccos(np.clip(a @ b, -1, 1)), unit(np.cross(a, b))
        setback, inward = bend * np.tan(sweep / 2), np.cross(axis, a)
        shapes.append({"type": "cylinder", "start": start, "end": corner - setback * a, "radius": radius})
        shapes.append(
            {
                "type": "torus",
                "center": corner - setback * a + bend * inward,
                "axis": axis,
                "start_direction": -inward,
                "sweep_deg": np.degrees(sweep),
                "major_radius": bend,
                "minor_radius": radius,
            }
        )
        start = corner + setback * b
    if not reducer:
        return shapes + [{"type": "cylinder", "start": start, "end": corners[-1], "radius": radius}]
    first, second = (start + share * (corners[-1] - start) for share in (0.4, 0.6))
    return shapes + [
        {"type": "cylinder", "start": start, "end": first, "radius": radius},
        {"type": "cone", "start": first, "end": second, "start_radius": radius, "end_radius": 0.6 * radius},
        {"type": "cylinder", "start": second, "end": corners[-1], "radius": 0.6 * radius},
    ]


def _beads(corners):
    return np.concatenate(
        [np.linspace(a, b, int(np.linalg.norm(b - a) / 0.04) + 2) for a, b in zip(corners, corners[1:])]
    )


class _Space:
    """Keeps what is placed from touching, as beads along centre lines."""

    def __init__(self, room):
        self.room, self.taken = room, []

    def claim(self, *lines):
        """Takes all of the (corners, radius) lines, or none if one is outside or collides."""
        beads = [(_beads(corners), radius) for corners, radius in lines]
        for points, radius in beads:
            if (points < radius + 0.1).any() or (points > self.room - radius - 0.1).any():
                return False
            for tree, other in self.taken:
                gap = radius + other + 0.04
                near = (points.min(0) < tree.maxes + gap).all() and (points.max(0) > tree.mins - gap).all()
                if near and tree.query(points)[0].min() < gap:
                    return False
        self.taken += [(cKDTree(points), radius) for points, radius in beads]
        return True


def _shell(room):
    edges = np.diag(room)
    return [
        rectangle(edges[i] * far, *(edges[(i + 1) % 3], edges[(i + 2) % 3])[:: -1 if far else 1])
        for i in range(3)
        for far in (0, 1)
    ]


def _valve(pipe, rng):
    """Clutter that hides part of a straight and is in no design."""
    at = pipe["start"] + rng.uniform(0.35, 0.65) * (pipe["end"] - pipe["start"])
    return [
        {
            "type": "sphere",
            "center": at + rng.normal(0, 0.5 * pipe["radius"], 3),
            "radius": pipe["radius"] * rng.uniform(0.8, 1.2),
        }
        for _ in range(6)
    ]


def _plain(shape):
    return {key: np.asarray(value).tolist() for key, value in shape.items()}


def plant_room(rng, rays, runs=30, sigma=0.002):
    """Returns points, labels and a record of the scene.

    The record holds `built` (the shapes that labels index), `prior` (the design, as the API takes
    it), `connections` (index pairs into `built`), `fate` (by prior id) and `stations`. Built shapes
    carry `prior_id` where they were designed, and `clutter` where nothing is expected of them.
    """
    scale = np.sqrt(runs / 30)
    room = np.array([14 * scale, 10 * scale, 5.0])
    space = _Space(room)
    stations = [
        (x, y, 1.5)
        for x in np.linspace(2, room[0] - 2, round(3 * scale))
        for y in np.linspace(2, room[1] - 2, round(2 * scale))
    ]
    for station in stations:
        space.claim((np.array([station, station]), 0.6))
    prior = [dict(wall, id=f"wall-{i}") for i, wall in enumerate(_shell(room))]
    built = [dict(wall, prior_id=f"wall-{i}") for i, wall in enumerate(_shell(room))]
    fate, connections = {wall["id"]: "as_designed" for wall in prior}, []
    while len(built) < 6 + runs // 8:
        size, (x, y) = rng.uniform((0.5, 0.5, 1.0), (1.0, 1.0, 1.9)), rng.uniform(1, room[:2] - 1)
        if space.claim((np.array([(x, y, 0.85), (x, y, size[2])]), 0.7)):
            built.append(dict(cuboid((x, y, size[2] / 2), size, np.eye(3)), clutter=True))

    placed, last, fates = 0, None, rng.permutation(np.resize(FATES, runs))
    while placed < runs:
        size = rng.integers(len(RADII) - 1)
        design = _route(room, RADII[size + 1], rng)
        what = str(fates[placed])
        # A rack: the same route and size, close alongside. Added runs stay out of racks, where one
        # beside a missing run would look exactly like a move.
        if last is not None and what != "added" and rng.random() < 0.5:
            design, size = last[0] + rng.choice([-1, 1], 3) * (2 * RADII[last[1]] + rng.uniform(0.08, 0.3)), last[1]
        actual, radius = design, RADII[size + (what == "resized")]
        if what == "moved":
            tilt = Rotation.from_rotvec(unit(rng.normal(size=3)) * np.radians(rng.uniform(0, 1.5)))
            actual = tilt.apply(design - design[0]) + design[0] + unit(rng.normal(size=3)) * rng.uniform(0.05, 0.25)
        if not space.claim((actual, radius), (design, RADII[size])):
            continue
        placed, last, reducer = placed + 1, last if what == "added" else (design, size), rng.random() < 0.25
        ids = [f"run{placed}-{i}" for i in range(2 * len(design) - 3 + 2 * reducer)]
        if what != "added":
            prior += [dict(s, id=i) for s, i in zip(_pipework(design, RADII[size], 2.8 * RADII[size], reducer), ids)]
            fate.update(dict.fromkeys(ids, what))
        if what != "missing":
            pipes = _pipework(actual, radius, 2.8 * radius, reducer)
            connections += [(len(built) + i, len(built) + i + 1) for i in range(len(pipes) - 1)]
            built += pipes if what == "added" else [dict(s, prior_id=i) for s, i in zip(pipes, ids)]
            if rng.random() < 0.5 and np.linalg.norm(pipes[0]["end"] - pipes[0]["start"]) > 14 * radius:
                built += [dict(blob, clutter=True) for blob in _valve(pipes[0], rng)]

    built = [_plain(shape) for shape in built]
    points, labels = scan(built, stations, rays // len(stations), sigma, rng)
    return (
        points,
        labels,
        {
            "built": built,
            "connections": connections,
            "fate": fate,
            "stations": stations,
            "prior": {"units": "m", "shapes": [_plain(shape) for shape in prior]},
        },
    )
