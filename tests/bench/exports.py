"""Times the exports, the labels and the previews."""

import numpy as np

from transfers import SURVEY, best, megabytes, milliseconds, peak_memory, plant_job, running, transfer

from harness import box, ply  # isort: skip

BYTES = {"Accept": "application/octet-stream"}
OF_SHAPES = {f"`{kind}`": (f"export/{kind}", None) for kind in ("step", "ifc", "pcf", "glb", "csv")}
OF_POINTS = {
    "`ply`": ("export/ply", None),
    "Labels as JSON": ("labels", None),
    "Labels as int32": ("labels", BYTES),
    "Preview, up to a million points": ("preview", None),
}


def row(service, jobs, name, path, headers):
    service.restart()  # forgets the peak of memory
    sizes = []

    def download(job):
        seconds, size = transfer(service, "GET", f"{job['links']['self']}/{path}", None, headers)
        sizes.append(size)
        return seconds

    times = [milliseconds(best(lambda: download(job))) for job in jobs]
    return [name, *times, megabytes(sizes[-1]), peak_memory(service)]


def box_job(service, count):
    """A million points at most, repeated a little apart."""
    points = box(min(count, 10**6), center=SURVEY)
    shifts = np.random.default_rng(2).normal(0, 0.0005, (count // len(points), 1, 3))
    return service.wait(service.submit("cuboid", service.upload(ply((points + shifts).reshape(-1, 3)))))


def table(service, title, noun, counts, jobs, downloads):
    header = ["Download", *(f"{count:,} {noun}" for count in counts), "Largest file", "Peak memory"]
    return title, header, [row(service, jobs, name, *request) for name, request in downloads.items()]


def tables(trial):
    with running() as service:
        counts = (50, 500) if trial.quick else (500, 5_000, 50_000)
        jobs = [plant_job(service, count)[0] for count in counts]
        yield table(service, "Exports of shapes", "shapes", counts, jobs, OF_SHAPES)
        counts = (10_000, 100_000) if trial.quick else (10_000, 1_000_000, 20_000_000)
        jobs = [box_job(service, count) for count in counts]
        yield table(service, "Downloads of points", "points", counts, jobs, OF_POINTS)
