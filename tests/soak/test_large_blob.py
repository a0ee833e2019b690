"""A file past the 5 GiB that one S3 request may carry goes up and comes back, and neither node's memory grows."""

import time
from pathlib import Path

import numpy as np

from harness import box

MIB = 2**20
PADDING = 500  # doubles after each point, which make the file large and leave the fit small


def padded_ply(points):
    yield (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n"
        + "".join(f"property double {name}\n" for name in ["x", "y", "z", *(f"p{i}" for i in range(PADDING))])
        + "end_header\n"
    ).encode()
    for start in range(0, len(points), 1000):
        yield np.pad(points[start : start + 1000], ((0, 0), (0, PADDING))).tobytes()


def peak_mib(service):
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def test_a_large_blob_goes_through_s3_in_flat_memory(bucket, launch, full, monkeypatch):
    monkeypatch.setattr("harness.PATIENCE", 900)
    size = (5300 if full else 300) * MIB
    points = box(size // (8 * (3 + PADDING)))
    service = launch("--blobs", bucket.url, env=bucket.env)
    began = time.monotonic()
    cloud = service.upload(padded_ply(points))
    up, up_peak = time.monotonic() - began, peak_mib(service)
    service.restart()
    began = time.monotonic()
    preview = service.send("GET", f"/v1/clouds/{cloud['id']}/preview?points=1000")
    down, down_peak = time.monotonic() - began, peak_mib(service)
    print(
        f"\n{size // MIB} MiB: up in {up:.1f} s at a peak of {up_peak:.0f} MiB, down in {down:.1f} s at {down_peak:.0f}"
    )
    assert cloud["points"] == len(points) and preview.status == 200
    assert max(up_peak, down_peak) < 150
    job = service.wait(service.submit("cuboid", cloud))
    assert job["result"]["points"] == len(points) and job["result"]["shapes"][0]["rms"] < 0.003
    assert service.send("DELETE", f"/v1/clouds/{cloud['id']}").status == 204
