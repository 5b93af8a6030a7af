"""Writes the files of this folder: `python make.py PROGRAM`, with the release's program and package."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

N_ROWS = 400
N_PREDICTED = 30
NEED_THE_TABLE = ["set_aside", "classification", "dependence", "described", "changes"]
MODELS = {
    "backgrounds": "rows.csv --columns q0:q11 --distributions plain --prior fit",
    "tree": "rows.csv --columns x,y --distributions plain --components 5 --groups 3",
    "trait": "rows.csv --columns q0:q3,t0:t5 --components 2",
    "joined": "rows.csv --columns q0:q3,twin,north:west",
    "ordinal": "rows.csv --columns o0:o2 --type ordinal --components 2",
    "counts": "rows.csv --columns visits:pets --components 2 --type visits=negative-binomial"
    " --type claims=zero-inflated --type pets=count",
    "piles": "rows.csv --columns spent,x --components 2",
    "tails": "rows.csv --columns heavy,y --type student-t --components 2",
    "outliers": "rows.csv --columns wild0,wild1 --components 2",
    "covariates": "rows.csv --columns q0:q3 --components 2 --covariates age,sex"
    " --sampling-weights w --cluster unit --strata stratum",
    "names": "rows.csv --columns q0:q2,x --components 2 --names Town,Country",
    "refit": "later.csv --from names.json",
    "sparse": "shop.baskets",
}


def draw_rows(random):
    group = (random.random(N_ROWS) < 0.4).astype(int)
    trait = random.normal(size=N_ROWS)

    def noise():
        return random.normal(size=N_ROWS)

    def answers(rate):
        return (random.random(N_ROWS) < rate).astype(int)

    rows = {f"q{at}": answers(np.where(group == at % 2, 0.85, 0.15) if at < 4 else 0.3) for at in range(12)}
    rows["twin"] = rows["q0"] ^ answers(0.02)
    region = random.integers(3, size=N_ROWS)
    rows |= {name: (region == at).astype(int) for at, name in enumerate(["north", "south", "west"])}
    rows |= {f"t{at}": answers(1 / (1 + np.exp(0.8 * at - 2 - 2.5 * trait))) for at in range(6)}
    rows |= {f"o{at}": 1 + random.binomial(4, 0.25 + 0.5 * group) for at in range(3)}
    rows["visits"] = random.negative_binomial(3, 3 / (5 + 15 * group))
    rows["claims"] = random.poisson(8 - 5 * group) * answers(0.7)
    rows["pets"] = random.poisson(0.5 + 3 * group)
    rows["x"], rows["y"] = 6 * group + noise(), 4 * group + np.exp(0.6 * noise())
    rows["spent"] = np.exp(3 + 2 * group + noise()) * answers(0.75)
    rows["heavy"] = 8 * group + random.standard_t(3, N_ROWS)
    is_wild = answers(0.03)
    for name in ["wild0", "wild1"]:
        rows[name] = np.where(is_wild, random.uniform(-60, 60, N_ROWS), 7 * group + noise())
    rows["age"] = np.round(40 + 8 * group + 10 * noise()).astype(int)
    rows["sex"] = np.where(answers(0.4 + 0.2 * group), "f", "m")
    rows["w"] = random.integers(1, 4, N_ROWS)
    rows["stratum"], rows["unit"] = np.arange(N_ROWS) % 2, np.arange(N_ROWS) % 40

    table = pd.DataFrame(rows).round(2).convert_dtypes()
    for name in ["q1", "t2", "o1", "pets", "y"]:
        table[name] = table[name].mask(random.random(N_ROWS) < 0.05)
    return table


def draw_baskets(random):
    """Two kinds of shopper, each with four favourites among 24 items."""
    lines = []
    for row in range(240):
        rates = np.where(np.arange(24) // 4 == row % 2, 0.5, 0.01)
        lines.append(",".join(f"i{item}" for item in np.flatnonzero(random.random(24) < rates)))
    return "".join(f"{line}\n" for line in lines if line)


def run(line):
    return subprocess.run([sys.argv[1], *line.split()], check=True, stdout=subprocess.PIPE, text=True).stdout


def save_models():
    for name, arguments in MODELS.items():
        summary = json.loads(run(f"fit {arguments} --model {name}.json --json"))
        summary = {key: value for key, value in summary.items() if key not in NEED_THE_TABLE}
        Path(f"{name}.summary.json").write_text(json.dumps(summary, separators=(",", ":")) + "\n")
        lines = run(f"predict {name}.json {arguments.split()[0]}").splitlines(keepends=True)
        Path(f"{name}.predict.csv").write_text("".join(lines[: 1 + N_PREDICTED]))


def save_pickle():
    from fabmix import FABMixture

    rows = pd.read_csv("rows.csv")
    model = FABMixture(
        n_components=3,
        n_groups=2,
        group_names=["Town", "Country"],
        columns=["q0:q3", "o0", "visits", "spent"],
        column_types={"o0": "ordinal", "visits": "negative-binomial"},
        covariates=["age"],
    ).fit(rows)
    Path("estimator.pickle").write_bytes(pickle.dumps(model))
    model.estimates_.to_csv("estimator.estimates.csv", index=False)
    first = rows.head(N_PREDICTED)
    pd.DataFrame(model.predict_proba(first)).add_prefix("p").assign(
        component=model.predict(first),
        group=model.predict_group(first),
        log_likelihood=model.score_samples(first),
        unusual=model.unusual(first),
    ).to_csv("estimator.predict.csv", index=False)


if __name__ == "__main__":
    random = np.random.default_rng(1)
    draw_rows(random).to_csv("rows.csv", index=False)
    draw_rows(random).loc[:199, ["q0", "q1", "q2", "x"]].to_csv("later.csv", index=False)
    Path("shop.baskets").write_text(draw_baskets(random))
    save_models()
    save_pickle()
