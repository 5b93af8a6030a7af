"""Sets fabmix's groups beside those of mclust, StepMix and k-means, and prints two tables of docs/study.md.

It needs a release build, and R with mclust, mlbench and MASS. No method is told the number of groups.
"""

import os
import subprocess
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import misfits
import numpy as np
import pandas as pd
from program import BUNDLED
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from stepmix.stepmix import StepMix
from stepmix.utils import get_mixed_descriptor

HERE = Path(__file__).parent
PROGRAM = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent / "target")) / "release" / "fabmix"
COUNTS = range(1, 21)
MOST_LEVELS = 12
N_ROWS, N_SEEDS = 1200, 3
# Without a limit on iterations, mclust takes over a quarter of an hour on wdbc.
MCLUST = """library(mclust)
cat(Mclust(read.csv('stdin'), control = emControl(itmax = c(500, 20)), verbose = FALSE)$classification)"""

# Each row's group, or None if the method does not take such a table.
Method = Callable[[pd.DataFrame], Any]


def fabmix(table: pd.DataFrame) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "rows.csv")
        command = [str(PROGRAM), "fit", "-", "--keep-empty-rows", "--assignments", str(rows)]
        subprocess.run(command, input=table.to_csv(index=False), text=True, check=True, capture_output=True)
        # A row with no value has no group, which -1 stands for.
        return pd.read_csv(rows)["group"].fillna(-1)


def discrete_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table.columns if table[name].nunique() <= MOST_LEVELS]


def mclust(table: pd.DataFrame) -> Any:
    if discrete_columns(table):
        return None
    run = subprocess.run(
        ["Rscript", "-e", MCLUST], input=table.to_csv(index=False), text=True, check=True, capture_output=True
    )
    return run.stdout.split()


def stepmix(table: pd.DataFrame) -> Any:
    """The lowest BIC from three starts at each count, until three counts in a row do no better."""
    discrete = discrete_columns(table)
    numbers = table.drop(columns=discrete)
    codes = table[discrete].apply(lambda column: pd.factorize(column)[0]).replace(-1, np.nan)
    coded = pd.concat([codes, (numbers - numbers.mean()) / numbers.std()], axis=1)
    blocks = {"categorical_nan": discrete, "continuous": list(numbers.columns)}
    data, model = get_mixed_descriptor(coded, **{kind: names for kind, names in blocks.items() if names})
    best = (np.inf, 0, None)
    for count in COUNTS:
        fit = StepMix(count, measurement=model, n_init=3, abs_tol=1e-4, random_state=0, progress_bar=0).fit(
            data
        )
        if (bic := fit.bic(data)) < best[0]:
            best = (bic, count, fit.predict(data))
        elif count == best[1] + 3:
            break
    return best[2]


def kmeans(table: pd.DataFrame) -> Any:
    """The best silhouette, on standardised numbers and a 0/1 column for each level of text."""
    numbers = table.select_dtypes("number")
    scaled = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    data = pd.get_dummies(pd.concat([scaled, table.drop(columns=numbers.columns)], axis=1)).astype(float)
    fits = (KMeans(count, n_init=5, random_state=0).fit_predict(data) for count in COUNTS[1:])
    return max(fits, key=lambda labels: silhouette_score(data, labels))


METHODS: dict[str, Method] = {"fabmix": fabmix, "mclust": mclust, "StepMix": stepmix, "k-means": kmeans}


def report(title: str, cases: dict[str, list[tuple[pd.DataFrame, Any]]]) -> None:
    """A line for each case: every method's counts and mean adjusted Rand index, with the best in bold."""
    print(f"| {title} | Labels | {' | '.join(METHODS)} |\n|{' --- |' * (2 + len(METHODS))}")
    indices = pd.DataFrame(index=list(cases), columns=list(METHODS), dtype=float)
    for name, draws in cases.items():
        counts, means = {}, {}
        for method, learn in METHODS.items():
            found = [(learn(table), labels) for table, labels in draws]
            if found[0][0] is not None:
                counts[method] = ", ".join(str(len(set(groups) - {-1})) for groups, _ in found)
                means[method] = round(float(np.mean([adjusted_rand_score(*pair) for pair in found])), 2)
                indices.loc[name, method] = means[method]
        cells = dict.fromkeys(METHODS, "")
        for method, mean in means.items():
            bold = "**" if mean == max(means.values()) else ""
            cells[method] = f"{bold}{mean:.2f}{bold} ({counts[method]})"
        print(f"| {name} | {len(set(draws[0][1]))} | {' | '.join(cells.values())} |", flush=True)
    for label, lines in (("Mean", indices), ("Mean where mclust applies", indices.dropna())):
        figures = ("" if pd.isna(mean) else f"{mean:.2f}" for mean in lines.mean(skipna=False))
        print(f"| {label} | | {' | '.join(figures)} |")
    print()


def real_tables() -> dict[str, list[tuple[pd.DataFrame, Any]]]:
    tables = {
        name: pd.read_csv(HERE.parent / "datasets" / f"{name}.csv").rename(columns={label: "label"})
        for name, label in BUNDLED.items()
    }
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["Rscript", str(HERE / "labelled.R"), folder], check=True)
        tables |= {path.stem: pd.read_csv(path) for path in sorted(Path(folder).iterdir())}
    tables["zoo"] = tables["zoo"].drop(columns="animal")
    return {
        name: [(table.drop(columns="label").loc[:, table.nunique() > 1], table["label"])]
        for name, table in tables.items()
    }


def misfit_tables() -> dict[str, list[tuple[pd.DataFrame, Any]]]:
    def draw(kind: str, seed: int) -> tuple[pd.DataFrame, Any]:
        random = np.random.default_rng(seed)
        groups = random.choice(misfits.N_GROUPS, N_ROWS, p=[0.5, 0.3, 0.2])
        return pd.DataFrame(misfits.KINDS[kind](random, groups)).add_prefix("x"), groups

    return {kind: [draw(kind, seed) for seed in range(N_SEEDS)] for kind in misfits.KINDS}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    report("Table", real_tables())
    report("Misfit", misfit_tables())
