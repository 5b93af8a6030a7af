"""The Python in the docs runs."""

import re
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "page",
    ["README.md", *(f"docs/{name}.md" for name in ["python", "dask", "coming-from", "paper", "segments"])],
)
def test_a_page_runs_as_one_script(root, tmp_path, page):
    blocks = re.findall(r"^```python\n(.*?)^```", (root / page).read_text("utf-8"), re.M | re.S)
    assert blocks
    (tmp_path / "datasets").symlink_to(root / "datasets")
    (tmp_path / "page.py").write_text("\n".join(blocks), "utf-8")
    finished = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
