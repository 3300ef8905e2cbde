"""The tables of one analysis, which can draw themselves and write the report."""

import base64
import inspect
import io
import platform
import shutil
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from sparsomics import __version__
from sparsomics.config.messages import suggestion
from sparsomics.config.schema import report_settings
from sparsomics.config.spec import AnalysisSpec
from sparsomics.errors import InputError
from sparsomics.files import atomic
from sparsomics.models.saved import MODEL_FILE, Model
from sparsomics.notebook.blocks import Described
from sparsomics.patterns.catalogue import find_patterns
from sparsomics.results.analysis import Tables
from sparsomics.results.folder import load_results, write_results

_SHOWN = ("component", "verdict", "heldout_correlation", "heldout_variance", "variance_explained", "p_value")
_NAMES = ("sample", "feature", "label", "name")  # columns that hold numbers where the data had no names
_REPORT = "report.html"


class Validation(dict[str, pd.DataFrame]):
    """What `validate` and `analyse` return: the tables of docs/results.md by name.

    In a notebook it shows its verdicts and their figure.

    Attributes
    ----------
    model : Model
        The fit on all samples, which `sparsomics.project` applies to another cohort.
    spec : AnalysisSpec
        Every setting that was used.
    sheet : DataFrame
        The sample sheet, with any subjects and outcome.
    """

    def __init__(
        self,
        tables: Tables,
        spec: AnalysisSpec,
        model: Model,
        sheet: pd.DataFrame,
        blocks: Mapping[str, Described],
    ) -> None:
        super().__init__(tables)
        self.spec, self.model = spec, model
        quality = pd.concat({name: each.quality for name, each in blocks.items()}, names=["block"])
        self._quality = quality.reset_index()
        self.sheet = sheet.reindex(pd.Index(self._quality["sample"].unique(), name="sample"))
        self._inputs = {
            name: {
                "n_samples": len(each.quality),
                "n_features": len(each.block.features),
                "standardised": each.block.standardised,
                "below_detection": each.block.below_detection,
                "transform": "none",
            }
            for name, each in blocks.items()
        }

    def plot(self, figure: str = "strength", **options: Any) -> Any:
        """Draw one of the report's figures.

        Parameters
        ----------
        figure : str
            Such as "scores", "weights", "features" or "heatmap", for `sparsomics.plots.scores_figure`.
        **options
            That function's. `colour_by` may name a column of `sheet`.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from sparsomics import plots  # matplotlib is slow to import

        known = [name.removesuffix("_figure") for name in plots.__all__ if name.endswith("_figure")]
        known = [name for name in known if _draws_one_analysis(getattr(plots, f"{name}_figure"))]
        if figure not in known:
            raise InputError(f"There is no figure {figure!r}. {suggestion(figure, known)}")
        if isinstance(column := options.get("colour_by"), str):
            if column not in self.sheet:
                raise InputError(f"The sheet has no column {column!r}. {suggestion(column, self.sheet)}")
            options["colour_by"] = self.sheet[column]
        return getattr(plots, f"{figure}_figure")(self, **options)

    def write_report(self, path: str | Path = _REPORT, **options: Any) -> Path:
        """Write the report as one HTML file, and return its path.

        Parameters
        ----------
        path : str or Path
        **options
            Keys of the config's `report` section: `title`, `colour_by` or `hide_sample_ids`.
        """
        with TemporaryDirectory() as folder, atomic(Path(path)) as fresh:
            shutil.copyfile(self.save(Path(folder) / "results", **options) / _REPORT, fresh)
        return Path(path)

    def save(self, folder: str | Path, **options: Any) -> Path:
        """Write the tables, the model, the figures and the report, as a folder that `load_results` opens.

        Parameters
        ----------
        folder : str or Path
            It must be new or empty.
        **options
            As for `write_report`.
        """
        from sparsomics.report.page import write_report  # matplotlib is slow to import

        folder, run = Path(folder), self._run_record(options)
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise InputError(f"{folder} exists. Remove it, or name another folder.")
        sheet = self.sheet.rename(index=str, columns={"sample": "sample (sheet)"})
        cohort = {
            "samples": sheet.reset_index(),
            "quality": _with_text_names(self._quality),
            "dropped": pd.DataFrame(),
        }
        analyses = {self.spec.id: {name: _with_text_names(table) for name, table in self.items()}}
        subject, alpha = self.spec.design["subject"], self.spec.validation.alpha
        patterns = find_patterns(analyses, sheet, subject=subject, alpha=alpha)
        with atomic(folder.resolve()) as fresh:
            write_results(fresh, run, {"cohort": cohort, **analyses, "patterns": patterns})
            self.model.save(fresh / self.spec.id / MODEL_FILE)
            write_report(load_results(fresh), fresh / _REPORT)
        return folder

    def _run_record(self, options: Mapping[str, Any]) -> dict[str, Any]:
        if "gene_sets" in options:
            raise InputError("gene_sets are tested by the workflow. Leave them out, or run a config.")
        spec = self.spec.to_json()
        settings = {
            "blocks": spec["preprocess"],
            "design": spec["design"],
            "seed": spec["seed"],
            "variants": {},
            "analyses": {self.spec.id: spec},
            "report": report_settings(options),
        }
        versions = {name: metadata.version(name) for name in ("numpy", "scipy", "numba", "pandas")}
        versions = {"sparsomics": __version__, "python": platform.python_version(), **versions}
        return {"versions": versions, "settings": settings, "inputs": {"blocks": self._inputs}}

    def _verdicts(self) -> pd.DataFrame:
        return self["components"].filter(_SHOWN).set_index("component")

    def __repr__(self) -> str:
        return f"{self._verdicts().to_string(float_format='{:.3g}'.format)}\nTables: {', '.join(self)}"

    def _repr_html_(self) -> str:
        from sparsomics.plots import NothingToDraw

        table, picture = self._verdicts().to_html(float_format="{:.3g}".format), io.BytesIO()
        try:
            self.plot().savefig(picture, format="svg")
        except NothingToDraw:
            return table
        source = f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"
        return f'{table}<img src="{source}" alt="Strength on unseen samples">'


def _draws_one_analysis(draw: Any) -> bool:
    return "tables" in inspect.signature(draw).parameters


def _with_text_names(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(
        **{name: table[name].map(str, na_action="ignore") for name in _NAMES if name in table}
    )
