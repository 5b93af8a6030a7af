"""The engine's answers as data frames."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import take

from fabmix._core import Model

# A rate of one of these levels needs no more than its column's name.
_YES = ("1", "true", "yes", "y")
_LINE = ["column", "type", "level", "own"]
_POSTERIOR = ["posterior_mean", "lower", "upper"]
_ERRORS = ["standard_error", "ci_lower", "ci_upper"]


def estimates(model: Model, owner: Literal["component", "group"]) -> pd.DataFrame:
    """A line for each rate or mean, with the column's other parameters beside it."""
    tidy = pd.DataFrame(
        [(*line, *errors) for *line, errors in model.estimates(owner == "group")],
        columns=[owner, *_LINE, "parameter", "estimate", *_POSTERIOR, *_ERRORS],
    )
    is_average = tidy["parameter"].isin(["rate", "mean"])
    lines, further = (
        tidy[is_average].reset_index(drop=True),
        list(dict.fromkeys(["sd", *tidy["parameter"][~is_average]])),
    )
    for name in further:
        values = tidy[tidy["parameter"] == name].rename(columns={"estimate": name})
        lines = lines.merge(values[[owner, "column", name]], how="left")
    # pandas would leave None in a column without any text.
    lines["level"] = [np.nan if pd.isna(level) else level for level in lines["level"]]
    return lines[[owner, *_LINE, "estimate", "sd", *_POSTERIOR, *further[1:], *_ERRORS]]


def profiles(long: pd.DataFrame) -> pd.DataFrame:
    """Estimates with a row for each component or group. All list the same ones, in one order."""
    owner = long.columns[0]
    first = long[long[owner] == 0]
    labels = [
        f"{name}={level}"
        if kind == "categorical" or (kind == "binary" and level.lower() not in _YES)
        else name
        for name, kind, level in zip(first["column"], first["type"], first["level"], strict=True)
    ]
    wide = long["estimate"].to_numpy().reshape(-1, len(labels))
    return pd.DataFrame(wide, columns=labels).rename_axis(owner)


def groups(model: Model) -> pd.DataFrame:
    columns = ["name", "components", "weight", "size", "n_assigned", "stability", "stable", *_ERRORS]
    types = {"n_assigned": "float64", "stability": "float64", "stable": "boolean"}
    lines = [(*line, *errors) for *line, errors in model.groups()]
    return pd.DataFrame(lines, columns=columns).astype(types).rename_axis("group")


def marks(model: Model) -> pd.DataFrame:
    columns = ["group", "column", "level", "value", "elsewhere", "strength", "lift"]
    return pd.DataFrame(model.marks(), columns=columns).astype({"lift": float})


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
