"""The Python in the docs runs. New pages are found by themselves."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def script(page):
    return "\n".join(re.findall(r"^```(?:python|py)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if script(page)]


def test_the_pages_are_found():
    assert {"README.md", "python.md", "dask.md", "coming-from.md", "paper.md", "segments.md"} <= {
        page.name for page in PAGES
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_as_one_script(datasets, tmp_path, page):
    (tmp_path / "datasets").symlink_to(datasets)
    (tmp_path / "page.py").write_text(script(page), "utf-8")
    finished = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
