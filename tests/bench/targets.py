"""Every case of `tests/accept/accept.py`, each on a service of its own with default settings. A figure that misses its
target is in bold. Checks that only hold or fail are counted in one row, unless they fail.
"""

from accept import CHECKS, cases_named
from trial import measure


def rows_of(outcome):
    case = f"`{outcome.case.partition(':')[2]}`"
    for figure in outcome.figures:
        if not figure.yes_or_no:
            value = f"{figure.value:.4g}" if figure.met() else f"**{figure.value:.4g}: short**"
            yield [case, figure.name, value, figure.target(), figure.note]
        elif not figure.met():
            yield [case, figure.name, "**fails**", "", figure.note]
    if held := [figure.met() for figure in outcome.figures if figure.yes_or_no]:
        yield [case, "checks that hold", str(sum(held)), f"all {len(held)}", ""]
    if outcome.skipped:
        yield [case, "skipped", "", "", outcome.skipped]


def tables(trial):
    for check in CHECKS:
        rows = [row for outcome in measure(cases_named(check), trial) for row in rows_of(outcome)]
        yield f"`{check}`", ["Case", "Figure", "Value", "Target", "Note"], rows
