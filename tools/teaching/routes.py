"""Try the labs' keys with wrong and right routes that were written without them.

``labs/README.md`` describes a file of routes, and this module's command.
"""

import argparse
import io
import re
import warnings
from collections import Counter
from contextlib import redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from logitbook.course.answers import hint_for
from logitbook.course.contents import LAB_SOURCES
from logitbook.errors import LogitbookError, listing
from logitbook.progress import progress
from teaching.keys import Variant, draw_variant
from teaching.lab import CHECK, SOLUTION, Lab, choose, read_labs

ROUTES = Path("tests/labs/routes")
HEADER = re.compile(r"(\d+\.\d+) (shared|wrong|right)(?:: *(.*))?")
WANTED = {"wrong": 5, "right": 2}  # routes for each task
HINTED_SHARE = 0.8  # of wrong routes, at least, get a hint that the lab's author wrote
# What a route could change in place, and so gets a copy of.
MUTABLE = (pd.DataFrame, pd.Series, np.ndarray, np.random.Generator, list, dict, set)


@dataclass
class Route:
    """One way to do a task, and how it has fared on the variants so far."""

    task: str
    kind: str  # "wrong", "right", or "shared" for code that the routes have in common
    title: str
    code: str
    passes: int = 0
    specific: int = 0  # variants on which it got one of the lab's own hints
    hints: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        return f"{self.task} {self.kind}: {self.title}"


def read_routes(path: Path, lab: Lab) -> list[Route]:
    """Read a file of routes. Whatever comes before the first is a comment."""
    routes = []
    for block in re.split(r"^## ", path.read_text("utf-8"), flags=re.MULTILINE)[1:]:
        line, _, code = block.partition("\n")
        header = HEADER.fullmatch(line.strip())
        if not header or header[1] not in lab.points:
            raise LogitbookError(
                f"{path} has the line '## {line}'. Write '## TASK wrong: Its title', "
                f"or right or shared, where TASK is one of {listing(lab.points)}."
            )
        routes.append(Route(header[1], header[2], header[3] or "", code))
    return routes


def try_routes(lab: Lab, routes: list[Route], variants: int) -> None:
    """Run each route on the same sound variants, and tally what the key says."""
    rng = np.random.default_rng(lab.number)
    with progress(variants, "variants") as bar, threadpool_limits(1):
        for _ in range(variants):
            _try_variant(lab, routes, draw_variant(lab, rng))
            bar.update()


def _try_variant(lab: Lab, routes: list[Route], variant: Variant) -> None:
    # These are a student's variables: none of the solutions' working is among them.
    variables: dict[str, Any] = {}
    for cell in lab.notebook(variant.seed).cells:
        if cell.cell_type != "code" or SOLUTION.search(cell.source):
            continue
        check = CHECK.match(cell.source)
        if not check:
            _run(cell.source, variables)
            continue
        task = check[1]
        for route in routes:
            if route.task == task:
                _try_route(route, variables, variant)
        variables.update(variant.solved[task].values)


def _try_route(route: Route, variables: dict[str, Any], variant: Variant) -> None:
    key = variant.key[route.task]
    try:
        if route.kind == "shared":
            _run(route.code, variables)
            return
        answers = _answers(route, variables, variant.solved[route.task].values)
    except Exception as error:
        route.errors[repr(error)] += 1
        return
    hints = {name: hint_for(answers[name], key[name]) for name in key}
    route.passes += not any(hints.values())
    route.specific += any(hints[name] in key[name]["mistakes"] for name in key)
    route.hints.update(f"{name}: {hint}" for name, hint in hints.items() if hint)


def _answers(
    route: Route, variables: dict[str, Any], right: dict[str, Any]
) -> dict[str, Any]:
    """Run a route, and then put the variables back as they were."""
    before = dict(variables)
    start = right if route.kind == "wrong" else dict.fromkeys(right, ...)
    for name, value in (before | start).items():
        is_data = isinstance(value, MUTABLE) and name != "__builtins__"
        variables[name] = deepcopy(value) if is_data else value
    try:
        _run(route.code, variables)
        return {name: variables[name] for name in right}
    finally:
        variables.clear()
        variables.update(before)


def _run(code: str, variables: dict[str, Any]) -> None:
    # A student can ignore a warning, and so can a route.
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        exec(code, variables)


def flaws_of_file(lab: Lab, routes: list[Route]) -> list[str]:
    """List the routes that raised, and the tasks that have too few."""
    counts = Counter((route.task, route.kind) for route in routes)
    raised = [f"RAISES {route}: {error}" for route in routes for error in route.errors]
    return raised + [
        f"TOO FEW {task} has {counts[task, kind]} {kind} routes of {wanted}"
        for task in lab.points
        for kind, wanted in WANTED.items()
        if counts[task, kind] < wanted
    ]


def flaws_of_key(routes: list[Route], variants: int) -> list[str]:
    """List the wrong routes that passed, and the right ones that failed."""
    flaws = []
    for route in routes:
        if route.kind == "wrong" and route.passes:
            flaws.append(f"PASSES {route} ({route.passes} of {variants})")
        if route.kind == "right" and route.hints:
            failures = variants - route.passes - route.errors.total()
            hint = route.hints.most_common(1)[0][0]
            flaws.append(f"FAILS {route} ({failures} of {variants}): {hint}")
    return flaws


def hinted_share(routes: list[Route], variants: int) -> float:
    """Return the share of the wrong routes' runs that got one of the lab's hints."""
    wrong = [route for route in routes if route.kind == "wrong"]
    return sum(route.specific for route in wrong) / max(1, len(wrong) * variants)


def _print_hints(routes: list[Route], variants: int) -> None:
    for route in routes:
        if route.kind == "wrong":
            print(f"{route} (a specific hint on {route.specific} of {variants})")
            for hint, times in route.hints.most_common():
                print(f"    {times} × {hint}")


def _report(lab: Lab, path: Path, variants: int, cold: bool) -> bool:
    """Print how one lab fares, and say whether all is well."""
    routes = read_routes(path, lab)
    try_routes(lab, routes, variants)
    flaws = flaws_of_file(lab, routes)
    summary = f"{lab.name}: {len(routes)} blocks were run on {variants} variants."
    if not cold:
        _print_hints(routes, variants)
        flaws += flaws_of_key(routes, variants)
        share = hinted_share(routes, variants)
        summary += f" Of the wrong routes, {share:.0%} got a specific hint."
        if share < HINTED_SHARE:
            flaws.append(f"FEW HINTS {share:.0%}, where {HINTED_SHARE:.0%} are wanted")
    print(*flaws, summary, sep="\n", flush=True)
    return not flaws


def _print_handout(lab: Lab) -> None:
    for cell in lab.handout().cells:
        is_code = cell.cell_type == "code"
        print(f"```python\n{cell.source}\n```" if is_code else cell.source, end="\n\n")


def main(arguments: list[str] | None = None) -> int:
    """Run ``python -m teaching.routes``."""
    parser = argparse.ArgumentParser(prog="python -m teaching.routes")
    add = parser.add_argument
    add("labs", nargs="*", type=int, metavar="N", help="default: all that have routes")
    add("--variants", type=int, default=1, metavar="N", help="default: 1")
    add("--handout", action="store_true", help="print the labs without solutions")
    add("--cold", action="store_true", help="say only whether the routes run")
    add("--source", type=Path, default=LAB_SOURCES, metavar="FOLDER")
    add("--routes", type=Path, default=ROUTES, metavar="FOLDER")
    given = parser.parse_args(arguments)
    if given.variants < 1:
        parser.error("give --variants as 1 or more")
    verdicts = []
    try:
        for lab in choose(read_labs(given.source), given.labs):
            path = given.routes / f"{lab.name}.txt"
            if given.handout:
                _print_handout(lab)
            elif given.labs or path.exists():
                verdicts.append(_report(lab, path, given.variants, given.cold))
    except (LogitbookError, OSError) as error:
        parser.exit(1, f"{error}\n")
    if not verdicts and not given.handout:
        parser.exit(1, f"{given.routes} has no routes for these labs.\n")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    raise SystemExit(main())
