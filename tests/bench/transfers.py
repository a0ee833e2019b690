"""What the benchmarks of readers and exports share: timed requests, and a result of many shapes."""

import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from data_folder import job_with_result
from harness import Service
from sample_result import CONNECTIONS, OTHERS, PIPEWORK, SURVEY, placed, sample

UNIT = PIPEWORK | {name: OTHERS[name] for name in ("floor", "cabinet")}
RUNS, ENOUGH_SECONDS = 3, 0.6  # a request is repeated this often, unless it has taken this long


@contextmanager
def running(*flags):
    with tempfile.TemporaryDirectory() as folder:
        service = Service(Path(folder), *flags).start()
        try:
            yield service
        finally:
            service.stop()


def peak_memory(service):
    return f"{service.memory('VmHWM') / 2**20:,.0f} MiB"


def milliseconds(seconds):
    return f"{seconds * 1000:,.{int(seconds < 0.01)}f} ms"


def megabytes(size):
    return f"{size / 1e6:,.{int(size < 1e7)}f} MB"


def transfer(service, method, path, body=None, headers=None):
    """The seconds from a request's first byte to its reply's last, and that reply's size."""
    with closing(service.connect()) as connection:
        size, room, began = 0, bytearray(1 << 20), time.perf_counter()
        connection.request(method, path, body, headers or {})
        reply = connection.getresponse()
        assert reply.status in (200, 201), reply.read()
        while got := reply.readinto(room):
            size += got
        return time.perf_counter() - began, size


def best(timed, runs=RUNS, enough_seconds=ENOUGH_SECONDS):
    """The least of a few calls' seconds. A call may give several times, the whole one first."""
    times = []
    while len(times) < runs and sum(np.ravel(one)[0] for one in times) < enough_seconds:
        times.append(timed())
    return np.min(times, axis=0)


def time_upload(service, kind, body, query=""):
    """The best seconds, and the file as its list shows it."""
    listed = []

    def upload():
        seconds, _ = transfer(service, "POST", f"/v1/{kind}?{query}", body)
        listed[:] = service.get(f"/v1/{kind}")["items"]
        service.send("DELETE", f"/v1/{kind}/{listed[0]['id']}")
        return seconds

    return best(upload), listed[0]


def moved(shape, name, shift):
    points = {
        key: np.add(shape[key], shift).tolist()
        for key in ("start", "end", "center", "boundary", "holes")
        if key in shape
    }
    return shape | points | {"id": name}


def plant_job(service, shapes):
    """A job whose result is copies of some pipework, a floor and a cabinet, each shape with a row in the report."""
    one, result = sample(), {"shapes": [], "connections": [], "runs": [], "report": []}
    unit = {name: placed(name, shape, SURVEY, 1) for name, shape in UNIT.items()}
    for i, shift in enumerate(np.random.default_rng(1).uniform(0, 200, (shapes // len(UNIT), 3))):
        result["shapes"] += [moved(shape, f"{name}-{i}", shift) for name, shape in unit.items()]
        result["connections"] += [{"a": f"{a}-{i}", "b": f"{b}-{i}", "kind": kind} for a, b, kind in CONNECTIONS]
        result["runs"] += [{"id": f"{r['id']}-{i}", "shapes": [f"{s}-{i}" for s in r["shapes"]]} for r in one["runs"]]
        result["report"] += [one["report"][1] | {"prior_id": f"{s}-{i}", "shapes": [f"{s}-{i}"]} for s in UNIT]
    return job_with_result(service, one | result), one | result
