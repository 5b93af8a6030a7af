"""Switches off each setting of src/tuning.rs in turn, and prints the table of docs/tuning.md.

    python benches/ablation.py [--real FOLDER] [SETTING ...]

It needs a release build and GNU time. A size, which cannot be off, is made smaller.
"""

import argparse
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import misfits
import numpy as np
import pandas as pd
from misfits import Cells, Groups, Random
from program import BUNDLED, FOLDER, TARGET, header, row, usage

NEVER = 1e9
OFF: dict[str, object] = {
    "few": 10,
    "widest": 64,
    "sample_rows": 2048,
    "more_rows": 4096,
    "budget": 0,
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
    "valley": [0, 0],
    "ridge": 1e-6,
    "least_lead": 0,
    "tail": 0,
    "misfit": NEVER,
    "apart": 0,
    "summary": 1000,
    "outlandish": 0,
}
LABELLED = {**BUNDLED, "penguins": "species"}
N_ROWS, N_DRAWS = 600, 2


def blobs(random: Random, groups: Groups) -> Cells:
    return np.asarray(5 * (groups[:, None] == np.arange(3)) + random.normal(size=(len(groups), 3))).round(2)


def with_ages(random: Random, groups: Groups) -> Cells:
    return np.column_stack([blobs(random, groups), random.integers(18, 80, len(groups))])


def entered_often(random: Random, groups: Groups) -> Cells:
    """Each row is one of 25 that its group has."""
    originals = blobs(random, np.repeat(np.arange(3), 25))
    return np.asarray(originals[25 * groups + random.integers(25, size=len(groups))])


def long_tails(random: Random, groups: Groups) -> Cells:
    return np.asarray(9 * (groups[:, None] == np.arange(3)) + 2 * random.lognormal(0, 0.4, (len(groups), 3)))


def scale_means(random: Random, groups: Groups) -> Cells:
    items = np.rint(blobs(random, groups)[..., None] / 2 + 2 + random.normal(size=(len(groups), 3, 3)) / 2)
    return np.asarray(items.clip(1, 5).mean(axis=2).round(2))


def many_blobs(random: Random, groups: Groups) -> Cells:
    return np.asarray(random.normal(10 * random.normal(size=(groups.max() + 1, 6))[groups]))


def faint_classes(random: Random, groups: Groups) -> Cells:
    return np.asarray(random.random((len(groups), 12)) < random.beta(1, 1, (3, 12))[groups], dtype=int)


def with_dummies(random: Random, groups: Groups) -> Cells:
    dummies = random.integers(4, size=(len(groups), 1)) == np.arange(4)
    return random.permutation(np.column_stack([faint_classes(random, groups), dummies]), axis=1)


def asked_twice(random: Random, groups: Groups) -> Cells:
    answers = faint_classes(random, groups)
    return np.column_stack([answers, np.abs(answers[:, :3] - (random.random((len(groups), 3)) < 0.05))])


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
    "clipped": (lambda random, groups: blobs(random, groups).clip(-0.5, 5.5), THREE, N_ROWS),
    "entered often": (entered_often, THREE, N_ROWS),
    "long tails": (long_tails, THREE, 6000),
    "scale means": (scale_means, THREE, N_ROWS),
    "many blobs": (many_blobs, [1 / 40] * 40, 1200),
    "with dummies": (with_dummies, THREE, N_ROWS),
    "asked twice": (asked_twice, THREE, N_ROWS),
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


def simulated(name: str, seed: int) -> Case:
    draw, shares, n_rows = SIMULATED[name]
    random = np.random.default_rng([seed, *name.encode()])
    groups = random.choice(len(shares), n_rows, p=shares)
    path = FOLDER / f"ablation-{name.replace(' ', '-')}-{seed}.csv"
    pd.DataFrame(draw(random, groups)).add_prefix("x").assign(label=groups).to_csv(path, index=False)
    return Case(path, "label", len(shares))


def measure(cases: list[Case], changes: dict[str, object]) -> pd.DataFrame:
    def figures(case: Case) -> dict[str, float]:
        used = usage(case.path, "--truth", case.truth, "--threads", 1, "--tuning", json.dumps(changes))
        fit = used.summary
        return {
            "ari": fit["group_ari"] if case.n_groups is None else np.nan,
            "is_right": fit["n_groups"] == case.n_groups,
            "n_groups": fit["n_groups"],
            "score": (fit["fic"] - fit["guard_charge"]) / fit["n_rows"],
            "stability": min(group["stability"] for group in fit["groups"]),
            "seconds": used.processor_seconds,
        }

    with ThreadPoolExecutor(2) as pool:
        return pd.DataFrame(pool.map(figures, cases))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("settings", nargs="*", metavar="SETTING", default=list(OFF))
    parser.add_argument("--real", type=Path, metavar="FOLDER", help="more tables, with a column `label`")
    arguments = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    cases = [Case(TARGET.parent / "datasets" / f"{name}.csv", truth) for name, truth in LABELLED.items()]
    cases += [Case(path, "label") for path in sorted(arguments.real.iterdir())] if arguments.real else []
    cases += [simulated(name, seed) for name in SIMULATED for seed in range(N_DRAWS)]
    right = f"Right, of {N_DRAWS * len(SIMULATED)}"
    header("Setting", "Set to", "Counts changed", "ARI", right, "Score", "Stability", "Time")
    usual = measure(cases, {})
    for name in ["", *arguments.settings]:
        found = measure(cases, {name: OFF[name]}) if name else usual
        row(
            f"`{name}`" if name else "The defaults",
            json.dumps(OFF[name]).replace(str(NEVER), "∞") if name else "",
            (found.n_groups != usual.n_groups).sum(),
            f"{found.ari.mean():.3f}",
            found.is_right.sum(),
            f"{(found.score - usual.score).mean():+.3f}",
            f"{found.stability.mean():.2f}",
            f"{found.seconds.sum() / usual.seconds.sum():.2f}",
        )


if __name__ == "__main__":
    main()
