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


def test_a_mixed_load_gives_no_5xx_and_no_growth(launch, full):
    seconds, idle_seconds = (600, 60) if full else (12, 4)
    service = launch("--idle-timeout", str(idle_seconds))
    owners = [
        (headers, service.upload(ply(box(BIG_POINTS)), "", headers)["id"]) for headers in tokens(service, *"abcd")
    ]
    service.fit("segment", ply(box()))  # starts the threads that start on first use
    eventually(lambda: metric(service, "scanfit_limit_used") == 0)
    before, kept, over = usage(service), set(leftovers(service)), threading.Event()
    with ThreadPoolExecutor(len(CLIENTS)) as threads:
        running = [
            threads.submit(run_client, Client(service, owners[seed % len(owners)], seed, over, idle_seconds), errands)
            for seed, errands in enumerate(CLIENTS)
        ]
        readings, start = [], time.monotonic()
        try:
            while len(readings) < READINGS and not over.wait(
                start + seconds * len(readings) / READINGS - time.monotonic()
            ):
                readings.append(usage(service))
        finally:
            over.set()
    for client in running:
        client.result()

    statuses = Counter()
    for one in samples(service):
        if one.name == "scanfit_http_requests_total":
            statuses[one.labels["status"]] += int(one.value)
    fifths = [readings[at : at + READINGS // 5] for at in range(0, READINGS, READINGS // 5)]
    memory, descriptors = ([statistics.median(one[column] for one in fifth) for fifth in fifths] for column in (0, 1))
    print(f"\n{sum(statuses.values())} requests in {seconds} s: {dict(sorted(statuses.items()))}")
    jobs, processor = (metric(service, name) for name in ("scanfit_jobs_ended_total", "process_cpu_seconds_total"))
    print(f"{jobs:.0f} jobs, and {processor:.0f} s of processor time")
    print(f"Medians of each fifth of the run: {[round(one) for one in memory]} MB, {descriptors} descriptors")
    print(f"Peaks: {max(readings)[0]:.0f} MB, {max(one[1] for one in readings)} descriptors")

    assert not [status for status in statuses if status >= "500"] and not log_lines(service, level="error")
    assert statuses["408"] and statuses["499"]
    eventually(lambda: metric(service, "scanfit_limit_used") == 0 and set(leftovers(service)) <= kept)
    eventually(lambda: usage(service)[1] <= before[1] and usage(service)[2] <= before[2])
    print(f"Before and after: {before[1]} and {usage(service)[1]} descriptors")
    # The heap is still finding its size in the first fifth, and for the whole of a small run.
    assert memory[-1] <= (1.1 * memory[1] if full else memory[1] + 150)
