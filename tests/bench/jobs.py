"""Seconds from the first byte of a binary PLY to the result, with no options; the best of a few runs.

`cuboid` has five faces of a box, `cuboids` a scanned store room, and the others a scanned plant room, with its design
for `reconstruct`. The command line's times include starting the program, and the dashboard's drawing the result, in
software. "Two threads" is the speed with `--threads 2` over that with `--threads 1`: for the whole request, and then
for the job alone, without its upload.
"""

import json
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import boxes
import plant
from service import ROOT, Service, binary, ply
from transfers import best

# Small inputs are run more often, as their times vary more. Each worker's first job also pays for fresh memory.
ROUNDS_BY_SIZE = {10_000: 15, 1_000_000: 9, 20_000_000: 3}
STEADY_SECONDS = 10  # runs that have taken this long are not repeated
STORE_ROOM_RAYS_A_POINT = 1.25  # the others miss its two walls and its floor


@dataclass
class Job:
    kind: str
    cloud: bytes
    prior: dict = None
    options: dict = field(default_factory=dict)

    def name(self):
        return " ".join(f"`{word}`" for word in (self.kind, *self.options.values()))

    def over_http(self, service):
        """The seconds of the request, and of the job within it."""
        job, seconds = service.run(self.kind, self.cloud, self.prior, **self.options)
        service.send("DELETE", f"/v1/jobs/{job['id']}")
        return seconds, job["result"]["timing"]["total"]

    def save(self, folder):
        """Gives the paths of the cloud and any prior."""
        files = {"cloud.ply": self.cloud} | ({"prior.json": json.dumps(self.prior).encode()} if self.prior else {})
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        return [f"{folder}/{name}" for name in files]

    def by_command(self, files, *flags):
        options = (f"--{name}={value}" for name, value in self.options.items())
        command = [binary(), self.kind, files[0], *(f"--prior={prior}" for prior in files[1:]), *options, *flags]
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - began

    def in_dashboard(self, files, url, rounds):
        words = [url, str(rounds), self.kind, json.dumps(self.options), *files]
        return float(subprocess.check_output(["node", ROOT / "build/dashboard/tests/time_job.js", *words]))


def box(rng, count):
    size = rng.uniform(0.5, 2, 3)
    points = rng.uniform(-0.5, 0.5, (count, 3))
    faces = rng.integers(0, 5, count)
    points[np.arange(count), faces % 3] = np.where(faces < 3, 0.5, -0.5)
    return points * size + rng.normal(0, 0.003, points.shape)


def jobs_of(trial, count):
    yield Job("cuboid", ply(box(trial.rng("timed box"), count)))
    yield Job(
        "cuboids", ply(boxes.store_room(trial.rng("timed store"), 0.003, int(count * STORE_ROOM_RAYS_A_POINT))[0])
    )
    points, _, scene = plant.plant_room(trial.rng("timed plant"), count)
    cloud = ply(points)
    yield Job("segment", cloud)
    yield Job("segment", cloud, options={"method": "sct_net"})
    yield Job("reconstruct", cloud, scene["prior"])


def best_of(rounds, seconds, *arguments):
    return best(lambda: seconds(*arguments), rounds, STEADY_SECONDS)


def with_threads(job, rounds, threads):
    with Service("--threads", str(threads)) as service:
        return best_of(rounds, job.over_http, service)


def row(job, rounds):
    with tempfile.TemporaryDirectory() as folder, Service() as service:
        files, url = job.save(folder), f"http://127.0.0.1:{service.port}"
        times = [best_of(rounds, job.over_http, service)[0]]
        peak = service.peak_bytes()
        times += [best_of(rounds, job.by_command, files, *flags) for flags in (["--server", url], [])]
        times.append(job.in_dashboard(files, url, (rounds + 2) // 3))
    gains = "{:.2f}, {:.2f}".format(*with_threads(job, rounds, 1) / with_threads(job, rounds, 2))
    return [job.name(), *(f"{seconds:.3g}" for seconds in times), gains, f"{peak / 1e6:,.0f}"]


def tables(trial):
    header = ["Job", "HTTP", "`--server`", "Command alone", "Dashboard", "Two threads", "Peak memory, MB"]
    for count, rounds in list(ROUNDS_BY_SIZE.items())[: 1 if trial.quick else None]:
        yield f"About {count:,} points", header, [row(job, rounds) for job in jobs_of(trial, count)]
