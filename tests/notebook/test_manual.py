import re

import pytest

from sparsomics.home import ROOT


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_librarys_page_runs_from_top_to_bottom(tmp_path, monkeypatch):
    (tmp_path / "resources").symlink_to(ROOT / "resources")
    monkeypatch.chdir(tmp_path)
    names = {}
    for program in re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL):
        exec(program, names)
    assert names["results"]["components"]["status"][0] == "holds"
    assert names["data"]["lipid"].varm["spls"].any() and (tmp_path / "mice.html").exists()
    assert (names["model"].x_weights_ == names["tuned"].x_weights_).all()
