"""A result of many shapes, each with a row in the report, in Chromium on the same cores as the service.

"Open" runs from going to the job's address until its table and view are built. The others are the handling of a click
or a key. Draw calls are left out, as they are a graphics card's work.
"""

import json
import subprocess

from service import ROOT
from transfers import milliseconds, plant_job, running

from data_folder import job_with_result  # isort: skip
from harness import box, ply  # isort: skip

ACTIONS = {"result": "Open", "select": "Select a row", "sort": "Sort", "filter": "Filter"}


def row(service, count):
    job = job_with_result(service, service.fit("cuboid", ply(box()))["result"] | plant_job(service, count)[1])
    command = ["node", ROOT / "build/dashboard/tests/time_result.js", f"http://127.0.0.1:{service.port}/", job["id"]]
    seconds = json.loads(subprocess.check_output(command))
    return [f"{count:,}", *(milliseconds(seconds[action]) for action in ACTIONS)]


def tables(trial):
    with running() as service:
        counts = (500,) if trial.quick else (500, 5_000, 50_000)
        yield "By shapes", ["Shapes", *ACTIONS.values()], [row(service, count) for count in counts]
