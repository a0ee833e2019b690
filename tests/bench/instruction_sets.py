"""The program picks its vector kernels for the processor. Here each set that this one has is pinned in turn
(`make ISA=avx2`). The scores are those of the acceptance checks with `--quick`, and the times are over HTTP.
"""

import os
import subprocess
from dataclasses import replace
from pathlib import Path
from unittest import mock

from accept import CASES
from jobs import best_of, jobs_of
from service import ROOT, Service
from trial import measure

SETS = ("avx512f", "avx2", "sse2")
# The first figure of each stands for it, but the last row counts them all.
SCORED = ("cuboid:paper", "cuboids:store", "segment:parts", "sctnet:network", "reconstruct:changed")
ROUNDS = 3


def column(name, trial, jobs):
    subprocess.run(["make", "-s", f"-j{os.cpu_count()}", "-C", ROOT, f"ISA={name}"], check=True)
    with mock.patch.dict(os.environ, SCANFIT_BINARY=f"build/{name}/scanfit"):
        outcomes = measure({case: CASES[case] for case in SCORED}, replace(trial, quick=True))
        with Service() as service:
            cells = {f"{job.name()}, ms": f"{1000 * best_of(ROUNDS, job.over_http, service)[0]:,.0f}" for job in jobs}
    figures = [figure for outcome in outcomes for figure in outcome.figures]
    cells |= {f"`{o.case}`: {o.figures[0].name}": f"{o.figures[0].value:.4g}" for o in outcomes if o.figures}
    return cells | {f"Short, of these cases' {len(figures)} figures": str(sum(not f.met() for f in figures))}


def tables(trial):
    flags = Path("/proc/cpuinfo").read_text().split()
    count = 10_000 if trial.quick else 1_000_000
    jobs = list(jobs_of(trial, count))
    columns = {name: column(name, trial, jobs) for name in SETS if name in flags}
    if columns:
        names = next(iter(columns.values()))
        rows = [[name, *(cells.get(name, "") for cells in columns.values())] for name in names]
        yield f"Times at {count:,} points, and scores", ["", *columns], rows
