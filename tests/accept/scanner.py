"""A simulated terrestrial scanner: casts an angular grid of rays at shapes in the API's JSON form."""

import numpy as np

MISS = np.inf


def unit(v):
    v = np.asarray(v, float)
    return v / np.linalg.norm(v)


def _hit_cuboid(shape, origin, rays):
    rotation, half = np.array(shape["rotation"]), np.array(shape["size"]) / 2
    o, d = (origin - shape["center"]) @ rotation, rays @ rotation
    low, high = (-half - o) / d, (half - o) / d
    near, far = np.minimum(low, high).max(-1), np.maximum(low, high).min(-1)
    return np.where((near <= far) & (near > 0), near, MISS)


def _hit_plane(shape, origin, rays):
    """The boundary is a rectangle."""
    corner, a, _, b = np.array(shape["boundary"])
    normal = np.array(shape["normal"])
    t = (corner - origin) @ normal / (rays @ normal)
    inside = t > 0
    for edge in (a - corner, b - corner):
        s = ((origin - corner) @ edge + t * (rays @ edge)) / (edge @ edge)
        inside &= (s >= 0) & (s <= 1)
    return np.where(inside, t, MISS)


def _hit_tube(shape, origin, rays):
    """An open cylinder or truncated cone."""
    start, end = np.array(shape["start"]), np.array(shape["end"])
    length, axis = np.linalg.norm(end - start), unit(end - start)
    r0 = shape.get("radius", shape.get("start_radius"))
    slope = (shape.get("end_radius", r0) - r0) / length
    o = origin - start
    oa, da = o @ axis, rays @ axis
    r = r0 + slope * oa
    a = 1 - (1 + slope**2) * da**2
    b = rays @ o - oa * da - r * slope * da
    root = np.sqrt(b * b - a * (o @ o - oa**2 - r**2))
    best = np.full(a.shape, MISS)
    for t in ((-b - root) / a, (-b + root) / a):
        along = oa + t * da
        best = np.where((t > 0) & (along >= 0) & (along <= length) & (t < best), t, best)
    return best


def _hit_sphere(shape, origin, rays):
    o = origin - shape["center"]
    b = rays @ o
    t = -b - np.sqrt(b * b - o @ o + shape["radius"] ** 2)
    return np.where(t > 0, t, MISS)


def _hit_torus(shape, origin, rays):
    """Sphere tracing towards the swept arc; hits on the arc's round ends are dropped."""
    x, z = np.array(shape["start_direction"]), np.array(shape["axis"])
    frame = np.column_stack([x, np.cross(z, x), z])
    big, small, sweep = shape["major_radius"], shape["minor_radius"], np.radians(shape["sweep_deg"])
    o, d = (origin - shape["center"]) @ frame, rays.reshape(-1, 3) @ frame
    reach = np.linalg.norm(o) + big + small
    t = np.full(len(d), max(np.linalg.norm(o) - big - small, 0.0))
    hits, live = np.full(len(d), MISS), np.arange(len(d))
    for _ in range(80):
        p = o + t[live, None] * d[live]
        angle = np.arctan2(p[:, 1], p[:, 0])
        on_arc = np.clip(angle, 0, sweep)
        gap = np.hypot(np.hypot(p[:, 0] - big * np.cos(on_arc), p[:, 1] - big * np.sin(on_arc)), p[:, 2]) - small
        t[live] += gap
        done = gap < 2e-5
        found = live[done & (angle == on_arc)]
        hits[found] = t[found]
        live = live[~done & (t[live] < reach)]
        if not len(live):
            break
    return hits.reshape(rays.shape[:-1])


HIT = {
    "cuboid": _hit_cuboid,
    "plane": _hit_plane,
    "cylinder": _hit_tube,
    "cone": _hit_tube,
    "sphere": _hit_sphere,
    "torus": _hit_torus,
}


def cover(shape):
    """Balls (centre, radius) whose union holds the shape."""
    kind = shape["type"]
    if kind == "plane":
        corners = np.array(shape["boundary"])
        return [(corners.mean(0), np.linalg.norm(corners[0] - corners[2]) / 2)]
    if kind in ("cylinder", "cone"):
        start, end = np.array(shape["start"]), np.array(shape["end"])
        radius = max(shape.get(key, 0) for key in ("radius", "start_radius", "end_radius"))
        length = np.linalg.norm(end - start)
        n = int(np.ceil(length / max(4 * radius, 0.5)))
        return [(start + (i + 0.5) / n * (end - start), np.hypot(radius, length / n / 2)) for i in range(n)]
    if kind == "cuboid":
        return [(np.array(shape["center"]), np.linalg.norm(shape["size"]) / 2)]
    return [(np.array(shape["center"]), shape.get("radius") or shape["major_radius"] + shape["minor_radius"])]


def _window(centre, radius, elevations, columns):
    """Rows and columns of the ray grid that can meet a ball placed relative to the station."""
    distance = np.linalg.norm(centre)
    if distance <= radius:
        return np.ix_(np.arange(len(elevations)), np.arange(columns))
    spread, elevation = np.arcsin(radius / distance), np.arcsin(centre[2] / distance)
    rows = np.arange(*np.searchsorted(elevations, [elevation - spread, elevation + spread]))
    if abs(elevation) + spread >= np.pi / 2:
        return np.ix_(rows, np.arange(columns))
    half = np.arcsin(np.sin(spread) / np.cos(elevation))
    first, last = (np.arctan2(centre[1], centre[0]) + np.array([-half, half])) * columns / (2 * np.pi)
    return np.ix_(rows, np.arange(int(np.floor(first)), int(np.ceil(last)) + 1) % columns)


def scan(shapes, stations, rays_each, sigma, rng, elevation_deg=(-60, 89), mixed=0.15):
    """Returns points and each point's index into `shapes`.

    Noise lies along the ray. At a depth edge a share `mixed` of the returns falls between the two
    surfaces, as on real scanners, and is labelled -1.
    """
    low, high = np.radians(elevation_deg)
    step = np.sqrt(2 * np.pi * (high - low) / rays_each)
    elevations, columns = np.arange(low, high, step), round(2 * np.pi / step)
    azimuths = np.arange(columns) * 2 * np.pi / columns
    flat = np.cos(elevations)[:, None]
    rays = np.stack(
        np.broadcast_arrays(flat * np.cos(azimuths), flat * np.sin(azimuths), np.sin(elevations)[:, None]), -1
    )
    points, labels = [], []
    for station in np.asarray(stations, float):
        depth, label = np.full(rays.shape[:2], MISS), np.full(rays.shape[:2], -1, np.int32)
        with np.errstate(invalid="ignore", divide="ignore"):
            for index, shape in enumerate(shapes):
                for centre, radius in cover(shape):
                    window = _window(centre - station, radius, elevations, columns)
                    t = HIT[shape["type"]](shape, station, rays[window])
                    nearer = t < depth[window]
                    depth[window] = np.where(nearer, t, depth[window])
                    label[window] = np.where(nearer, index, label[window])
            jump = np.roll(depth, 1, 1) - depth
            ghost = (label != np.roll(label, 1, 1)) & (abs(jump) > 0.1) & (abs(jump) < 1.5)
        ghost &= rng.random(ghost.shape) < mixed
        depth[ghost] += rng.random(ghost.sum()) * jump[ghost]
        label[ghost] = -1
        seen = np.isfinite(depth)
        ranges = depth[seen] + rng.normal(0, sigma, seen.sum())
        points.append((station + ranges[:, None] * rays[seen]).astype(np.float32))
        labels.append(label[seen])
    return np.concatenate(points), np.concatenate(labels)
