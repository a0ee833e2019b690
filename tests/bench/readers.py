"""Times the upload of a cloud in each format, up to the reply, which follows the sync to disk."""

import ctypes
import gzip
import io
import struct
import tempfile
import zlib
from collections import deque
from functools import cached_property
from itertools import repeat

import numpy as np

from transfers import megabytes, milliseconds, peak_memory, running, time_upload

STEP = 1e-4  # metres, for the formats that hold integers


class Cloud:
    """One sweep of a wavy room with 2 mm of noise, of a million rays at most, repeated up to the count."""

    def __init__(self, count):
        self.side = round(min(count, 10**6) ** 0.5)
        self.repeats = count // self.side**2
        self.count = self.repeats * self.side**2
        azimuth, up = np.meshgrid(np.linspace(0, 6.28, self.side), np.linspace(-1, 1, self.side), indexing="ij")
        self.ranges = 8 + 3 * np.sin(5 * azimuth) + np.random.default_rng(0).normal(0, 0.002, azimuth.shape)
        rays = np.stack([np.cos(up) * np.cos(azimuth), np.cos(up) * np.sin(azimuth), np.sin(up)], -1)
        self.points = (self.ranges[..., None] * rays).reshape(-1, 3)
        self.floats, self.integers = self.points.astype("<f4"), (self.points / STEP).astype("<i4")

    @cached_property
    def rows(self):
        return ("%.4f %.4f %.4f\n" * len(self.points) % tuple(self.points.ravel().tolist())).encode()

    def file(self, head, sweep):
        return b"".join([head, *repeat(sweep, self.repeats)])


def ply_header(encoding, cloud):
    properties = "".join(f"property float {axis}\n" for axis in "xyz")
    return f"ply\nformat {encoding} 1.0\nelement vertex {cloud.count}\n{properties}end_header\n".encode()


def gzipped(cloud, head, sweep):
    return cloud.file(gzip.compress(head), gzip.compress(sweep, 3))


def pcd_header(encoding, cloud):
    return f"FIELDS x y z\nPOINTS {cloud.count}\nDATA {encoding}\n".encode()


def compressed_pcd(cloud):
    compress, columns = ctypes.CDLL("liblzf.so.1").lzf_compress, []
    for column in map(np.ndarray.tobytes, cloud.floats.T):
        room = ctypes.create_string_buffer(2 * len(column))
        size = compress(column, len(column), room, len(room))
        columns += [room[:size]] * cloud.repeats
    sizes = struct.pack("<II", sum(map(len, columns)), 12 * cloud.count)
    return b"".join([pcd_header("binary_compressed", cloud), sizes, *columns])


def las(cloud):
    header = bytearray(b"LASF".ljust(227, b"\0"))
    header[24:26] = 1, 2
    struct.pack_into("<HIIBHI", header, 94, 227, 227, 0, 1, 28, cloud.count)
    struct.pack_into("<3d", header, 131, STEP, STEP, STEP)
    return cloud.file(header, np.pad(cloud.integers, ((0, 0), (0, 4))).tobytes())


def laz(cloud):
    """Point format 0, written by LASzip. The offsets are those of laszip_header's fields."""
    library, writer, header, point = ctypes.PyDLL("liblaszip.so.8"), *(ctypes.c_void_p() for _ in range(3))
    library.laszip_create(ctypes.byref(writer))
    library.laszip_get_header_pointer(writer, ctypes.byref(header))
    library.laszip_get_point_pointer(writer, ctypes.byref(point))
    ctypes.memmove(header.value + 100, struct.pack("<BxHI20x3d", 0, 20, cloud.count, STEP, STEP, STEP), 52)
    place = memoryview((ctypes.c_char * 12).from_address(point.value)).cast("B")
    records = cloud.integers.view("V12").ravel().tolist() * cloud.repeats
    with tempfile.NamedTemporaryFile() as file:
        assert library.laszip_open_writer(writer, file.name.encode(), 1) == 0
        steps = zip(
            map(place.__setitem__, repeat(slice(None)), records), map(library.laszip_write_point, repeat(writer))
        )
        deque(steps, maxlen=0)
        library.laszip_close_writer(writer)
        library.laszip_destroy(writer)
        return file.read()


def e57_pages(content):
    """Each 1,020 bytes, and their CRC-32C."""
    pages = np.frombuffer(content + bytes(-len(content) % 1020), "u1").reshape(-1, 1020)
    table, sums = np.arange(256, dtype="u4"), np.full(len(pages), 0xFFFFFFFF, "u4")
    for _ in range(8):
        table = table >> 1 ^ (table & 1) * np.uint32(0x82F63B78)
    for column in pages.T.copy():
        sums = sums >> 8 ^ table[sums.astype("u1") ^ column]
    return np.hstack([pages, (~sums).astype(">u4").view("u1").reshape(-1, 4)]).tobytes()


def e57(cloud):
    """One scan of scaled integers. A sweep fills whole pages, with the help of an empty packet, and so repeats."""
    packets = b"".join(
        struct.pack("<BxHH3H", 1, 11 + part.nbytes, 3, *[4 * len(part)] * 3) + part.T.tobytes()
        for part in np.array_split(cloud.integers + np.int32(-(2**31)), len(cloud.integers) // 5000 + 1)
    )
    spare = 1020 - len(packets) % 1020
    packets += struct.pack("<BxH", 2, spare - 1).ljust(spare, b"\0")
    kind = f'type="ScaledInteger" minimum="{-2**31}" maximum="{2**31 - 1}" scale="{STEP}"'
    fields = "".join(f"<cartesian{axis} {kind}/>" for axis in "XYZ")
    points = f'<points fileOffset="48" recordCount="{cloud.count}"><prototype>{fields}</prototype></points>'
    xml = f"<e57Root><data3D><vectorChild>{points}</vectorChild></data3D></e57Root>".encode()
    sweep, tail = e57_pages(packets), e57_pages(xml)
    end = 1024 + len(sweep) * cloud.repeats
    header = struct.pack("<8sII4Q", b"ASTM-E57", 1, 0, end + len(tail), end, len(xml), 1024)
    section = struct.pack("<B7x3Q", 1, 1020 - 48 + len(packets) * cloud.repeats, 1024, 0)
    return b"".join([e57_pages(header + section), *repeat(sweep, cloud.repeats), tail])


def npy(cloud):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (cloud.count, 3)})
    return cloud.file(header.getvalue(), cloud.points.tobytes())


def png(cloud):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = np.pad((cloud.ranges * 1000).astype(">u2").view("u1"), ((0, 0), (1, 0))).tobytes() * cloud.repeats
    size = chunk(b"IHDR", struct.pack(">IIBBBBB", cloud.side, cloud.side * cloud.repeats, 16, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + size + chunk(b"IDAT", zlib.compress(rows, 1)) + chunk(b"IEND", b"")


def ptx(cloud):
    pose = "0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"
    return cloud.file(b"", f"{cloud.side}\n{cloud.side}\n{pose}".encode() + cloud.rows.replace(b"\n", b" 0.5\n"))


WRITERS = {
    "Binary PLY, float32": lambda cloud: cloud.file(ply_header("binary_little_endian", cloud), cloud.floats.tobytes()),
    "The same in gzip": lambda cloud: gzipped(cloud, ply_header("binary_little_endian", cloud), cloud.floats.tobytes()),
    "ASCII PLY": lambda cloud: cloud.file(ply_header("ascii", cloud), cloud.rows),
    "Binary PCD": lambda cloud: cloud.file(pcd_header("binary", cloud), cloud.floats.tobytes()),
    "Compressed PCD": compressed_pcd,
    "LAS, point format 1": las,
    "LAZ, point format 0": laz,
    "E57, scaled integers": e57,
    "NPY, doubles": npy,
    "Depth PNG": png,
    "Text, three columns": lambda cloud: cloud.file(b"", cloud.rows),
    "The same text in gzip": lambda cloud: gzipped(cloud, b"", cloud.rows),
    "PTS, seven columns": lambda cloud: cloud.file(
        b"%d\n" % cloud.count, cloud.rows.replace(b"\n", b" -120 90 80 70\n")
    ),
    "PTX": ptx,
}


def row(name, clouds):
    times = []
    with running() as service:
        for cloud in clouds:
            try:
                body = WRITERS[name](cloud)
            except OSError as missing_library:
                return [name, *[""] * len(clouds), "", f"Skipped: {missing_library}"]
            seconds, read = time_upload(service, "clouds", body, "fx=500&fy=500&cx=500&cy=500")
            assert read["points"] == cloud.count, read
            times.append(milliseconds(seconds))
        return [name, *times, megabytes(len(body)), peak_memory(service)]


def tables(trial):
    clouds = [Cloud(count) for count in ((10_000, 40_000) if trial.quick else (10_000, 1_000_000, 20_000_000))]
    header = ["Format", *(f"{cloud.count:,} points" for cloud in clouds), "Largest file", "Peak memory"]
    yield "Uploads of clouds", header, [row(name, clouds) for name in WRITERS]
