"""200 clients of four owners: 130 ordinary, 40 slow and 30 that vanish."""

import os
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from data_folder import leftovers
from errands import BIG_POINTS, ORDINARY, SLOW, VANISHING, Client
from harness import box, eventually, ply
from observe import log_lines, metric, samples
from owners import tokens

CLIENTS = [ORDINARY] * 130 + [SLOW] * 40 + [VANISHING] * 30
PAUSE_SECONDS = 8  # between a client's errands, on average
READINGS = 600
CACHES_MB = 4.5  # SQLite's two page caches, which may still be filling
# glibc trims the end of only its first arena, so each of the others may or may not have kept the room of one preview.
ARENA_ENDS_MB = 20 * (2 * len(os.sched_getaffinity(0)) - 1)


def run_client(client, errands):
    try:
        while not client.over.wait(client.rng.uniform(0, 2 * PAUSE_SECONDS)):
            client.rng.choices(list(errands), errands.values())[0](client)
    finally:
        client.over.set()


def usage(service):
    """Resident megabytes, descriptors and threads, as the kernel counts them."""
    process = Path(f"/proc/{service.process.pid}")
    pages = int((process / "statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, len(os.listdir(process / "fd")), len(os.listdir(process / "task"))


def run_load(service, owners, seconds, idle_seconds):
    """Gives evenly spaced readings of the usage."""
    over, readings = threading.Event(), []
    with ThreadPoolExecutor(len(CLIENTS)) as threads:
        running = [
            threads.submit(run_client, Client(service, owners[seed % len(owners)], seed, over, idle_seconds), errands)
            for seed, errands in enumerate(CLIENTS)
        ]
        try:
            start = time.monotonic()
            for number in range(READINGS):
                over.wait(start + seconds * number / READINGS - time.monotonic())
                readings.append(usage(service))
        finally:
            over.set()
    for client in running:
        client.result()
    return readings


def at_rest(service, idle, kept, seconds):
    """Waits until descriptors, threads and files are as they were. Gives megabytes: resident, and allocated."""
    eventually(lambda: metric(service, "scanfit_limit_used") == 0 and set(leftovers(service)) <= kept)
    eventually(lambda: (now := usage(service))[1] <= idle[1] and now[2] <= idle[2])
    resident = []
    for _ in range(10):
        resident.append(usage(service)[0])
        time.sleep(seconds / 10)
    return min(resident), metric(service, "scanfit_heap_bytes") / 1e6


def test_a_mixed_load_gives_no_5xx_and_no_growth(launch, full):
    """Memory under load follows the number of requests in progress, so growth is judged at rest."""
    warm_up, seconds, idle_seconds, rest = (60, 600, 60, 7) if full else (3, 10, 3, 0)
    service = launch("--idle-timeout", str(idle_seconds))
    owners = [(one, service.upload(ply(box(BIG_POINTS)), "", one)["id"]) for one in tokens(service, *"abcd")]
    service.fit("segment", ply(box()))  # starts the threads that start on first use
    idle, kept = usage(service), set(leftovers(service))
    run_load(service, owners, warm_up, idle_seconds)
    before = at_rest(service, idle, kept, rest)
    readings = run_load(service, owners, seconds, idle_seconds)
    after = at_rest(service, idle, kept, rest)

    statuses = Counter()
    for one in samples(service):
        if one.name == "scanfit_http_requests_total":
            statuses[one.labels["status"]] += int(one.value)
    fifths = [readings[at : at + READINGS // 5] for at in range(0, READINGS, READINGS // 5)]
    memory, descriptors = ([statistics.median(one[column] for one in fifth) for fifth in fifths] for column in (0, 1))
    jobs, processor = (metric(service, name) for name in ("scanfit_jobs_ended_total", "process_cpu_seconds_total"))
    print(f"\n{sum(statuses.values())} requests in {warm_up} + {seconds} s: {dict(sorted(statuses.items()))}")
    print(f"{jobs:.0f} jobs, and {processor:.0f} s of processor time")
    print(f"Medians of each fifth of the run: {[round(one) for one in memory]} MB, {descriptors} descriptors")
    print(f"Peaks: {max(readings)[0]:.0f} MB, {max(one[1] for one in readings)} descriptors")
    print(f"At rest: {before[0]:.0f} then {after[0]:.0f} MB resident, {before[1]:.2f} then {after[1]:.2f} MB allocated")
    print(f"At rest: {idle[1]} then {usage(service)[1]} descriptors")

    assert not [status for status in statuses if status >= "500"] and not log_lines(service, level="error")
    assert statuses["408"] and statuses["499"]
    assert after[1] <= before[1] + CACHES_MB
    assert after[0] <= before[0] + ARENA_ENDS_MB or not full  # a small run ends before the heap is trimmed
