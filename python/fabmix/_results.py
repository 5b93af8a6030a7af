"""The engine's answers as data frames."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import take

# A rate of one of these levels needs no more than its column's name.
_YES = ("1", "true", "yes", "y")
_ESTIMATES = [
    "component",
    "column",
    "type",
    "level",
    "own",
    "estimate",
    "sd",
    "posterior_mean",
    "lower",
    "upper",
]


def estimates(summary: dict[str, Any]) -> pd.DataFrame:
    records = [
        {"component": index, "column": name, "type": profile["type"], "own": profile["own"], **figures}
        for index, component in enumerate(summary["components"])
        for name, profile in component["parameters"].items()
        for figures in _figures(profile)
    ]
    return pd.DataFrame(records, columns=_ESTIMATES)


def _figures(profile: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if profile["type"] in ("gaussian", "count"):
        yield {"estimate": profile["mean"], "sd": profile.get("sd", np.nan)}
        return
    for share in profile.get("levels", [profile]):
        lower, upper = share["interval"]
        yield share | {"estimate": share["rate"], "lower": lower, "upper": upper}


def profiles(long: pd.DataFrame) -> pd.DataFrame:
    """Estimates with a row for each component. Every component lists the same ones, in one order."""
    first = long[long["component"] == 0]
    labels = [
        f"{name}={level}"
        if kind == "categorical" or (kind == "binary" and level.lower() not in _YES)
        else name
        for name, kind, level in zip(first["column"], first["type"], first["level"], strict=True)
    ]
    wide = long["estimate"].to_numpy().reshape(-1, len(labels))
    return pd.DataFrame(wide, columns=labels).rename_axis("component")


def drawn_rows(columns: list[tuple[str, str, list[str]]], cells: NDArray[np.float64]) -> pd.DataFrame:
    decoded = {name: _decode(levels, cells[:, at]) for at, (name, _, levels) in enumerate(columns)}
    return pd.DataFrame(decoded)


def _decode(levels: list[str], cells: NDArray[np.float64]) -> Any:
    """Positions in `levels` become numbers, booleans or categories, as the levels read."""
    if not levels:
        return cells
    codes = np.nan_to_num(cells, nan=-1).astype(np.intp)
    # The level that stands for a gap is last, and is drawn as a gap.
    is_gap_level = levels[-1] == "(missing)" and not (codes == len(levels) - 1).any()
    answers = levels[:-1] if is_gap_level else levels
    numbers = pd.to_numeric(answers, errors="coerce")
    if [answer.lower() for answer in answers] == ["false", "true"]:
        return take(np.array([False, True]), codes, allow_fill=True)
    # A code such as 007 stays text.
    if all(answer in (str(number), f"{number:.0f}") for answer, number in zip(answers, numbers, strict=True)):
        return take(numbers, codes, allow_fill=True)
    return pd.Categorical.from_codes(codes, categories=pd.Index(answers))
