"""What the engine calls a table's columns, in a fit and afterwards."""

import warnings
from collections.abc import Collection, Sequence
from numbers import Integral
from typing import Any


def own_names(table: Any) -> list[str] | None:
    """The names of a frame's columns. The labels 0, 1, … that pandas gives an array count as none."""
    labels = _labels(table)
    return None if labels == list(range(len(labels))) else [str(label) for label in labels]


def names_of(table: Any) -> list[str]:
    return own_names(table) or default_names(_width(table))


def default_names(count: int) -> list[str]:
    return [f"x{position}" for position in range(count)]


def is_default(name: str) -> bool:
    return name[:1] == "x" and name[1:].isdecimal()


def unused(name: str, names: Sequence[str]) -> str:
    while name in names:
        name += "_"
    return name


def match_named(table: Any, fitted: Sequence[str]) -> list[str]:
    """The names of a new table's columns, after a fit to a frame whose columns were `fitted`."""
    texts = [str(label) for label in _labels(table)]
    if own_names(table) is not None or not set(texts).isdisjoint(fitted):
        return texts
    _check_width(table, len(fitted))
    return list(fitted)


def match_unnamed(table: Any, needed: Collection[str], width: int | None) -> list[str]:
    """The same after a fit to an array. A model file keeps the `needed` names, but not the `width`."""
    own, labels = own_names(table), _labels(table)
    if own is not None:
        if all(isinstance(label, Integral) for label in labels):
            return [f"x{label}" for label in labels]
        if width is None or not set(own).isdisjoint(needed):
            return own
        _warn("X has column names and the fitted table had none, so its columns are taken by position")
    if width is not None:
        _check_width(table, width)
    elif (used := 1 + max(int(name[1:]) for name in needed)) < _width(table):
        _warn(f"X has {_width(table)} features, and the loaded model reads only the first {used}")
    return default_names(_width(table))


def _labels(table: Any) -> list[Any]:
    return list(getattr(table, "columns", ()))


def _width(table: Any) -> int:
    # The shape of a Dask DataFrame would hold a count of its rows.
    return len(table.columns) if hasattr(table, "columns") else int(table.shape[1])


def _check_width(table: Any, expected: int) -> None:
    if (width := _width(table)) != expected:
        raise ValueError(f"X has {width} features, but FABMixture is expecting {expected} features as input.")


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=6)
