import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[1] / "examples/micromass.py"


@pytest.mark.slow
def test_components_of_pure_cultures_order_mixtures_of_unseen_strains(shared, tmp_path):
    command = [sys.executable, EXAMPLE, shared / "data/micromass", "--figure", tmp_path / "paths.png"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    ordering = [float(figures.split()[2]) for figures in re.findall(r"quartimin +(.*)", printed)]
    assert len(ordering) == 3
    assert min(ordering) > 0.9
    assert (tmp_path / "paths.png").exists()
