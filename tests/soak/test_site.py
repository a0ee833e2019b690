"""A site that is far too large for the service's memory is reconstructed within it, and every point is labelled.

Each file is a plant room, scanned as a whole. A few rooms are generated, and each stands in several places, turned
and hundreds of metres apart, at survey coordinates.
"""

import shutil
import struct
import time

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import plant
import score
from harness import WAIT

SURVEY = np.array([512_000.0, 5_403_000.0, 240.0])
PITCH = 500  # metres between rooms, in rows of five
LAS_STEP = 0.0001
CHUNK = 1 << 20  # points


class Room:
    def __init__(self, scanned, number):
        self.points, self.labels, self.scene = scanned
        self.turn = Rotation.from_euler("z", 37 * number, degrees=True).as_matrix()
        self.corner = SURVEY + PITCH * np.array([number % 5, number // 5, 0])

    def las(self):
        """LAS 1.2 with points of format 0, a chunk at a time."""
        head = b"LASF".ljust(24, b"\0") + b"\1\2".ljust(70, b"\0")
        head += struct.pack("<HIIBHI20x6d48x", 227, 227, 0, 0, 20, len(self.points), *[LAS_STEP] * 3, *self.corner)
        yield head
        for first in range(0, len(self.points), CHUNK):
            points = self.points[first : first + CHUNK]
            records = np.zeros((len(points), 5), "<i4")
            records[:, :3] = np.rint(points @ self.turn.T / LAS_STEP)
            yield records.tobytes()

    def holds(self, shape):
        return np.linalg.norm(shape.get("center", shape.get("start")) - self.corner) < PITCH / 2

    def own_frame(self, shape):
        origins = {"center": self.corner, "start": self.corner, "end": self.corner, "axis": 0, "normal": 0}
        return shape | {key: list(np.subtract(shape[key], origins[key]) @ self.turn) for key in origins.keys() & shape}

    def judge(self, result, labels):
        """Scores of this room's shapes and labels, and the points that each of the result's shapes has here."""
        here = np.flatnonzero([self.holds(shape) for shape in result["shapes"]])
        shapes = [self.own_frame(result["shapes"][i]) for i in here]
        renumbered = np.full(len(result["shapes"]) + 1, len(here), np.int32)
        renumbered[here], renumbered[-1] = np.arange(len(here)), -1
        labels = renumbered[labels]
        assert labels.max() < len(here), "a point has a shape of another room"
        counts = np.bincount(labels + 1, minlength=len(here) + 1)[1:]
        assert counts.tolist() == [shape["points"] for shape in shapes]
        self.check_figures(shapes, labels, counts)

        # As in a scan of a million points, a shape counts once a ten-thousandth of them lie on it.
        scores = score.reconstruction(
            self.scene, self.labels, result | {"shapes": shapes}, labels, len(labels) // 10000
        )
        partner = score.match_labels(self.labels, labels, len(self.scene["built"]), len(shapes))[0]
        due = np.array([not shape.get("clutter") for shape in self.scene["built"]] + [False])[self.labels]
        right = (labels == partner[self.labels]) & (labels >= 0)
        return scores | {"labels": 100 * right[due].mean()}

    def check_figures(self, shapes, labels, counts):
        index = max((i for i, shape in enumerate(shapes) if shape["type"] == "cylinder"), key=counts.__getitem__)
        distances = score.distance(self.points[labels == index].astype(float), shapes[index])
        assert shapes[index]["rms"] == pytest.approx(np.sqrt(np.mean(distances**2)), rel=0.01)
        assert shapes[index]["p85"] == pytest.approx(np.percentile(distances, 85), rel=0.01)


def download(service, path, headers=None):
    connection = service.connect()
    connection.request("GET", path, None, headers or {})
    response = connection.getresponse()
    assert response.status == 200, response.read()
    return response


def drained(response):
    """The length of a body, which is not kept."""
    return sum(map(len, iter(lambda: response.read(CHUNK), b"")))


def test_a_site_is_reconstructed_within_its_memory(launch, full):
    files, kinds, each, runs, memory_mb = (20, 4, 10_000_000, 30, 8192) if full else (4, 1, 1_200_000, 12, 400)
    scans = [plant.plant_room(np.random.default_rng(seed), each + each // 200, runs) for seed in range(kinds)]
    rooms = [Room(scans[number % kinds], number) for number in range(files)]
    total = sum(len(room.points) for room in rooms)
    assert total >= files * each
    service = launch("--memory-mb", str(memory_mb))

    began = time.monotonic()
    clouds = [service.upload(room.las(), "units=m")["id"] for room in rooms]
    uploaded = time.monotonic()
    job = service.send("POST", "/v1/jobs", {"type": "reconstruct", "cloud": clouds}).json(202)
    while service.status(job) in ("queued", "running"):
        service.get(job["links"]["self"], {"Prefer": "wait=10"})
    fitted = time.monotonic()
    job = service.get(job["links"]["self"], WAIT)
    assert job["status"] == "succeeded", job
    result = job["result"]
    assert result["points"] == total and len(result["warnings"]) == 1 and "memory" in result["warnings"][0]

    labels = download(service, job["links"]["labels"], {"Accept": "application/octet-stream"})
    scores = [room.judge(result, np.frombuffer(labels.read(4 * len(room.points)), "<i4")) for room in rooms]
    assert drained(labels) == 0
    assert drained(download(service, job["links"]["preview"])) > 20 * 1000 * min(memory_mb, 1000)
    assert 0 < drained(download(service, job["links"]["self"] + "/export/ply")) - 31 * total < 1000

    peak, left = service.memory("VmHWM"), service.memory("VmRSS")
    mean = {
        name: np.nanmean([room[name] for room in scores]) for name in scores[0] if name not in ("identity", "status")
    }
    print(
        f"\n{total:,} points in {files} files: sent in {uploaded - began:.0f} s, reconstructed in "
        f"{fitted - uploaded:.1f} s; peak {peak >> 20} of {memory_mb} MiB, and {left >> 20} afterwards",
        result["warnings"][0],
        ", ".join(f"{stage} {seconds:.1f} s" for stage, seconds in result["timing"].items()),
        ", ".join(f"{name} {value:.2f}" for name, value in mean.items()),
        sep="\n",
    )
    service.stop()
    shutil.rmtree(service.data)  # pytest would keep its gigabytes
    assert peak <= memory_mb << 20 and left <= (memory_mb << 20) / 4
    assert mean["cylinder"] >= 95 and mean["precision"] >= 95 and mean["radius_mm"] <= 0.5 and mean["labels"] >= 98
