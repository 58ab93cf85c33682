"""Analyse a simulated study as a user would: by default, and as errors advise."""

from typing import Any

import pandas as pd

import logitbook as lb

from .study import Study

IMPUTATIONS = 10
RANDOM_TERMS = {
    "intercepts": " + (1 | cluster)",
    "slopes": " + (1 + x | cluster)",
    "nested": " + (1 | cluster/room)",
    "three levels": " + (1 | region/cluster/room)",
    "crossed": " + (1 | cluster) + (1 | period)",
}


def usual_options(study: Study) -> dict[str, Any]:
    """Tell ``fit`` of every complication that the study has."""
    options: dict[str, Any] = {"formula": study.formula}
    if study.survey:
        cluster = "cluster" if study.clusters else None
        options["survey"] = lb.Survey("weight", strata="stratum", cluster=cluster)
    elif study.dependence in RANDOM_TERMS:
        options["formula"] += RANDOM_TERMS[study.dependence]
    elif study.dependence == "two ways":
        options["cluster"] = ["cluster", "period"]
    elif study.clusters:
        options["cluster"] = "cluster"
    if study.matched:
        options["matched"] = "set"
    if study.incomplete:
        options["impute"] = IMPUTATIONS
    if study.mechanism == "auxiliary":
        options["auxiliary"] = ["proxy"]
    return options


def fit(sample: pd.DataFrame, options: dict[str, Any], seed: int) -> lb.Model:
    """Fit, and take Firth's method if an error about separation advises it."""
    if options.get("impute"):
        options = options | {"seed": seed}
    try:
        return lb.fit(data=sample, **options)
    except lb.SeparationError as error:
        if "firth" not in str(error):
            raise
        return lb.fit(data=sample, **options | {"method": "firth"})
