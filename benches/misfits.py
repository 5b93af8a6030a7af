"""Simulated tables of three groups that no plain mixture fits, drawn for given rows of each group."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

N_GROUPS = 3
Random = np.random.Generator
Groups = NDArray[np.int64]
Cells = NDArray[Any]


def _raised(groups: Groups, n_columns: int) -> Cells:
    """1 in every third column, a different third for each group."""
    return np.asarray(groups[:, None] == np.arange(n_columns) % N_GROUPS, dtype=float)


def spending(random: Random, groups: Groups) -> Cells:
    amounts = random.lognormal(3 + 1.6 * _raised(groups, 6), 0.6)
    return np.where(random.random(amounts.shape) < 0.2, 0, amounts).round(2)


def visits(random: Random, groups: Groups) -> Cells:
    means = 3 + 12 * _raised(groups, 9)
    return np.asarray(random.negative_binomial(2, 2 / (2 + means)))


def symptoms(random: Random, groups: Groups) -> Cells:
    logits = 3 * _raised(groups, 21) - 1.5 + 1.3 * random.normal(size=(len(groups), 1))
    return np.asarray(random.logistic(logits) > 0, dtype=int)


def ratings(random: Random, groups: Groups) -> Cells:
    leaning = 1.6 * _raised(groups, 12) + 0.7 * random.normal(size=(len(groups), 1))
    return np.asarray(np.rint(random.normal(2.5 + leaning, 0.8)).clip(1, 5), dtype=int)


def heavy_tails(random: Random, groups: Groups) -> Cells:
    return np.asarray(4 * _raised(groups, 6) + random.standard_t(2.5, (len(groups), 6))).round(3)


def flat_boxes(random: Random, groups: Groups) -> Cells:
    return (1.1 * _raised(groups, 3) + random.random((len(groups), 3))).round(4)


def shares(random: Random, groups: Groups) -> Cells:
    raised = _raised(groups, 6)
    return np.asarray(random.beta(0.8 + 3 * raised, 4 - 3.2 * raised)).round(4)


KINDS: dict[str, Callable[[Random, Groups], Cells]] = {
    "skewed amounts with zeros": spending,
    "overdispersed counts": visits,
    "symptoms with a severity": symptoms,
    "ratings with a leaning": ratings,
    "heavy tails in each column": heavy_tails,
    "uniform boxes": flat_boxes,
    "shares between 0 and 1": shares,
}
