"""The default fit on awkward tables: with gaps, wide, skewed and real."""

import importlib.util
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import peers
from program import FOLDER, PROGRAM, header, row, slowest_stop, usage
from tables import BASKETS, BINARY, GAUSSIAN, NARROW, SKEWED, WIDE, Table

# mclust is stopped once it has taken this many seconds, and half as long again as fabmix.
PATIENCE = 20.0
# Reading is the prelude: pandas can take seconds to answer Ctrl-C.
FIT_IN_PYTHON = """
import sys, pandas, fabmix
table = pandas.read_csv(sys.argv[1])
print(flush=True)
fabmix.FABMixture().fit(table)
"""


def gaps() -> None:
    header("Processor seconds of", "Its time", "Against", "Its time", "Ratio")
    paths = [replace(NARROW, gaps=share).csv(FOLDER) for share in (0.0, 0.35)]
    # In turns, so that a slow spell of the machine falls on both.
    turns = [[usage(path, "--threads", 1).processor_seconds for path in paths] for _ in range(7)]
    whole, holed = map(min, zip(*turns, strict=True))
    row("6,000 x 7 with 35% gaps", f"{holed:.2f}", "No gaps", f"{whole:.2f}", f"{holed / whole:.1f}")
    for columns in (30, 50):
        path = Table("gaussian", 2_000, columns, 4, gaps=0.1).csv(FOLDER)
        alone = usage(path).processor_seconds
        both = usage(path, "--report", FOLDER / "report.html").processor_seconds
        work = f"`fit --report` on 2,000 x {columns} with 10% gaps"
        row(work, f"{both:.1f}", "`fit`", f"{alone:.1f}", f"{both / alone:.1f}")


def growth() -> None:
    header("Default fit", "Time", "Peak memory", "K found, true", "Standard errors")
    tables = {
        "skewed": SKEWED,
        "skewed, 10 times the rows": replace(SKEWED, rows=200_000),
        "skewed, 10 times the columns": replace(SKEWED, columns=90),
        "skewed, 3% gaps": replace(SKEWED, gaps=0.03),
        "skewed, 30% gaps": replace(SKEWED, gaps=0.3),
        "wide, a tenth of the columns": replace(WIDE, columns=600),
        "wide": WIDE,
        "baskets": BASKETS,
    }
    for name, table in tables.items():
        used = usage(table.csv(FOLDER))
        counts, errors = f"{used.summary['n_components']}, {table.groups}", used.summary["error_method"]
        row(name, f"{used.seconds:.1f} s", f"{used.megabytes:.0f} MB", counts, errors)


def real(folder: Path) -> None:
    """The tables in a folder that hold measurements, and a column `label`."""
    header("Table", "Rows x columns", "fabmix", "Processor time", "Mclust()", "Ratio")
    for path in sorted(folder.glob("*.csv")):
        table = pd.read_csv(path).drop(columns="label")
        if table.shape != table.select_dtypes("number").shape or table.nunique().median() <= 12:
            continue
        used = usage(path, "--truth", "label")
        ours, busy, limit = used.seconds, used.processor_seconds, max(PATIENCE, 1.5 * used.seconds)
        theirs = peers.mclust_seconds(table.dropna(), limit)
        versus = (
            [f"over {limit:.0f} s", f"over {limit / ours:.1f}"]
            if theirs is None
            else [f"{theirs:.2f} s", f"{theirs / ours:.1f}"]
        )
        row(path.stem, f"{len(table):,} x {table.shape[1]}", f"{ours:.2f} s", f"{busy:.2f} s", *versus)


def interrupts() -> None:
    header("Slowest answer to Ctrl-C", "Program", "Python")
    for name, table in {"binary": BINARY, "gaussian": GAUSSIAN, "wide": WIDE, "baskets": BASKETS}.items():
        path = str(table.csv(FOLDER))
        slowest = [slowest_stop([str(PROGRAM), "fit", path])]
        if importlib.util.find_spec("fabmix"):
            slowest.append(slowest_stop([sys.executable, "-c", FIT_IN_PYTHON, path], has_prelude=True))
        row(name, *(f"{taken:.2f} s" for taken in slowest))
