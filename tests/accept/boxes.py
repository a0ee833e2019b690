"""Clouds of boxes with known parameters."""

import numpy as np
from scipy.spatial.transform import Rotation

from scanner import scan

# Faces 0-2 lie at +x, +y, +z and 3-5 opposite them. Two to four faces come in two arrangements.
ARRANGEMENTS = {
    2: [(0, 1), (0, 3)],
    3: [(0, 1, 2), (0, 1, 3)],
    4: [(0, 1, 2, 3), (0, 1, 3, 4)],
    5: [(0, 1, 2, 3, 4)],
    6: [(0, 1, 2, 3, 4, 5)],
}


def cuboid(center, size, rotation):
    return {
        "type": "cuboid",
        "center": list(map(float, center)),
        "size": list(map(float, size)),
        "rotation": np.asarray(rotation).tolist(),
    }


def _surface(size, faces, density, rng):
    """Uniform points on the given faces, in the box's frame, and the axis normal to each point's face."""
    points, axes = [], []
    for face in faces:
        axis = face % 3
        p = rng.uniform(-0.5, 0.5, (int(density * size.prod() / size[axis]), 3)) * size
        p[:, axis] = size[axis] / 2 * (1 if face < 3 else -1)
        points.append(p)
        axes.append(np.full(len(p), axis))
    return np.concatenate(points), np.concatenate(axes)


def _place(local, size, rng):
    rotation, center = Rotation.random(random_state=rng).as_matrix(), rng.uniform(-5, 5, 3)
    return rng.permutation(local) @ rotation.T + center, cuboid(center, size, rotation)


def paper_box(faces, rng):
    """The protocol of Jung et al. 2022: sigma 2-4 cm on 50-100% of the points, whole faces missing.

    The paper gives no sizes, densities or noise direction. These are ours; half of the boxes get
    noise along the face normal and half get it in all directions.
    """
    size = rng.uniform(0.5, 2.0, 3)
    options = ARRANGEMENTS[faces]
    points, axes = _surface(size, options[rng.integers(len(options))], rng.uniform(3000, 9000), rng)
    noise = rng.normal(0, rng.uniform(0.02, 0.04), points.shape)
    noise *= rng.random((len(points), 1)) < rng.uniform(0.5, 1.0)
    if rng.random() < 0.5:
        noise *= np.eye(3)[axes]
    return _place(points + noise, size, rng)


HARD_KINDS = ("outliers", "heavy_tails", "sparse", "holes", "slender", "floor")


def hard_box(kind, rng):
    """Three to five faces, 1 cm of noise on every point, and one defect that real crops have."""
    size = rng.uniform(0.4, 1.5, 3)
    if kind == "slender":
        size = rng.permutation([rng.uniform(0.1, 0.2), rng.uniform(0.2, 1.0), rng.uniform(2, 4)])
    faces = [(0, 1, 2), (0, 1, 2, 3), (0, 1, 2, 3, 4)][rng.integers(3)]
    points, _ = _surface(size, faces, 200 if kind == "sparse" else 4000, rng)
    if kind == "holes":
        for hole in points[rng.integers(len(points), size=4)]:
            points = points[np.linalg.norm(points - hole, axis=1) > 0.3 * size.min()]
    if kind == "floor":
        floor = rng.uniform(-0.5, 0.5, (int(4000 * (size[:2] + 0.4).prod()), 3)) * (size + 0.4)
        floor[:, 2] = -size[2] / 2
        points = np.concatenate([points, floor[(abs(floor[:, :2]) > size[:2] / 2).any(1)]])
    points += 0.01 * (rng.standard_t(2, points.shape) if kind == "heavy_tails" else rng.normal(size=points.shape))
    if kind == "outliers":
        points = np.concatenate([points, rng.uniform(-1, 1, (len(points) * 3 // 7, 3)) * size])
    return _place(points, size, rng)


def rectangle(corner, u, v):
    corner, u, v = (np.asarray(a, float) for a in (corner, u, v))
    normal = np.cross(u, v)
    return {
        "type": "plane",
        "center": (corner + (u + v) / 2).tolist(),
        "normal": (normal / np.linalg.norm(normal)).tolist(),
        "boundary": np.array([corner, corner + u, corner + u + v, corner + v]).tolist(),
    }


def store_room(rng, sigma, rays=1_200_000):
    """Some 70 boxes, single, side by side or stacked, and a few drums, scanned from six stations.

    Returns points, labels and shapes. The first three shapes are the floor and two walls.
    """
    w, d = 13.0, 10.0
    shapes = [
        rectangle((0, 0, 0), (w, 0, 0), (0, d, 0)),
        rectangle((0, 0, 0), (0, d, 0), (0, 0, 2.6)),
        rectangle((0, 0, 0), (0, 0, 2.6), (w, 0, 0)),
    ]
    cells = rng.permutation([(x, y) for x in np.arange(1.1, w - 1, 1.8) for y in np.arange(1.1, d - 1, 1.9)])
    for x, y in cells[:3]:
        shapes.append({"type": "cylinder", "start": [x, y, 0], "end": [x, y, 0.9], "radius": 0.29})
    for x, y in cells[3:]:
        yaw, size = rng.uniform(0, np.pi), rng.uniform(0.35, 0.7, 3)
        base = Rotation.from_euler("z", yaw).as_matrix()
        shapes.append(cuboid((x, y, size[2] / 2), size, base))
        if rng.random() < 0.7:
            top = np.append(size[:2] * rng.uniform(0.6, 0.85, 2), rng.uniform(0.25, 0.5))
            turned = Rotation.from_euler("z", yaw + rng.uniform(-0.3, 0.3)).as_matrix()
            shapes.append(cuboid((x, y, size[2] + top[2] / 2), top, turned))
        if rng.random() < 0.5:
            beside = rng.uniform(0.3, 0.45, 3)
            shift = base[:, 0] * ((size[0] + beside[0]) / 2 + rng.uniform(0.0, 0.05))
            shapes.append(cuboid(np.array([x, y, beside[2] / 2]) + shift, beside, base))
    stations = [(x, y, 2.0) for x in (2.0, 7.4, 12.6) for y in (2.05, 7.75)]
    points, labels = scan(shapes, stations, rays // 6, sigma, rng, elevation_deg=(-75, 10))
    return points, labels, shapes
