"""Which studies are simulated. A new method joins by adding its cells here."""

from dataclasses import replace
from itertools import combinations, cycle
from typing import Any

from . import estimates, performance
from .measure import Cell
from .study import Study

COMPLICATIONS: dict[str, dict[str, Any]] = {
    "curve": {"curve": True},
    "interaction": {"interaction": True},
    "clusters": {"clusters": 40},
    "survey": {"survey": True},
    "matched": {"matched": True},
    "rare": {"rare": True},
}
INCOMPLETE = {
    "a": "0/1 exposure",
    "dose": "numeric exposure",
    "x": "numeric confounder",
    "g": "confounder's levels",
    "y": "outcome",
}
GROUPS = [10, 30, 200]
ROWS_IF_RARE = 1800  # for about 80 events


def crossing(*names: str, **more: Any) -> Cell:
    """Make the cell that has these complications, and is analysed by the defaults."""
    settings = {key: v for name in names for key, v in COMPLICATIONS[name].items()}
    study = Study(**settings | more)
    if study.rare and not study.matched:
        study = replace(study, rows=ROWS_IF_RARE)
    words = list(names)
    if study.incomplete:
        columns = " and ".join(INCOMPLETE[name] for name in study.incomplete)
        columns = columns if len(study.incomplete) == 1 else "several columns"
        words.append(f"{columns} ({study.mechanism})")
    cell = Cell(" + ".join(words) or "none", study)
    if not study.matched:
        return replace(cell, questions=(*cell.questions, estimates.risk_difference))
    if study.clusters:
        return replace(cell, refusal="cluster=", options={"cluster": None})
    if study.survey:
        route = {"survey": None, "formula": study.formula + " + offset(log(ratio))"}
        return replace(cell, refusal="offset(", options=route)
    return cell


def complete_data() -> list[Cell]:
    cells = [crossing()]
    cells += [crossing(name) for name in COMPLICATIONS]
    cells += [crossing(*pair) for pair in combinations(COMPLICATIONS, 2)]
    return [*cells, crossing("curve", "interaction", "clusters", "survey")]


def missing_values() -> list[Cell]:
    """Each column meets each complication, and so does each mechanism."""
    alone_or_with = [[], *([name] for name in COMPLICATIONS)]
    cells = [
        crossing(*names, incomplete=(column,))
        for column in INCOMPLETE
        for names in alone_or_with
    ]
    cells += [
        crossing(*names, incomplete=(column,), mechanism="MCAR")
        for names, column in zip(alone_or_with, cycle(["g", "x", "a", "dose", "y"]))
    ]
    several = ("a", "x", "g")
    return [
        *cells,
        crossing(incomplete=("y",), mechanism="auxiliary"),
        crossing("clusters", incomplete=("y",), mechanism="auxiliary"),
        crossing("curve", "interaction", "clusters", incomplete=several),
        crossing("curve", "clusters", "survey", incomplete=several),
    ]


def other_methods() -> list[Cell]:
    every = (estimates.coefficients, estimates.standardised, estimates.profiles)
    profile = (estimates.profile_limits,)
    firth = {"method": "firth"}
    small = Study(rows=200)
    rare = Study(rows=800, rare=True)
    clustered = Study(clusters=30)
    modified = {"formula": clustered.formula + " + a:rural"}
    return [
        Cell("risks and contrasts, 200 rows", small, every),
        Cell("risks and contrasts, rare", crossing("rare").study, every),
        Cell("risks and contrasts, clusters", clustered, every),
        Cell("risks and contrasts, survey", replace(clustered, survey=True), every),
        Cell("risks and contrasts, imputed", Study(incomplete=("x",)), every),
        Cell("effect modification", clustered, (estimates.modification,), modified),
        Cell("profile limits, 200 rows", small, profile),
        Cell("Firth, rare", rare, every, firth),
        Cell("Firth, rare + clusters", replace(rare, clusters=30), options=firth),
        Cell("Firth, imputed", replace(rare, incomplete=("x",)), options=firth),
        Cell("robust errors", Study(), options={"covariance": "robust"}),
    ]


def multilevel() -> list[Cell]:
    both = (estimates.coefficients, estimates.risk_difference)
    gee = {"correlation": "exchangeable"}
    cells = []
    for groups in GROUPS:
        study = Study(rows=max(600, 5 * groups), clusters=groups)
        mixed = replace(study, dependence="intercepts")
        cells += [
            Cell(f"clustered errors, {groups} groups", study, both),
            Cell(
                f"two-way errors, {groups} groups",
                replace(study, dependence="two ways"),
            ),
            Cell(f"GEE, {groups} groups", study, both, gee),
            Cell(f"random intercept, {groups} groups", mixed, both),
            Cell(
                f"random slope, {groups} groups",
                replace(study, dependence="slopes"),
                both,
            ),
        ]
    study = Study(clusters=30, curve=True, incomplete=("x",))
    mixed = replace(study, dependence="intercepts")
    nested = replace(study, dependence="nested", incomplete=())
    crossed = replace(study, dependence="crossed")
    return [
        *cells,
        Cell("GEE + curve + imputed", study, both, gee),
        Cell("random intercept + curve + imputed", mixed, both, cost=2),
        Cell("nested groups + curve", nested, both),
        Cell("crossed groups + curve", replace(crossed, incomplete=()), both),
        Cell("crossed groups + curve + imputed", crossed, both, cost=2),
    ]


def small_groups() -> list[Cell]:
    """Several random terms, with two or three outcomes a group: Laplace's hard case."""
    both = (estimates.coefficients, estimates.risk_difference)
    study = Study(rows=1_200, curve=True, group_sd=2.5)
    crossed = replace(study, clusters=500, dependence="crossed")
    studies = {
        "crossed + curve": crossed,
        "crossed + rare": replace(crossed, rows=2_400, clusters=1_000, rare=True),
        "three levels + curve": replace(study, clusters=150, dependence="three levels"),
    }
    imputed = replace(crossed, incomplete=("x",))
    return [
        *(Cell(f"small groups, {name}", s, both) for name, s in studies.items()),
        Cell("small groups, crossed + curve + imputed", imputed, both, cost=4),
    ]


def large() -> list[Cell]:
    """Studies so large that the fit takes a quicker route, and a small bias shows."""
    both = (estimates.coefficients, estimates.risk_difference)
    study = Study(rows=20_000, curve=True, interaction=True)
    grouped = replace(study, clusters=2_000)
    studies = {
        "random intercept": replace(grouped, dependence="intercepts"),
        "random slope": replace(grouped, dependence="slopes"),
        "imputed": replace(study, rows=40_000, incomplete=("a", "x", "g")),
    }
    return [Cell(f"large, {name}", s, both, cost=2) for name, s in studies.items()]


def judging() -> list[Cell]:
    """Scores and decisions on new rows."""
    questions = (performance.scores, performance.calibration, performance.decisions)
    studies = {
        "300 rows": Study(rows=300),
        "clusters": Study(clusters=40),
        "survey": Study(survey=True),
        "clusters + survey": Study(clusters=40, survey=True),
    }
    return [Cell(f"new rows, {name}", s, questions) for name, s in studies.items()]


def validating() -> list[Cell]:
    """Scores that are corrected for optimism, against the fitted model's true ones."""
    small = Study(rows=150)
    cases: dict[str, tuple[Study, dict[str, Any], int]] = {
        "150 rows": (small, {}, 1),
        "600 rows": (Study(), {}, 1),
        "almost no signal": (Study(rows=300, signal=0.2), {}, 1),
        "no signal": (Study(rows=200, signal=0), {}, 1),
        "strong signal": (replace(small, signal=2), {}, 1),
        "rare": (crossing("rare").study, {}, 1),
        "wrong shape": (Study(rows=300, curve=True), {"formula": small.formula}, 1),
        "clusters": (Study(clusters=40), {}, 1),
        "survey": (Study(survey=True), {}, 2),
        "Firth": (Study(rows=100), {"method": "firth"}, 1),
        "ridge": (small, {"method": "ridge"}, 4),
        "lasso": (small, {"method": "lasso"}, 8),
        "imputed": (Study(rows=300, incomplete=("x",), mechanism="MCAR"), {}, 4),
    }
    return [
        Cell(f"validate, {name}", study, (performance.validation,), options, cost=cost)
        for name, (study, options, cost) in cases.items()
    ]


def controls() -> list[Cell]:
    """Wrong analyses. If one of these passed, the simulation would prove nothing."""
    wrong = {
        "complete cases": (Study(incomplete=("x",)), {"impute": None}),
        "clusters ignored": (Study(clusters=30), {"cluster": None}),
        "weights ignored": (Study(survey=True), {"survey": None}),
        "curve ignored": (Study(curve=True), {"formula": Study().formula}),
    }
    return [
        Cell(name, study, options=options, control=True)
        for name, (study, options) in wrong.items()
    ]


SECTIONS = {
    "Complete data": complete_data(),
    "Missing values": missing_values(),
    "Other intervals and methods": other_methods(),
    "Groups": multilevel() + small_groups(),
    "Large studies": large(),
    "Judging a model": judging(),
    "Validation": validating(),
    "Controls, which must fail": controls(),
}
