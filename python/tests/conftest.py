import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

# scikit-learn skips one of its checks without this, which must be set before SciPy is imported.
os.environ["SCIPY_ARRAY_API"] = "1"

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def datasets():
    return ROOT / "datasets"


@pytest.fixture(scope="session")
def cli():
    """Runs the program that `cargo build` makes, and returns what it prints."""
    program = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug" / "fabmix"

    def run(*arguments):
        printed = subprocess.run([program, *map(str, arguments)], check=True, capture_output=True, text=True)
        return json.loads(printed.stdout) if "--json" in arguments else printed.stdout

    return run


@pytest.fixture(scope="session")
def make_people():
    """Three clear groups, in columns of every kind and with gaps. Returns the table and the groups."""

    def make(n_rows):
        random = np.random.default_rng(1)
        groups = random.choice(3, n_rows, p=[0.5, 0.3, 0.2])
        people = pd.DataFrame(
            {f"q{at}": random.random(n_rows) < np.where(groups == at % 3, 0.85, 0.15) for at in range(6)}
        )
        usual = np.array(["red", "green", "blue"])[groups]
        people["colour"] = np.where(random.random(n_rows) < 0.7, usual, "grey")
        people["height"] = random.normal(160 + 9 * groups, 3)
        people["income"] = random.normal(40 - 7 * groups, 2 + groups)
        people.loc[random.random(n_rows) < 0.05, "income"] = np.nan
        return people, groups

    return make


@pytest.fixture
def people(make_people):
    return make_people(600)[0]


@pytest.fixture(scope="session")
def make_skewed():
    """Three groups that no few normal components fit. Returns the table and the groups."""

    def make(n_rows):
        labels = np.arange(n_rows) % 3
        cells = 9 * np.eye(3)[labels] + 2 * np.random.default_rng(0).lognormal(0, 0.4, (n_rows, 3))
        return pd.DataFrame(cells, columns=["a", "b", "c"]), labels

    return make


@pytest.fixture(scope="session")
def documents():
    """Draws the words of documents of very different lengths, and their three topics."""

    def draw(n_rows):
        random, topics = np.random.default_rng(0), np.arange(n_rows) % 3
        typical = np.where(np.arange(300) // 50 == topics[:, None], 0.6, 0.04)
        odds = random.lognormal(0, 0.5, (n_rows, 1)) * typical
        return (random.random(odds.shape) < odds / (1 + odds)).astype(np.int8), topics

    return draw
