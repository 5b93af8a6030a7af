"""Switches off each setting of src/tuning.rs in turn, and prints the table of docs/tuning.md.

    python benches/ablation.py [SETTING ...]

It needs a release build and GNU time. A size, which cannot be off, is halved.
"""

import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import misfits
import numpy as np
import pandas as pd
from misfits import Cells, Groups, Random
from program import FOLDER, TARGET, header, row, usage

NEVER = 1e9
OFF: dict[str, object] = {
    "few": 10,
    "widest": 64,
    "sample_rows": 2048,
    "more_rows": 4096,
    "budget": 0,
    "final_budget": 0,
    "least_budget": 0,
    "reach": NEVER,
    "horizon": NEVER,
    "enough_starts": 1,
    "depth": 0,
    "tolerance": 1e-5,
    "run_iterations": 1000,
    "trial_iterations": 6,
    "settling": 2,
    "lookahead": 0,
    "newborn_rows": NEVER,
    "surprise": 0,
    "clear": 2,
    "faint": 1e-9,
    "promising": 0,
    "repeating": 0,
    "telling_rows": 0,
    "end_pile": [2, NEVER],
    "inner_pile": [2, NEVER],
    "strays": 0,
    "scores": [0, 1],
    "counts": [0, 0],
    "growth_rows": 1000,
    "rows_per_seed": NEVER,
    "worthwhile_growth": 1,
    "doubt": NEVER,
    "growth_tolerance": 0,
    "resolution": 1,
    "least_modularity": -1,
    "alone": 2,
    "valley": 0,
    "ridge": 1e-6,
    "least_lead": 0,
    "tail": 0,
    "misfit": NEVER,
    "apart": 0,
    "summary": 1000,
    "outlandish": 0,
}
LABELLED = {
    "zoo": "type",
    "votes": "Class",
    "soybean": "Class",
    "digits": "digit",
    "wine": "cultivar",
    "iris": "Species",
    "penguins": "species",
}
N_ROWS = 600


def with_ages(random: Random, groups: Groups) -> Cells:
    blobs = 5 * (groups[:, None] == np.arange(3)) + random.normal(size=(len(groups), 3))
    return np.column_stack([blobs.round(2), random.integers(18, 80, len(groups))])


def faint_classes(random: Random, groups: Groups) -> Cells:
    return np.asarray(random.random((len(groups), 12)) < random.beta(1, 1, (3, 12))[groups], dtype=int)


def two_factors(random: Random, groups: Groups) -> Cells:
    factors = np.repeat(random.normal(size=(len(groups), 2)), 6, axis=1)
    return np.asarray(random.normal(factors) > 0.4, dtype=int)


def three_telling_items(random: Random, groups: Groups) -> Cells:
    rates = np.where(np.arange(9) < 3, 0.1 + 0.8 * groups[:, None], 0.5)
    return np.asarray(random.random(rates.shape) < rates, dtype=int)


def rare_class(random: Random, groups: Groups) -> Cells:
    return np.asarray(random.random((len(groups), 60)) < random.random((4, 60))[groups], dtype=int)


THREE = [0.5, 0.3, 0.2]
# Each kind with the shares of its groups, and its rows.
SIMULATED: dict[str, tuple[Callable[[Random, Groups], Cells], list[float], int]] = {
    **{name: (draw, THREE, N_ROWS) for name, draw in misfits.KINDS.items()},
    "with ages": (with_ages, THREE, N_ROWS),
    "faint classes": (faint_classes, THREE, N_ROWS),
    "three telling items": (three_telling_items, [0.5, 0.5], N_ROWS),
    "rare class": (rare_class, [0.5, 0.3, 0.199, 0.001], 30_000),
    "two factors": (two_factors, [1.0], N_ROWS),
    "uniform": (lambda random, groups: random.random((len(groups), 2)).round(4), [1.0], N_ROWS),
}


@dataclass(frozen=True)
class Case:
    path: Path
    truth: str
    # None for a real table, whose labels are only a guide to the count.
    n_groups: int | None = None


def simulated(name: str) -> Case:
    draw, shares, n_rows = SIMULATED[name]
    random = np.random.default_rng(list(name.encode()))
    groups = random.choice(len(shares), n_rows, p=shares)
    path = FOLDER / f"ablation-{name.replace(' ', '-')}.csv"
    pd.DataFrame(draw(random, groups)).add_prefix("x").assign(label=groups).to_csv(path, index=False)
    return Case(path, "label", len(shares))


def measure(cases: list[Case], changes: dict[str, object]) -> pd.DataFrame:
    def figures(case: Case) -> dict[str, float]:
        used = usage(case.path, "--truth", case.truth, "--threads", 1, "--tuning", json.dumps(changes))
        fit = used.summary
        return {
            "ari": fit["group_ari"] if case.n_groups is None else np.nan,
            "is_right": fit["n_groups"] == case.n_groups,
            "score": (fit["fic"] - fit["guard_charge"]) / fit["n_rows"],
            "stability": min(group["stability"] for group in fit["groups"]),
            "seconds": used.processor_seconds,
        }

    with ThreadPoolExecutor(2) as pool:
        return pd.DataFrame(pool.map(figures, cases))


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    cases = [Case(TARGET.parent / "datasets" / f"{name}.csv", truth) for name, truth in LABELLED.items()]
    cases += map(simulated, SIMULATED)
    header("Setting", "Set to", "ARI", f"Right, of {len(SIMULATED)}", "Score", "Stability", "Time")
    usual = measure(cases, {})
    for name in ["", *(sys.argv[1:] or OFF)]:
        found = measure(cases, {name: OFF[name]}) if name else usual
        row(
            f"`{name}`" if name else "The defaults",
            json.dumps(OFF[name]).replace(str(NEVER), "∞") if name else "",
            f"{found.ari.mean():.3f}",
            found.is_right.sum(),
            f"{(found.score - usual.score).mean():+.3f}",
            f"{found.stability.mean():.2f}",
            f"{found.seconds.sum() / usual.seconds.sum():.2f}",
        )


if __name__ == "__main__":
    main()
