"""Other mixture libraries, timed on the same work."""

import contextlib
import io
import shutil
import subprocess
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.mixture import GaussianMixture
from stepmix.bootstrap import blrt_sweep
from stepmix.stepmix import StepMix

Array = NDArray[np.float64]
HERE = Path(__file__).parent

# Runs that are cut short on purpose warn that they have not converged.
warnings.simplefilter("ignore")


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest of some runs."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def per_iteration(run: Callable[[int], object], few: int, many: int, repeats: int = 1) -> float:
    """A long run less a short one, so that reading and starting cancel."""
    return (seconds(lambda: run(many), repeats) - seconds(lambda: run(few), repeats)) / (many - few)


def stepmix(count: int, **options: float) -> Any:
    return StepMix(count, measurement="binary", random_state=0, progress_bar=0, **options)


def stepmix_iteration(data: Array, count: int) -> float:
    return per_iteration(lambda n: stepmix(count, max_iter=n, abs_tol=0).fit(data), 2, 12, repeats=2)


def stepmix_bootstrap(data: Array, last: int, n_replicates: int) -> list[float]:
    """The p-value of each count from 2, with StepMix's default of one start for each fit."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        tests = blrt_sweep(stepmix(1), data, high=last, n_repetitions=n_replicates, random_state=0)
    return list(tests["p"])


def scikit_learn_iteration(data: Array, count: int) -> float:
    def run(iterations: int) -> object:
        start = "random_from_data"
        return GaussianMixture(count, max_iter=iterations, tol=0, init_params=start, random_state=0).fit(data)

    return per_iteration(run, 2, 12, repeats=2)


def matrix_products(data: Array, count: int) -> float:
    """The two single-precision products that any matrix form of an iteration needs."""
    rows = data.astype(np.float32)
    weights = np.ones((data.shape[1], count), dtype=np.float32)
    return seconds(lambda: (rows @ weights).T @ rows, repeats=10)


def bic_sweep(data: Array, binary: bool) -> int:
    """The count that BIC chooses from one start at each of 1 to 20 components."""

    def bic(count: int) -> float:
        # StepMix's default tolerance is far tighter than a sweep needs, which would flatter fabmix.
        model = stepmix(count, abs_tol=1e-3) if binary else GaussianMixture(count, random_state=0)
        return float(model.fit(data).bic(data))

    return min(range(1, 21), key=bic)


def r_iteration(package: str, table: Path, count: int) -> float | None:
    """None without R."""
    if shutil.which("Rscript") is None:
        return None
    command = ["Rscript", str(HERE / "peers.R"), package, str(table), str(count)]
    return float(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def mclust_seconds(table: pd.DataFrame, limit: float) -> float | None:
    """The time of `Mclust()` with no options, without R's start. None if it takes longer than the limit."""
    code = "library(mclust); rows <- read.csv('stdin'); cat(system.time(Mclust(rows, verbose = FALSE))[[3]])"
    text = table.to_csv(index=False)
    try:
        run = subprocess.run(
            ["Rscript", "-e", code], input=text, text=True, check=True, capture_output=True, timeout=limit + 2
        )
    except subprocess.TimeoutExpired:
        return None
    return float(run.stdout)


def linfa_iteration(table: Path, count: int) -> float:
    manifest = HERE / "linfa" / "Cargo.toml"
    command = [
        "cargo",
        "run",
        "--quiet",
        "--release",
        "--manifest-path",
        str(manifest),
        "--",
        str(table),
        str(count),
    ]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)
