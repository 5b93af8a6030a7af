"""What a pass costs on a Dask cluster, beyond its arithmetic.

    python benches/dask_overhead.py

It starts two worker processes on the loopback interface, and prints the table in docs/dask.md.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple
from unittest import mock

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster
from numpy.typing import NDArray

from fabmix import FABMixture, _dask

COMPONENTS = 10
PASSES = 20
# Enough to keep the table on the workers, and few enough that a pass is nearly all overhead.
CLUSTER_ROWS = 20_000
LOCAL_ROWS = 100_000
PARTITIONS = (2, 8, 32)


class Exchange(NamedTuple):
    """One question and one partition's answer, in bytes, and the wait for all answers."""

    question: int
    answer: int
    seconds: float


def binary(n_rows: int) -> NDArray[np.bool_]:
    random = np.random.default_rng(0)
    rates = random.uniform(0.2, 0.8, (COMPONENTS, 100))
    return random.random((n_rows, 100)) < rates[random.integers(COMPONENTS, size=n_rows)]


def gaussian(n_rows: int) -> NDArray[np.float64]:
    random = np.random.default_rng(0)
    means = random.normal(size=(COMPONENTS, 20))
    return random.normal(means[random.integers(COMPONENTS, size=n_rows)])


def fit(table: Any, passes: int) -> float:
    """The processor time of a fit that makes this many iterations and no search."""
    began = time.process_time()
    FABMixture(COMPONENTS, method="em", n_init=1, tol=0, max_iter=passes, n_threads=1).fit(table)
    return time.process_time() - began


def seconds_per_row(table: NDArray[Any]) -> float:
    """Of one pass on one thread. The difference of two fits leaves out reading and starting."""
    short, long = (min(fit(table, passes) for _ in range(3)) for passes in (PASSES, 6 * PASSES))
    return (long - short) / (5 * PASSES * len(table))


def median_exchange(table: NDArray[Any], n_partitions: int) -> Exchange:
    exchanges: list[Exchange] = []
    ask = _dask.ask

    def timed(client: Client, packed: list[Any], question: bytes) -> list[bytes]:
        began = time.perf_counter()
        answers = ask(client, packed, question)
        exchanges.append(Exchange(len(question), len(answers[0]), time.perf_counter() - began))
        return answers

    with mock.patch.object(_dask, "ask", timed):
        fit(da.from_array(table, chunks=(len(table) // n_partitions, -1)), PASSES)
    return Exchange(*map(statistics.median_low, zip(*exchanges, strict=True)))


def measure(name: str, make: Callable[[int], NDArray[Any]]) -> None:
    per_row = seconds_per_row(make(LOCAL_ROWS))
    for n_partitions in PARTITIONS:
        question, answer, seconds = median_exchange(make(CLUSTER_ROWS), n_partitions)
        overhead = seconds - per_row * CLUSTER_ROWS / 2
        # Two cores in place of one halve the arithmetic.
        even = overhead / (per_row / 2)
        print(
            f"| {name} | {n_partitions} | {question / 1e3:.1f} kB | {answer / 1e3:.1f} kB "
            f"| {overhead * 1e3:.0f} ms | {per_row * 1e9:.0f} ns | {even / 1e6:.1f} million |",
            flush=True,
        )


def main() -> None:
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster):
        print("| Columns | Partitions | Out | Back | Overhead | A row on one core | Even at |")
        print("| --- " * 7 + "|")
        measure("100 binary", binary)
        measure("20 Gaussian, full", gaussian)


if __name__ == "__main__":
    main()
