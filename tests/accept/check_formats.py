"""Clouds as people really save them (`formats`)."""

import csv
import gzip
import io
import time

import numpy as np

from service import Refused, ply
from trial import Figure, holds, refusal


def upload(service, body, headers=None):
    return service.call("POST", "/v1/clouds", body, headers)


def mismatch(service, body, count, low, high, headers=None):
    """What is wrong with the service's reading of a file, or None."""
    try:
        cloud = upload(service, body, headers)
    except Refused as error:
        return str(error)
    bounds = np.array([low, high])
    slack = 1e-6 * (1 + np.ptp(bounds, axis=0).max()) + np.minimum(2e-7 * abs(bounds), 1e-4)
    if cloud["points"] != count or (abs([cloud["bounds"]["min"], cloud["bounds"]["max"]] - bounds) > slack).any():
        return f"read {cloud['points']} points in {cloud['bounds']}, not {count} in {bounds.tolist()}"
    return None


def public(service, trial):
    (expected,) = trial.files("formats/expected.tsv")
    for row in csv.DictReader(expected.open(), delimiter="\t"):
        body = expected.with_name(row["file"]).read_bytes()
        if row["points"] == "0":
            yield holds(f"{row['file']}: a clear refusal", refusal(lambda: upload(service, body)))
            continue
        low, high = ([float(row[end + axis]) for axis in "xyz"] for end in ("min", "max"))
        wrong = mismatch(service, body, int(row["points"]), low, high)
        yield holds(row["file"], not wrong, wrong)
        if "4326" in row["file"]:
            said = refusal(lambda: service.run("cuboid", body))
            yield holds("a job on degrees: a clear refusal", said and "degree" in said, said)


def typed(service, trial):
    points = (trial.rng("typed").uniform(-9, 9, (60, 3)) + (0, 5_412_345, 0)).round(4)

    def text(row, head="", end="\n"):
        return head + "".join(row.format(*p, i=i) + end for i, p in enumerate(points))

    forms = {
        "spaces": text("{} {} {}"),
        "tabs and CRLF": text("{}\t{}\t{}", end="\r\n"),
        "aligned columns": text("  {:14.4f} {:14.4f} {:14.4f}  "),
        "empty rows": text("{},{},{}", end="\n\n") + ",,\n",
        "a header after a byte-order mark": text("{},{},{}", "\ufeffX,Y,Z\n"),
        "a title above the header": text("{},{},{}", "Halle S\u00fcd, scan 2\n\nx,y,z\n"),
        "CloudCompare's header": text("{} {} {} 10 20 30", "//X Y Z R G B\n"),
        "semicolons and decimal commas": text("{};{};{}", "X;Y;Z\n").replace(".", ","),
        "quoted cells": text('"{}","{}","{}"', '"x","y","z"\n'),
        "exponents": text("{:.12e} {:.12E} {:+.12e}"),
        "named columns in another order": text("P{i},{1},{0},{2},pipe", "Point,Northing,Easting,Elevation,Code\n"),
        "PTS with its count": text("{} {} {} -1203 9 9 9", "60\n"),
        "NaN rows": text("{} {} {}") + "nan nan nan\nNaN NaN NaN\n",
        "no last line end": text("{} {} {}").rstrip(),
    }
    right = (len(points), points.min(0), points.max(0))
    for name, form in forms.items():
        wrong = mismatch(service, form.encode(), *right)
        yield holds(name, not wrong, wrong)
    wrong = mismatch(service, gzip.compress(forms["spaces"].encode()), *right, {"Content-Encoding": "gzip"})
    yield holds("gzip", not wrong, wrong)
    lines = forms["spaces"].splitlines()
    said = refusal(lambda: upload(service, "\n".join(lines[:36] + ["1.5 2.5 abc"] + lines[36:]).encode()))
    yield holds("a bad line is named by number", said and "37" in said, said)


def cut(service, trial):
    for suffix in ("las", "laz", "e57", "pcd", "ply", "npy"):
        body = max(trial.files(f"formats/*.{suffix}"), key=lambda path: path.stat().st_size).read_bytes()
        yield holds(f"half a {suffix} file: a clear refusal", refusal(lambda: upload(service, body[: len(body) // 2])))


def speed(service, trial):
    if trial.quick:
        return

    def seconds(work):
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    points, text = trial.rng("read speed").uniform(-50, 50, (2_000_000, 3)), io.BytesIO()
    np.savetxt(text, points, "%.4f")
    body, binary = text.getvalue(), ply(points)
    yield Figure(
        "2M text rows: stored, times faster than numpy reads them",
        seconds(lambda: np.loadtxt(io.BytesIO(body))) / seconds(lambda: upload(service, body)),
        least=1.5,
    )
    yield Figure("2M binary points: million points stored a second", 2 / seconds(lambda: upload(service, binary)))


CHECKS = {"formats": [public, typed, cut, speed]}
