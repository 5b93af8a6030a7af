"""The engine's answers as data frames."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import take

from fabmix._core import Model

# A rate of one of these levels needs no more than its column's name.
_YES = ("1", "true", "yes", "y")
_GROUPS = ("group", "against_group", "assigned_group", "old_group", "runner_up")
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
    return named(lines[[owner, *_LINE, "estimate", "sd", *_POSTERIOR, *further[1:], *_ERRORS]], model)


def profiles(long: pd.DataFrame) -> pd.DataFrame:
    """Estimates with a row for each component or group. All list the same ones, in one order."""
    owner = long.columns[0]
    first = long[long[owner] == long[owner].iloc[0]]
    labels = [
        f"{name}={level}"
        if kind == "categorical" or (kind == "binary" and level.lower() not in _YES)
        else name
        for name, kind, level in zip(first["column"], first["type"], first["level"], strict=True)
    ]
    wide = long["estimate"].to_numpy().reshape(-1, len(labels))
    return pd.DataFrame(wide, columns=labels, index=_index(long[owner]))


def _index(owners: "pd.Series[Any]") -> "pd.Index[Any]":
    distinct = owners.unique()
    return (
        pd.RangeIndex(len(distinct), name=owners.name)
        if owners.dtype.kind == "i"
        else pd.Index(distinct, name=owners.name)
    )


def named(frame: pd.DataFrame, model: Model) -> pd.DataFrame:
    """With the groups' names, if they have any, in place of their numbers."""
    if (names := model.names()) is None:
        return frame
    by_number = dict(enumerate(names))
    frame = frame.rename(
        index=by_number if frame.index.name in _GROUPS else {},
        columns=by_number if frame.columns.name in _GROUPS else {},
    )
    if frame.columns.name in _GROUPS:
        return frame
    return frame.assign(**{column: frame[column].map(by_number) for column in _GROUPS if column in frame})


def labels(groups: NDArray[np.int64], model: Model) -> NDArray[Any]:
    """The same for each row's group. A row that has none gets -1, or None among names."""
    names = model.names()
    return groups if names is None else np.array([*names, None], dtype=object)[groups]


def groups(model: Model) -> pd.DataFrame:
    columns = ["name", "components", "weight", "size", "n_assigned", "stability", "stable", *_ERRORS]
    types = {"n_assigned": "float64", "stability": "float64", "stable": "boolean"}
    lines = [(*line, *errors) for *line, errors in model.groups()]
    gains = pd.DataFrame(model.gains(), columns=["mean_ones", "loocv_gain"], dtype=float)
    return named(pd.DataFrame(lines, columns=columns).astype(types).join(gains).rename_axis("group"), model)


def marks(model: Model) -> pd.DataFrame:
    columns = ["group", "column", "level", "value", "elsewhere", "strength", "lift"]
    return named(pd.DataFrame(model.marks(), columns=columns).astype({"lift": float}), model)


def drawn_rows(columns: list[tuple[str, str, list[str]]], cells: NDArray[np.float64]) -> pd.DataFrame:
    decoded = {name: decode(levels, cells[:, at]) for at, (name, _, levels) in enumerate(columns)}
    return pd.DataFrame(decoded)


def decode(levels: list[str], cells: NDArray[np.float64]) -> Any:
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
    # A code such as 007 stays text, and so do declared levels such as `nan`, or `1` beside `1.0`.
    are_plain = all(
        text in (str(number), f"{number:.0f}") for text, number in zip(answers, numbers, strict=True)
    )
    if are_plain and len(set(numbers[np.isfinite(numbers)])) == len(answers):
        return take(numbers, codes, allow_fill=True)
    return pd.Categorical.from_codes(codes, categories=pd.Index(answers))
