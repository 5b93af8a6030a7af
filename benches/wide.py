"""Wide binary tables: accuracy beside Leiden and k-means, a million fingerprints, and the cost of components.

    wide.py labelled FOLDER    each table in the folder is 0/1 columns and a column `label`, as NAME.csv.gz
    wide.py million
    wide.py components

It needs a release build and GNU time, and prints the tables on wide data in docs/study.md and docs/speed.md.
"""

import argparse
import resource
import time
from pathlib import Path
from typing import Any

import igraph
import numpy as np
import pandas as pd
import program
import scipy.sparse
from bblean import BitBirch
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

N_BITS, CORE_BITS, STRAY_BITS = 2048, 50, 10
ROWS_AT_ONCE = 50_000


def leiden(points: NDArray[np.float64]) -> Any:
    links = kneighbors_graph(points, 15).tocoo()
    graph = igraph.Graph(len(points), list(zip(links.row, links.col, strict=True))).simplify()
    return graph.community_leiden("modularity", n_iterations=-1).membership


def labelled(folder: Path) -> None:
    """The peers work on 50 singular vectors of the tf-idf matrix. Their times leave out reading."""
    program.header(
        "Table", "Labels", "fabmix", "Leiden", "fabmix, told", "k-means, told", "fabmix, s", "Leiden, s"
    )
    lines = []
    for path in sorted(folder.glob("*.csv.gz")):
        table = pd.read_csv(path)
        labels = table.pop("label")
        count, ones = labels.nunique(), scipy.sparse.csr_matrix(table.to_numpy(np.int8))
        with threadpool_limits(1):
            began = time.process_time()
            points = normalize(
                TruncatedSVD(50, random_state=0).fit_transform(TfidfTransformer().fit_transform(ones))
            )
            communities = leiden(points)
            seconds = time.process_time() - began
            clusters = KMeans(count, n_init=10, random_state=0).fit_predict(points)
        free, told = (
            program.usage(path, "--truth", "label", *flags) for flags in ([], ["--groups", str(count)])
        )
        indices = [
            free.summary["group_ari"],
            adjusted_rand_score(labels, communities),
            told.summary["group_ari"],
            adjusted_rand_score(labels, clusters),
        ]
        lines.append([*indices, free.processor_seconds, seconds])
        counts = [f" ({free.summary['n_groups']})", f" ({len(set(communities))})", "", ""]
        program.row(
            f"{path.name.removesuffix('.csv.gz')}, {ones.shape[0]:,} x {ones.shape[1]:,}",
            count,
            *(f"{index:.2f}{found}" for index, found in zip(indices, counts, strict=True)),
            f"{free.processor_seconds:.1f}",
            f"{seconds:.1f}",
        )
    program.row("Mean", "", *(f"{mean:.2f}" for mean in np.mean(lines, axis=0)))


def fingerprints(n_rows: int, n_families: int) -> tuple[Path, NDArray[np.int64]]:
    """Packed bits, and each row's family. A row has 80% of its family's bits, and some others."""
    random = np.random.default_rng(1)
    cores = np.array([random.choice(N_BITS, CORE_BITS, replace=False) for _ in range(n_families)])
    families = random.choice(n_families, n_rows, p=random.dirichlet([4.0] * n_families))
    chunks = []
    for part in np.split(families, range(ROWS_AT_ONCE, n_rows, ROWS_AT_ONCE)):
        bits, rows = np.zeros((len(part), N_BITS), dtype=bool), np.arange(len(part))[:, None]
        bits[rows, cores[part]] = random.random((len(part), CORE_BITS)) < 0.8
        bits[rows, random.integers(N_BITS, size=(len(part), STRAY_BITS))] = True
        chunks.append(np.packbits(bits, axis=1))
    path = program.FOLDER / f"fingerprints-{n_rows}-{n_families}.npy"
    np.save(path, np.concatenate(chunks))
    return path, families


def million() -> None:
    path, families = fingerprints(1_000_000, 300)
    labels = path.with_suffix(".csv")
    pd.DataFrame({"family": families}).to_csv(labels, index=False)
    ours = program.usage(path, "--format", "packbits", "--beside", labels, "--truth", "family")
    program.header("Method", "Groups", "ARI", "Seconds", "Processor seconds", "MB")
    figures = (f"{figure:.0f}" for figure in (ours.seconds, ours.processor_seconds, ours.megabytes))
    program.row("fabmix", ours.summary["n_groups"], f"{ours.summary['group_ari']:.3f}", *figures)
    began, began_processor = time.perf_counter(), time.process_time()
    # With its default of 50 branches, it leaves most of these rows alone.
    birch = BitBirch(threshold=0.3, branching_factor=1000)
    clusters = birch.fit(np.load(path), n_features=N_BITS).get_assignments()
    seconds = (time.perf_counter() - began, time.process_time() - began_processor)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    index = f"{adjusted_rand_score(families, clusters):.3f}"
    program.row("BitBIRCH", len(set(clusters)), index, *(f"{figure:.0f}" for figure in (*seconds, megabytes)))


def components() -> None:
    """An iteration's time is the difference between two runs with no tolerance."""
    program.header("Rows", "20 components, ms", "200 components, ms", "Ratio")
    for n_rows in (20_000, 200_000):
        path, _ = fingerprints(n_rows, 300)

        def milliseconds(count: int, path: Path = path) -> float:
            flags = [
                "--format",
                "packbits",
                "--components",
                count,
                "--tol",
                0,
                "--replicates",
                0,
                "--max-iter",
            ]
            short, long = (program.usage(path, *flags, most).processor_seconds for most in (5, 55))
            return 1000 * (long - short) / 50

        few, many = milliseconds(20), milliseconds(200)
        program.row(f"{n_rows:,}", f"{few:.0f}", f"{many:.0f}", f"{many / few:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["labelled", "million", "components"])
    parser.add_argument("folder", nargs="?", type=Path, default=Path())
    args = parser.parse_args()
    program.FOLDER.mkdir(exist_ok=True)
    if args.part == "labelled":
        labelled(args.folder)
    elif args.part == "million":
        million()
    else:
        components()


if __name__ == "__main__":
    main()
