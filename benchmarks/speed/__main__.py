"""Time the work that a user waits for, and write the tables in docs/performance.md.

Run ``make bench``. That page describes the options.
"""

import sys
import traceback

from inputs import SCALE
from peers import find_python_peers


def main(chosen: list[str]) -> None:
    find_python_peers()
    import commands
    import fits
    import groups
    import marks
    import methods
    from growth import growth
    from page import write
    from timing import DIFFERENT, Row

    modules = (fits, groups, methods, commands, marks)
    cases = {case.__name__: case for module in modules for case in module.CASES}
    cases["growth"] = growth
    if unknown := set(chosen) - set(cases):
        sys.exit(f"There is no case {unknown.pop()!r}. Choose from {', '.join(cases)}.")
    rows = []
    grown = []
    for name in chosen or cases:
        try:
            for row in cases[name]():
                print(*row, sep=" | ", flush=True)
                (grown if name == "growth" else rows).append(row)
        except Exception:  # One broken case must not cost the minutes of the others.
            traceback.print_exc()
            rows.append(Row(name, "", "", "", "", "**failed**"))
    if SCALE == 1 and not chosen:
        write(rows, grown)
    if any(row.verdict in (DIFFERENT, "**failed**") for row in rows):
        sys.exit("A case failed, or its peers' answers differ from ours.")


main(sys.argv[1:])
