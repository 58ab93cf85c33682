"""Time each helper on a usual study, and on ten times that in each of five ways."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from commands import logitbook
from study import Study
from timing import Call, spell

import logitbook as lb

WAYS = ["rows", "groups", "levels", "columns", "incomplete"]
HEADER = ["Work", "Usual", "Rows", "Groups", "Levels", "Columns", "Incomplete columns"]
REPORTS = [
    "--group ward",
    "--impute 20",
    "--exposure drug --group ward",
    "--exposure drug --impute 20",
]

Prepare = Callable[[Study], Call]  # does what is not timed, and gives the call that is


def _helpers() -> dict[str, Prepare]:
    return {
        "`fit(impute=20)`": lambda s: s.imputed,
        "`fill`, `missing` and `lump`": lambda s: s.prepared,
        "A random intercept": lambda s: s.mixed,
        "A random slope": lambda s: partial(s.fit, "+ (1 + drug | ward)"),
        "Nested groups": lambda s: partial(s.fit, "+ (1 | hospital/ward)"),
        "Crossed groups": lambda s: partial(s.fit, "+ (1 | ward) + (1 | doctor)"),
        "GEE": lambda s: s.gee,
        "Two-way clusters": lambda s: partial(s.fit, cluster=["ward", "doctor"]),
        "Quasi-binomial errors": lambda s: s.quasi,
        "The lasso": lambda s: partial(s.fit, method="lasso"),
        "`anova`, mixed": lambda s: partial(lb.anova, s.mixed()),
        "`marginal_effects`, mixed": lambda s: partial(lb.marginal_effects, s.mixed()),
        "`diagnose`, imputed": lambda s: partial(lb.diagnose, s.imputed()),
        "A table of coefficients": lambda s: partial(
            lb.regression_table, s.fit(), s.gee(), style="coefficients"
        ),
        "`scores(model, data)`, GEE": lambda s: partial(lb.scores, s.gee(), s.data),
        "`cross_validate(by=)`": lambda s: partial(
            lb.cross_validate, s.fit(), s.data, by="hospital"
        ),
        "`cross_validate`, imputed": lambda s: partial(
            lb.cross_validate, s.imputed(), s.gaps
        ),
        "`cross_validate`, mixed": lambda s: partial(
            lb.cross_validate, s.mixed(), s.data
        ),
        "`cross_validate`, GEE": lambda s: partial(lb.cross_validate, s.gee(), s.data),
        "`to_sql`": lambda s: partial(s.prepared().to_sql, dialect="postgres"),
        "`to_html`": lambda s: s.prepared().to_html,
        "`from_coefficients`": lambda s: partial(
            lb.from_coefficients, s.formula, s.fit().params
        ),
    }


def _report(folder: Path, options: str, study: Study) -> Call:
    file = folder / "study.csv"
    study.gaps.round(4).to_csv(file, index=False)
    arguments = ["report", file, "--formula", study.formula, *options.split()]
    return logitbook(*arguments, out=folder / "report")


def _once(prepare: Prepare, study: Study) -> str:
    with warnings.catch_warnings(action="ignore", category=lb.LogitbookWarning):
        call = prepare(study)
        start = perf_counter()
        call()
    return spell(perf_counter() - start)


def growth() -> Iterator[list[str]]:
    usual = Study()
    larger = [replace(usual, **{way: 10 * getattr(usual, way)}) for way in WAYS]
    studies = [usual, *larger]
    for study in studies:
        _once(lambda s: s.prepared, study)  # simulates its rows, which it then keeps
    with TemporaryDirectory() as name:
        reports = {f"`report {x}`": partial(_report, Path(name), x) for x in REPORTS}
        for work, prepare in (_helpers() | reports).items():
            _once(prepare, usual)  # the first call imports what it needs
            yield [work, *(_once(prepare, study) for study in studies)]
