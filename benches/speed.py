"""Times fabmix beside its peers, and prints the tables of docs/speed.md.

    python benches/speed.py [PART ...] [--real FOLDER]

It needs a release build, GNU time, the packages in benches/requirements.txt and 5 GB of disk under
target/. poLCA and mclust are timed if Rscript is on the path.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
import peers
import shapes
from peers import per_iteration, seconds
from program import FOLDER, PLAIN, PROGRAM, TARGET, fit, header, row, usage
from tables import ANSWERS, BASKETS, BINARY, BOOLEANS, GAUSSIAN, PHRASES, SURVEY, Table


def iteration(table: Table, count: int, *flags: object, many: int = 105) -> float:
    """Maximum likelihood with full covariances: the work that the peers do."""
    fixed = ["--method", "em", "--components", count, "--restarts", 1, "--tol", 0, *flags]
    path = table.csv(FOLDER)
    return per_iteration(lambda n: fit(path, *fixed, "--max-iter", n), 5, many, repeats=4)


def reading(table: Table) -> tuple[float, float]:
    """Seconds to read the file, and to read, type and pack it."""
    command = ["cargo", "run", "--quiet", "--release", "--example", "reading", str(table.csv(FOLDER))]
    read, packed = subprocess.run(
        command, cwd=TARGET.parent, check=True, stdout=subprocess.PIPE
    ).stdout.split()
    return float(read), float(packed)


def milliseconds(taken: float) -> str:
    return f"{taken * 1e3:.{0 if taken >= 0.1 else 1 if taken >= 0.001 else 2}f} ms"


def iterations() -> None:
    header("One iteration", "fabmix", "Peer", "Its time", "Ratio")
    binary, gaussian = BINARY.array(FOLDER), GAUSSIAN.array(FOLDER)
    # poLCA ends with a table of all distinct rows, which takes it many minutes on the whole.
    smaller = replace(BINARY, rows=10_000)
    timers: dict[tuple[Table, int], dict[str, Callable[[], float | None]]] = {
        (BINARY, 32): {
            "StepMix": lambda: peers.stepmix_iteration(binary, 32),
            "NumPy's two f32 products": lambda: peers.matrix_products(binary, 32),
        },
        (smaller, 32): {"poLCA": lambda: peers.r_iteration("poLCA", smaller.csv(FOLDER), 32)},
        (GAUSSIAN, 16): {
            "scikit-learn": lambda: peers.scikit_learn_iteration(gaussian, 16),
            "mclust": lambda: peers.r_iteration("mclust", GAUSSIAN.csv(FOLDER), 16),
            "linfa-clustering": lambda: peers.linfa_iteration(GAUSSIAN.csv(FOLDER), 16),
        },
    }
    for (table, count), by_peer in timers.items():
        ours = iteration(table, count)
        for peer, timer in by_peer.items():
            if (theirs := timer()) is not None:
                row(
                    f"{table.kind}, {table.rows:,} rows, K = {count}",
                    milliseconds(ours),
                    peer,
                    milliseconds(theirs),
                    f"{theirs / ours:.1f}",
                )


def choosing() -> None:
    header("File to chosen K", "True K", "fabmix", "Its K", "BIC sweep", "Its K", "Ratio")
    for table in (BINARY, GAUSSIAN):
        data, began = table.array(FOLDER), time.perf_counter()
        chosen = peers.bic_sweep(data, table.kind == "binary")
        theirs = time.perf_counter() - began
        for name, flags in ((table.kind, ()), (f"{table.kind}, plain", PLAIN)):
            path = table.csv(FOLDER)
            count = usage(path, *flags).summary["n_components"]
            ours = seconds(partial(fit, path, *flags), repeats=5)
            row(name, table.groups, f"{ours:.2f} s", count, f"{theirs:.0f} s", chosen, f"{theirs / ours:.0f}")


def bootstrap() -> None:
    header("Bootstrap test on carcinoma, B = 100", "Time", "p at K = 2 to 5", "Ratio")
    path = TARGET.parent / "datasets" / "carcinoma.csv"
    command = [str(PROGRAM), "compare", str(path), "--max-components", "5", "--bootstrap", "100", "--json"]
    run = partial(subprocess.run, command, check=True, capture_output=True)
    ours, fits = seconds(run, repeats=3), json.loads(run().stdout)["fits"]
    began = time.perf_counter()
    p_values = peers.stepmix_bootstrap(pd.read_csv(path).to_numpy() - 1.0, 5, 100)
    theirs = time.perf_counter() - began
    row("fabmix", f"{ours:.2f} s", ", ".join(f"{fit['bootstrap_p']:.2f}" for fit in fits[1:]), "")
    row("StepMix", f"{theirs:.0f} s", ", ".join(f"{p:.2f}" for p in p_values), f"{theirs / ours:.0f}")


def files() -> None:
    header("Table", "pandas.read_csv", "Read", "Ratio", "Read and pack", "Whole job", "K found, true")
    tables = {"binary": BINARY, "gaussian": GAUSSIAN, "survey": SURVEY, "baskets": BASKETS}
    tables |= {", ".join(table.words): table for table in (ANSWERS, BOOLEANS, PHRASES)}
    for name, table in tables.items():
        theirs = seconds(partial(pd.read_csv, table.csv(FOLDER)), repeats=5)
        (read, packed), whole = reading(table), seconds(partial(fit, table.csv(FOLDER), *PLAIN), repeats=5)
        counts = f"{usage(table.csv(FOLDER), *PLAIN).summary['n_components']}, {table.groups}"
        times = [milliseconds(taken) for taken in (theirs, read, packed, whole)]
        row(name, *times[:2], f"{theirs / read:.1f}", *times[2:], counts)


def threads() -> None:
    header("One iteration", "One thread", "Two threads", "Ratio")
    for table, count in ((BINARY, 32), (GAUSSIAN, 16)):
        one, two = (iteration(table, count, "--threads", n) for n in (1, 2))
        row(f"{table.kind}, K = {count}", milliseconds(one), milliseconds(two), f"{one / two:.2f}")


def scaling() -> None:
    header("Table", "One iteration, K = 12", "Whole job with assignments", "Peak memory")
    tables = {
        "binary": BINARY,
        "binary, 10 times the rows": replace(BINARY, rows=2_000_000),
        "binary, 10 times the columns": replace(BINARY, columns=1280),
        "binary, 10,000,000 rows": replace(BINARY, rows=10_000_000),
        "survey, a tenth of the rows": replace(SURVEY, rows=100_000),
        "survey": SURVEY,
        "baskets": BASKETS,
        "baskets, 4 times the ones": replace(BASKETS, ones_per_row=68),
        "baskets, a quarter of the columns": replace(BASKETS, columns=500),
    }
    for name, table in tables.items():
        assignments = FOLDER / "assignments.csv"
        used = usage(table.csv(FOLDER), *PLAIN, "--assignments", assignments)
        assignments.unlink()
        # A pass over few distinct rows needs many repeats to stand out from the noise of reading.
        many = 2005 if table.columns == SURVEY.columns else 25 if table.rows > 1e6 else 205
        row(
            name,
            milliseconds(iteration(table, 12, many=many)),
            f"{used.seconds} s",
            f"{used.megabytes:.0f} MB",
        )


def main() -> None:
    own = (choosing, bootstrap, iterations, threads, files, scaling)
    parts = {part.__name__: part for part in (*own, shapes.gaps, shapes.growth, shapes.interrupts)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--real", type=Path, metavar="FOLDER", help="time Mclust() on its labelled tables")
    arguments = parser.parse_args()
    names = arguments.parts or ([] if arguments.real else list(parts))
    if unknown := set(names) - set(parts):
        parser.error(f"there is no part named {unknown.pop()}")
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name in names:
        parts[name]()
    if arguments.real:
        shapes.real(arguments.real)


if __name__ == "__main__":
    main()
