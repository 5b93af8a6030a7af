"""The simulated tables that speed is measured on."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Table:
    kind: Literal["binary", "gaussian", "baskets"]
    rows: int
    columns: int
    groups: int
    ones_per_row: float = 12.0
    """For baskets: the ones that a row has apart from its group's eight favourites."""
    words: tuple[str, ...] = ()
    """How the file spells 0 and 1, if not as digits."""

    def chunks(self) -> Iterator[NDArray[np.float64]]:
        random = np.random.default_rng(1)
        shape = (self.groups, self.columns)
        shares = random.dirichlet([8.0] * self.groups)
        centres = self._centres(random, shape)
        roots = random.normal(size=(*shape, self.columns + 3)) if self.kind == "gaussian" else None
        for first in range(0, self.rows, ROWS_AT_ONCE):
            labels = random.choice(self.groups, min(ROWS_AT_ONCE, self.rows - first), p=shares)
            if roots is None:
                yield (random.random((len(labels), self.columns)) < centres[labels]).astype(np.float64)
            else:
                draws = random.normal(size=(len(labels), self.columns + 3)) / np.sqrt(self.columns + 3)
                yield centres[labels] + np.einsum("nij,nj->ni", roots[labels], draws)

    def _centres(self, random: np.random.Generator, shape: tuple[int, int]) -> NDArray[np.float64]:
        if self.kind == "gaussian":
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
        path = folder / f"{'-'.join(map(str, settings))}.csv"
        if path.exists():
            return path
        unfinished = path.with_suffix(".part")
        with unfinished.open("wb") as file:
            file.write(",".join(f"x{column}" for column in range(self.columns)).encode() + b"\n")
            for chunk in self.chunks():
                if self.kind == "gaussian":
                    np.savetxt(file, chunk, fmt="%.5f", delimiter=",")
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
