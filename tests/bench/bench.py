"""Runs the benchmarks, and writes their tables into docs/benchmarks.md.

A section is a module here. Its docstring gives the method, and its `tables(trial)` yields each table's title, header
and rows. The page's own text, above the first section, is left as it is.
"""

import argparse
import importlib
import os
import re
from pathlib import Path

from public_data import DataAbsent
from service import ROOT
from trial import Trial, add_trial_arguments

PAGE = ROOT / "docs/benchmarks.md"
SECTIONS = {
    "peers": "Beside the peers",
    "jobs": "Jobs by size and interface",
    "dashboard": "Large results in the dashboard",
    "readers": "Reading clouds",
    "designs": "Reading designs",
    "exports": "Exports, labels and previews",
    "instruction_sets": "Instruction sets",
    "targets": "Acceptance targets",
}


def markdown_table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in line] for line in lines)
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in cells)


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}"


def section(name, trial):
    module = importlib.import_module(name)
    blocks = [
        f"## {SECTIONS[name]}",
        module.__doc__.strip(),
        f"`make bench ONLY={name}`, seed {trial.seed}, {machine()}.",
    ]
    try:
        for table in module.tables(trial):
            blocks.append(markdown_table(*table))
            print(blocks[-1], end="\n\n", flush=True)
    except DataAbsent as absent:
        blocks.append(f"The rest was skipped. It {absent}.")
    return "\n\n".join(blocks)


def published(name, page):
    found = re.search(rf"^## {SECTIONS[name]}\n.*?(?=\n\n## |\n?\Z)", page, re.MULTILINE | re.DOTALL)
    return found[0] if found else f"## {SECTIONS[name]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SECTIONS, help="one section; the others keep their figures")
    add_trial_arguments(parser)
    arguments = parser.parse_args()
    trial = Trial(arguments.seed, arguments.data, arguments.quick)
    page = PAGE.read_text()
    introduction = page.partition(f"\n## {next(iter(SECTIONS.values()))}\n")[0].strip()
    texts = [section(name, trial) if arguments.only in (None, name) else published(name, page) for name in SECTIONS]
    if not trial.quick:
        PAGE.write_text("\n\n".join([introduction, *texts]) + "\n")


if __name__ == "__main__":
    main()
