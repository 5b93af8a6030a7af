"""The simulated tables that speed is measured on."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

ROWS_AT_ONCE = 50_000
MOST_CORRELATED = 100


def _skewed(centres: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.float64]:
    """Log-normal amounts, negative binomial counts and ratings from 1 to 5, in turn."""
    cells = np.exp(3 + 0.5 * random.normal(centres))
    means = np.exp(1.5 + 0.5 * centres[:, 1::3])
    cells[:, 1::3] = random.negative_binomial(4, 4 / (4 + means))
    cells[:, 2::3] = 1 + random.binomial(4, 1 / (1 + np.exp(-0.5 * centres[:, 2::3])))
    return cells


@dataclass(frozen=True)
class Table:
    kind: Literal["binary", "gaussian", "baskets", "skewed"]
    rows: int
    columns: int
    groups: int
    ones_per_row: float = 12.0
    """For baskets: the ones that a row has apart from its group's eight favourites."""
    words: tuple[str, ...] = ()
    """How the file spells 0 and 1, if not as digits."""
    gaps: float = 0.0
    """For numbers: the share of cells that are empty."""

    def chunks(self) -> Iterator[NDArray[np.float64]]:
        random = np.random.default_rng(1)
        shape = (self.groups, self.columns)
        shares = random.dirichlet([8.0] * self.groups)
        centres = self._centres(random, shape)
        roots = random.normal(size=(*shape, self.columns + 3)) if self.is_correlated() else None
        for first in range(0, self.rows, ROWS_AT_ONCE):
            labels = random.choice(self.groups, min(ROWS_AT_ONCE, self.rows - first), p=shares)
            if not self.has_numbers():
                yield (random.random((len(labels), self.columns)) < centres[labels]).astype(np.float64)
            elif roots is not None:
                draws = random.normal(size=(len(labels), self.columns + 3)) / np.sqrt(self.columns + 3)
                yield centres[labels] + np.einsum("nij,nj->ni", roots[labels], draws)
            elif self.kind == "skewed":
                yield _skewed(centres[labels], random)
            else:
                yield random.normal(centres[labels])

    def has_numbers(self) -> bool:
        return self.kind in ("gaussian", "skewed")

    def is_correlated(self) -> bool:
        return self.kind == "gaussian" and self.columns <= MOST_CORRELATED

    def _centres(self, random: np.random.Generator, shape: tuple[int, int]) -> NDArray[np.float64]:
        if self.has_numbers():
            return random.normal(0, 1.5, shape)
        if self.kind == "binary":
            return random.uniform(0.01, 0.99, shape)
        usual = random.uniform(0.2, 1.8, self.columns) * self.ones_per_row / self.columns
        rates = np.tile(usual, (self.groups, 1))
        for group in rates:
            group[random.choice(self.columns, 8, replace=False)] = random.uniform(0.7, 0.95, 8)
        return rates

    def array(self, folder: Path) -> NDArray[np.float64]:
        """The numbers in the table's file."""
        return np.ascontiguousarray(pd.read_csv(self.csv(folder)), dtype=np.float64)

    def csv(self, folder: Path) -> Path:
        """The table as a file in `folder`, which is written unless it is there."""
        settings = self.kind, self.rows, self.columns, self.groups, f"{self.ones_per_row:g}", *self.words
        path = folder / f"{'-'.join(map(str, settings))}{f'-{self.gaps:g}' if self.gaps else ''}.csv"
        if path.exists():
            return path
        unfinished, blanks = path.with_suffix(".part"), np.random.default_rng(2)
        with unfinished.open("wb") as file:
            file.write(",".join(f"x{column}" for column in range(self.columns)).encode() + b"\n")
            for chunk in self.chunks():
                if self.has_numbers():
                    chunk[blanks.random(chunk.shape) < self.gaps] = np.nan
                    text_of_rows = pd.DataFrame(chunk).to_csv(header=False, index=False, float_format="%.5f")
                    file.write(text_of_rows.encode())
                elif self.words:
                    np.savetxt(file, np.take(self.words, chunk.astype(int)), fmt="%s", delimiter=",")
                else:
                    text = np.full((len(chunk), 2 * self.columns), ord(","), dtype=np.uint8)
                    text[:, ::2] = chunk + ord("0")
                    text[:, -1] = ord("\n")
                    file.write(text.tobytes())
        return unfinished.rename(path)


BINARY = Table("binary", 200_000, 128, 12)
GAUSSIAN = Table("gaussian", 200_000, 16, 10)
SURVEY = Table("binary", 1_000_000, 12, 4)
BASKETS = Table("baskets", 100_000, 2_000, 10)
ANSWERS = Table("binary", 200_000, 32, 6, words=("no", "yes"))
BOOLEANS = Table("binary", 200_000, 32, 6, words=("false", "true"))
PHRASES = Table("binary", 200_000, 32, 6, words=("Strongly disagree", "Strongly agree"))
NARROW = Table("gaussian", 6_000, 7, 4)
WIDE = Table("gaussian", 200, 6_000, 3)
SKEWED = Table("skewed", 20_000, 9, 3)
