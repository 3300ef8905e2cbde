"""Where the package and the workflow's own files are, in a checkout or an installed wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# The wheel carries the Snakefile, rules, schemas, profiles and example in `bundle`.
ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
