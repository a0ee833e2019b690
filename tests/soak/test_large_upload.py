"""A 5 GiB cloud is uploaded through a cut and a kill, and read, in the memory that a tenth of it takes."""

import time

import numpy as np

from harness import box
from tus import Upload

RECORD = np.dtype([("xyz", "<f8", 3), ("time", "<f8"), ("intensity", "<f4"), ("rgba", "u1", 4)])
PROPERTIES = "double x,double y,double z,double time,float intensity,uchar red,uchar green,uchar blue,uchar alpha"
TILE_POINTS = 100_000
PITCH = 2.0  # metres between tiles
SLACK_MB = 16


class Yard:
    """A PLY file of scanned boxes in a row, made as it is sent."""

    def __init__(self, least_bytes):
        self.points, self.tile = box(TILE_POINTS), np.zeros(TILE_POINTS, RECORD)
        self.tile["xyz"] = self.points
        self.tiles = -(-least_bytes // self.tile.nbytes)
        properties = "".join(f"property {one}\n" for one in PROPERTIES.split(","))
        self.header = (
            f"ply\nformat binary_little_endian 1.0\nelement vertex {self.tiles * TILE_POINTS}\n{properties}end_header\n"
        ).encode()
        self.size = len(self.header) + self.tiles * self.tile.nbytes

    def pieces(self, start, end):
        yield self.header[start:end]
        start, end = max(start - len(self.header), 0), end - len(self.header)
        while start < end:
            number, skip = divmod(start, self.tile.nbytes)
            self.tile["xyz"][:, 0] = self.points[:, 0] + PITCH * number
            piece = self.tile.view("u1")[skip : skip + end - start]
            start += len(piece)
            yield piece.data


def send_through_faults(service, yard):
    """Gives the service's peak memory."""
    upload, started = Upload(service, yard.size), time.monotonic()
    with upload.open_patch(0) as connection:
        for piece in yard.pieces(0, yard.size // 3):
            connection.sendall(piece)
    while (kept := upload.offset()) < yard.size // 3:
        assert time.monotonic() - started < 600
    with upload.open_patch(kept) as connection:
        for piece in yard.pieces(kept, 2 * yard.size // 3):
            connection.sendall(piece)
        peak = service.memory("VmHWM") / 2**20
        service.restart()
    resumed = upload.offset()
    assert kept <= resumed <= 2 * yard.size // 3
    assert upload.patch(resumed, yard.pieces(resumed, yard.size)).status == 204
    sent = time.monotonic()
    cloud = upload.file()
    peak, read = max(peak, service.memory("VmHWM") / 2**20), time.monotonic()
    assert (cloud["points"], cloud["dropped"]) == (yard.tiles * TILE_POINTS, 0)
    assert np.allclose(cloud["bounds"]["min"], yard.points.min(0), rtol=0, atol=1e-4)
    assert np.allclose(cloud["bounds"]["max"], yard.points.max(0) + [PITCH * (yard.tiles - 1), 0, 0], rtol=0, atol=1e-4)
    assert service.send("DELETE", upload.file_path).status == 204
    print(
        f"\n{yard.size / 2**30:.2f} GiB, {cloud['points']:,} points: sent in {sent - started:.1f} s and read in "
        f"{read - sent:.1f} s; the kill lost {(2 * yard.size // 3 - resumed) / 2**20:.0f} MiB; peak {peak:.0f} MiB"
    )
    return peak


def test_a_large_upload_is_cut_and_resumed_in_flat_memory(launch, full):
    size = 5 << 30 if full else 300 << 20
    tenth, whole = (send_through_faults(launch(), Yard(size // share)) for share in (10, 1))
    assert whole < tenth + SLACK_MB
