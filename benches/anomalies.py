"""Ranks anomalies by `unusual` and by IsolationForest, and prints the table of docs/in-use.md.

It needs what accuracy.py needs. Both methods are fitted to all the rows, with the anomalies left in.
"""

import io
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from accuracy import PROGRAM, real_tables
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

SHUTTLE = "data(Shuttle, package = 'mlbench'); write.csv(Shuttle, row.names = FALSE)"
SHARE, N_CLASSES = 0.05, 3

# A table, and which of its rows are anomalies.
Case = tuple[pd.DataFrame, Any]


def fabmix(table: pd.DataFrame) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "rows.csv")
        command = [
            str(PROGRAM),
            "fit",
            "-",
            "--keep-empty-rows",
            "--replicates",
            "0",
            "--assignments",
            str(rows),
        ]
        subprocess.run(command, input=table.to_csv(index=False), text=True, check=True, capture_output=True)
        return pd.read_csv(rows)


def areas(table: pd.DataFrame, is_anomaly: Any) -> list[float]:
    rows, numbers = fabmix(table), pd.get_dummies(table).astype(float)
    numbers = numbers.fillna(numbers.median())
    forest = IsolationForest(random_state=0).fit(numbers).score_samples(numbers)
    return [roc_auc_score(is_anomaly, score) for score in (rows["unusual"], -rows["log_likelihood"], -forest)]


def shuttle() -> Case:
    """As it is usually prepared: the class `High` is dropped, and all but the largest are anomalies."""
    text = subprocess.run(["Rscript", "-e", SHUTTLE], text=True, check=True, capture_output=True).stdout
    table = pd.read_csv(io.StringIO(text)).query("Class != 'High'")
    return table.drop(columns="Class"), table["Class"] != "Rad.Flow"


def thinned(table: pd.DataFrame, labels: Any) -> Iterator[Case]:
    """Each of the largest classes in turn is cut down to a few rows, which are the anomalies."""
    for label in labels.value_counts().index[:N_CLASSES]:
        members, others = table[labels == label], table[labels != label]
        few = members.sample(min(len(members), round(len(others) * SHARE / (1 - SHARE))), random_state=0)
        yield pd.concat([others, few]), np.arange(len(others) + len(few)) >= len(others)


def main() -> None:
    cases = {"Shuttle": [shuttle()]} | {
        name: list(thinned(*draws[0])) for name, draws in real_tables().items()
    }
    print("| Table | `unusual` | `log_likelihood` | IsolationForest |\n| --- | --- | --- | --- |")
    lines = []
    for name, draws in cases.items():
        lines.append(np.mean([areas(*case) for case in draws], axis=0))
        print("|", " | ".join([name, *(f"{area:.3f}" for area in lines[-1])]), "|", flush=True)
    print("| Mean without Shuttle |", " | ".join(f"{area:.3f}" for area in np.mean(lines[1:], axis=0)), "|")


if __name__ == "__main__":
    main()
