#!/usr/bin/python3 -B
"""Measures the built service against its targets."""

import argparse
import sys

import check_cuboid
import check_formats
import check_reconstruct
import check_segment
import check_service
from trial import Trial, add_trial_arguments, measure, verdict

CHECKS = {
    name: cases
    for module in (check_service, check_cuboid, check_segment, check_reconstruct, check_formats)
    for name, cases in module.CHECKS.items()
}
CASES = {f"{name}:{case.__name__}": case for name, cases in CHECKS.items() for case in cases}


def cases_named(word):
    return {name: case for name, case in CASES.items() if word in (name, name.partition(":")[0])}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", metavar="CHECK[:CASE]", help=f"{', '.join(CHECKS)}; all by default")
    add_trial_arguments(parser)
    arguments = parser.parse_args()
    chosen = {}
    for word in arguments.checks or CHECKS:
        chosen |= cases_named(word) or parser.error(f"no check {word}; there are {', '.join(CASES)}")
    outcomes = measure(chosen, Trial(arguments.seed, arguments.data, arguments.quick))
    print(verdict(outcomes))
    return all(figure.met() for outcome in outcomes for figure in outcome.figures)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
