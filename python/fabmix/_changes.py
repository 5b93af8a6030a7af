"""What a warm start changed."""

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fabmix import _results
from fabmix._core import Model


@dataclass(frozen=True)
class Changes:
    """What `FABMixture.changes_` holds. Rows are the new ones, with their weights.

    Attributes
    ----------
    n_changed : float
        The rows that the old and the new model put in different groups.
    groups : DataFrame
        Each group's `weight_before` and `weight`, and the rows that left and joined it.
    moved : DataFrame
        For each group, the rates and means that moved most, with the `distance` in standard deviations.
    transitions : DataFrame
        The rows by their old and their new group.
    another_group : dict or None
        If the rows call for another group: the `n_groups` and the `fic_gain` of a fresh search, the `share`
        that it sets apart, and the group that most of those rows are `now_in`.
    """

    n_changed: float
    groups: pd.DataFrame
    moved: pd.DataFrame
    transitions: pd.DataFrame
    another_group: dict[str, Any] | None


def read(text: str, model: Model) -> Changes:
    found = json.loads(text)
    moved = [shift | {"group": at} for at, group in enumerate(found["groups"]) for shift in group["moved"]]
    frames = [
        pd.DataFrame(found["groups"], columns=["weight_before", "weight", "n_left", "n_joined"]).rename_axis(
            "group"
        ),
        pd.DataFrame(moved, columns=["group", "column", "level", "before", "after", "distance"]),
        pd.DataFrame(found["transitions"]).rename_axis(index="old_group", columns="group"),
    ]
    if (another := found["another_group"]) and (names := model.names()):
        another["now_in"] = names[another["now_in"]]
    groups, shifts, transitions = (_results.named(frame, model) for frame in frames)
    return Changes(found["n_changed"], groups, shifts, transitions, another)
