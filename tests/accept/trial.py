"""What every check shares: its settings, the peers, and the table of figures that it prints."""

import json
import subprocess
import tempfile
import traceback
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from public_data import DataAbsent
from service import ROOT, Refused, Service, ply

PEERS = ROOT / "build/peers"
SURVEY_ORIGIN = np.array([512_345.0, 5_412_345.0, 310.0])


@dataclass
class Trial:
    seed: int
    data: Path
    quick: bool

    def rng(self, *purpose):
        return np.random.default_rng([self.seed, zlib.crc32(repr(purpose).encode())])

    def files(self, pattern):
        found = sorted(self.data.glob(pattern))
        if not found:
            raise DataAbsent(pattern)
        return found


def add_trial_arguments(parser):
    parser.add_argument("--seed", type=int, default=0, help="of the generated scenes; the targets hold for any")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="the folder of public data")
    parser.add_argument("--quick", action="store_true", help="fewer scenes, and no timings")


@dataclass
class Figure:
    name: str
    value: float
    least: float = -np.inf
    most: float = np.inf
    note: str = ""
    yes_or_no: bool = False

    def met(self):
        return self.least <= self.value <= self.most

    def target(self):
        bounds = ((">=", self.least), ("<=", self.most))
        return ", ".join(f"{sign} {bound:g}" for sign, bound in bounds if np.isfinite(bound))

    def __str__(self):
        mark = "SHORT" if not self.met() else "ok" if self.target() else ""
        return f"  {mark:5} {self.name:58} {self.value:9.4g}  {self.target():16} {self.note}".rstrip()


def holds(name, truth, note=""):
    return Figure(name, float(bool(truth)), least=1, note="" if truth else str(note)[:200], yes_or_no=True)


def refusal(attempt):
    """The service's message if it turns `attempt` down, with a 422 at once or in the job; otherwise None."""
    try:
        attempt()
    except Refused as error:
        return str(error) if error.status == 422 else None
    return None


def peer(program, points, *options):
    """Runs a peer on a cloud, building it first if need be. Returns its JSON, and its labels if it gives any."""
    source = Path(__file__).resolve().parent / "peers"
    subprocess.run(["make", "-s", "-C", source, f"OUT={PEERS}", PEERS / program], check=True)
    with tempfile.TemporaryDirectory() as folder:
        cloud, labels = Path(folder, "cloud.ply"), Path(folder, "labels")
        cloud.write_bytes(ply(points))
        words = {"cgal_shapes": ["ransac", cloud, labels], "pcl_segments": [cloud, labels]}.get(program, [cloud])
        reply = json.loads(subprocess.check_output([PEERS / program, *words, *options]))
        return reply, np.fromfile(labels, "<i4") if labels.exists() else None


@dataclass
class Outcome:
    case: str
    figures: list = field(default_factory=list)
    skipped: str = ""  # why the case stopped early

    def add(self, figure):
        self.figures.append(figure)
        print(figure, flush=True)


def run_case(name, case, trial):
    print(name, flush=True)
    outcome = Outcome(name)
    try:
        with Service() as service:
            for figure in case(service, trial):
                outcome.add(figure)
    except DataAbsent as absent:
        outcome.skipped = str(absent)
        print(f"  skip  {absent}", flush=True)
    except Exception as error:  # one broken case must not hide the others
        if not isinstance(error, (Refused, OSError)):
            traceback.print_exc()
        outcome.add(holds(f"{name} ran to its end", False, repr(error)))
    return outcome


def measure(cases, trial):
    """Runs each case against a service of its own."""
    return [run_case(name, case, trial) for name, case in cases.items()]


def verdict(outcomes):
    figures = [figure for outcome in outcomes for figure in outcome.figures]
    short = [f"{figure.name} = {figure.value:.4g}" for figure in figures if not figure.met()]
    skipped = sum(bool(outcome.skipped) for outcome in outcomes)
    line = f"{len(short)} of {len(figures)} figures short" + (": " + "; ".join(short) if short else "")
    return line + (f" ({skipped} cases skipped for lack of data)" if skipped else "")
