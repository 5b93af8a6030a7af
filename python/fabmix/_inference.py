"""Covariates, outcomes and the classification table, from the engine's JSON to data frames."""

import json
from typing import Any

import pandas as pd

_COEFFICIENT = ["group", "column", "level", "reference"]
_TEST = ["statistic", "degrees_of_freedom", "p_value"]


def _ends(interval: list[float] | None, prefix: str) -> dict[str, float | None]:
    return dict(zip((f"{prefix}_lower", f"{prefix}_upper"), interval or (None, None), strict=True))


def _frame(lines: list[dict[str, Any]], labels: list[str], numbers: list[str]) -> pd.DataFrame:
    return pd.DataFrame(lines, columns=[*labels, *numbers]).astype(dict.fromkeys(numbers, float))


def coefficients(covariates: str) -> pd.DataFrame | None:
    if (found := json.loads(covariates)) is None:
        return None
    lines = [
        line | _ends(line["interval"], "ci") | _ends(line["odds_ratio_interval"], "odds_ratio")
        for line in found["coefficients"]
    ]
    log_odds = ["estimate", "standard_error", "ci_lower", "ci_upper", "p_value"]
    return _frame(lines, _COEFFICIENT, [*log_odds, "odds_ratio", "odds_ratio_lower", "odds_ratio_upper"])


def covariate_tests(covariates: str) -> pd.DataFrame | None:
    found = json.loads(covariates)
    return None if found is None else _frame(found["tests"], ["column"], _TEST).set_index("column")


def outcomes(described: str, owner: str) -> pd.DataFrame:
    """`owner` is "group" or "component". The tests are of the groups alone."""
    lines = [
        line | (line["test"] or {}) | {owner: index} | (one or {}) | _ends((one or {}).get("interval"), "ci")
        for line in json.loads(described)
        for index, one in enumerate(line[f"{owner}s"])
    ]
    numbers = ["value", "standard_error", "ci_lower", "ci_upper", "sd", "uncorrected", "rows"]
    return _frame(lines, ["column", "level", owner], numbers + (_TEST if owner == "group" else []))


def outcome_pairs(described: str) -> pd.DataFrame:
    lines = [
        line | pair | {"against_group": pair["groups"][0], "group": pair["groups"][1]}
        for line in json.loads(described)
        for pair in line["pairs"]
    ]
    return _frame(
        lines, ["column", "level", "group", "against_group"], ["difference", "standard_error", "p_value"]
    )


def classification(text: str) -> pd.DataFrame:
    found = json.loads(text)
    lines = [line or [None] * len(found["n_assigned"]) for line in found.pop("mean_probabilities")]
    table = pd.DataFrame(lines, dtype=float).rename_axis(index="assigned_group", columns="group")
    table.attrs = found
    return table
