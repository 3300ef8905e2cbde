"""Every public name documents its parameters, and has an example that runs."""

import doctest
import inspect
import re
import subprocess
import sys
from operator import attrgetter

import pytest

import sparsomics


@pytest.mark.parametrize("name", [*sparsomics.__all__, "simulate.planted_cohort"])
def test_a_docstring_has_every_parameter_and_a_true_example(name, tmp_path, monkeypatch):
    public = attrgetter(name)(sparsomics)
    text = inspect.getdoc(public)
    entries = re.findall(r"^(\S.*?)(?: :.*)?$", text.partition("Parameters\n-")[2], re.MULTILINE)
    documented = {word.lstrip("*") for entry in entries for word in entry.split(", ")}
    assert set(inspect.signature(public).parameters) - documented == set()

    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(text, dict(vars(inspect.getmodule(public))), name, None, 0)
    assert examples.examples and "+SKIP" not in text
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0


def test_a_plain_import_reaches_the_plots_and_loads_nothing_until_then():
    program = "import sys, sparsomics; assert 'numpy' not in sys.modules; sparsomics.plots.scores_figure"
    subprocess.run([sys.executable, "-c", program], check=True)
