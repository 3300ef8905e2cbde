"""Runs one step. The rules run it as a file, which needs no installed package."""

import gc
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

if not __package__:
    spec = spec_from_file_location("sparsomics", Path(__file__).parents[2] / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules["sparsomics"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["sparsomics"])

from sparsomics.workflow.steps.dispatch import main

status = main()
gc.freeze()  # or the exit would walk through every object
sys.exit(status)
