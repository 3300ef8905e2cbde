"""One call on an AnnData or a MuData, which takes the design from `obs` and writes to the slots."""

import json
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from sparsomics import defaults
from sparsomics.cohort.sheet import Sheet, SheetColumn
from sparsomics.cohort.subjects import assume_subjects
from sparsomics.config.messages import suggestion
from sparsomics.errors import InputError
from sparsomics.models.inputs import Inputs, Labelled, is_mudata, labelled
from sparsomics.models.joint import JointSparsePLS, JointSparsePLSCV, SparsePLSDACV
from sparsomics.models.pca import SparsePCACV
from sparsomics.models.pls import SparsePLS, SparsePLSCV
from sparsomics.models.survival import SparsePLSSurvivalCV
from sparsomics.notebook.results import Validation
from sparsomics.notebook.validation import typed, validate_inputs
from sparsomics.results.h5mu import add_embeddings


def analyse(
    data: Any,
    model: Any = None,
    *,
    outcome: str | Mapping[str, str] | None = None,
    subject: str | Literal[False] | None = None,
    covariates: str | Sequence[str] = (),
    study: str | None = None,
    blocks: Sequence[str] | None = None,
    layer: str | Mapping[str, str] | None = None,
    key_added: str | None = None,
    **options: Any,
) -> Validation:
    """Fit and validate an AnnData or a MuData, and write the scores and weights to its slots.

    Each block gets `.obsm["X_<key>"]` (scores, with NaN for samples that were left out) and `.varm["<key>"]`
    (weights). `data.uns["<key>"]` gets the table of components and the settings. A sample without a value
    in a column of the design is left out.

    Parameters
    ----------
    data : AnnData or MuData
        Already normalised, as by `scanpy.pp.normalize_total` and `log1p`.
    model : estimator, optional
        By default the workflow's: sparse PCA of one block, sparse PLS of several or against the outcome.
    outcome : str or dict, optional
        The column of `obs` to predict. For survival, `{"time": ..., "event": ...}`.
    subject : str or False, optional
        The column of `obs` that says which samples are related. By default, as in the workflow, one that is
        named like `patient` or `litter` is used if its values repeat.
    covariates : str or list of str, optional
        Columns of `obs` to regress out.
    study : str, optional
        The column of `obs` that names each sample's study.
    blocks : list of str, optional
        The modalities of a MuData to use. By default all.
    layer : str or dict, optional
        The layer to use in place of `X`, or one for each modality by name.
    key_added : str, optional
        The key. By default "spca" or "spls".
    **options
        `rotation`, `progress` and the effort, as for `validate`.

    Returns
    -------
    Validation
        The tables of docs/results.md by name. It can also draw them, and write the report.

    Examples
    --------
    >>> import anndata
    >>> from sparsomics import SparsePLSDACV, analyse, simulate
    >>> cohort = simulate.planted_cohort(60, (200, 50), support=10, strengths=1.5)
    >>> rna = anndata.AnnData(cohort.blocks[0])
    >>> rna.obs["ill"] = cohort.factors[:, 0] > 0
    >>> results = analyse(rna, SparsePLSDACV(1), outcome="ill", permutations=99)
    >>> rna.obsm["X_spls"].shape, rna.varm["spls"].shape
    ((60, 1), (200, 1))
    """
    modalities = _modalities(data, blocks)
    covariates = [covariates] if isinstance(covariates, str) else list(covariates)
    outcomes = _outcome_columns(outcome)
    obs = _observations(data, modalities)
    designed = [name for name in (*outcomes, subject, *covariates, study) if name]
    for name in designed:
        if name not in obs:
            raise InputError(f"obs has no column {name!r}. {suggestion(name, map(str, obs))}")
        if obs[name].dtype.kind in "mM":
            raise InputError(f"{name!r} holds dates. Give numbers for a quantity, or text for batches.")
        if name in outcomes and designed.count(name) > 1:
            raise InputError(f"{name!r} is the outcome, and has another role too. Keep one.")
    sheet = typed(obs, {"covariates": covariates, "outcome": outcomes[0] if len(outcomes) == 1 else None})
    if (lacking := sheet[designed].isna().any(axis=1)).all():
        raise InputError(f"No sample has a value in each of {designed}. Fill them in.")
    if lacking.any():
        warnings.warn(f"Leaving out {lacking.sum()} samples that lack one of {designed}.", stacklevel=2)
    sheet = sheet[~lacking]
    if subject is None:
        sheet, subject = _with_assumed_subject(sheet, designed)

    used = {name: _restricted(block, sheet.index) for name, block in modalities.items()}
    y = None if not outcomes else sheet[outcomes].squeeze(axis=1)
    model = model or _default_model(len(used), y)
    given = _read(model, {name: _values(block, name, layer) for name, block in used.items()}, y)
    design = {
        "groups": sheet[subject] if subject else None,
        "covariates": sheet[covariates],
        "studies": sheet[study] if study else None,
    }
    results = validate_inputs(model, given, used, design, sheet, **options)

    key = key_added or results.spec.kind
    for name, block in modalities.items():
        block.obsm.pop(f"X_{key}_rotated", None)  # an earlier call's, which would pass for this one's
        block.varm.pop(f"{key}_rotated", None)
        add_embeddings(block, name, key, results)
    data.uns[key] = {
        "components": _storable(results["components"]),
        "settings": json.dumps(results.spec.to_json()),
    }
    return results


def _storable(table: pd.DataFrame) -> pd.DataFrame:
    """HDF5 takes no text column with gaps."""
    text = table.select_dtypes(exclude=["number", "bool"]).astype(object)
    return table.assign(**text.where(text.notna(), "").map(str).astype(object))


def _modalities(data: Any, wanted: Sequence[str] | None) -> dict[str, Any]:
    if not hasattr(data, "obs_names"):
        raise InputError(f"analyse takes an AnnData or a MuData. For a {type(data).__name__}, use validate.")
    present = dict(data.mod) if is_mudata(data) else {"x": data}
    names = [wanted] if isinstance(wanted, str) else wanted or list(present)
    for name in names:
        if name not in present:
            raise InputError(f"blocks names {name!r}, which is no modality. {suggestion(name, present)}")
        for axis in ("obs_names", "var_names"):
            if not getattr(present[name], axis).is_unique:
                raise InputError(f"The {axis} of {name!r} repeat. Call its {axis}_make_unique().")
    return {name: present[name] for name in sorted(names)}


def _outcome_columns(outcome: str | Mapping[str, str] | None) -> list[str]:
    if not isinstance(outcome, Mapping):
        return [outcome] if outcome else []
    if set(outcome) != {"time", "event"}:
        raise InputError(f"outcome has the keys {list(outcome)}. For survival, give a time and an event.")
    return [outcome["time"], outcome["event"]]


def _observations(data: Any, modalities: Mapping[str, Any]) -> pd.DataFrame:
    """A MuData's own `obs`, and then the columns that only its modalities have."""
    samples = pd.concat([block.obs_names.to_series() for block in modalities.values()]).index.unique()
    columns = dict(data.obs.reindex(samples).items())
    for name in dict.fromkeys(name for block in modalities.values() for name in block.obs):
        if name not in columns:
            values = pd.concat([block.obs[name] for block in modalities.values() if name in block.obs])
            values = values.dropna().convert_dtypes()  # so that integers stay integers beside gaps
            columns[name] = values[~values.index.duplicated()].reindex(samples)
    return pd.DataFrame(columns, samples)


def _with_assumed_subject(sheet: pd.DataFrame, designed: list[str]) -> tuple[pd.DataFrame, str | None]:
    columns = {name: SheetColumn(False, column.dropna().map(str).to_dict()) for name, column in sheet.items()}
    samples = sheet.index.tolist()
    known = Sheet(samples, "", columns, covariates=designed)
    found = assume_subjects(known, samples, lambda _: known)
    if found is None or found.subject is None:
        return sheet, None
    warnings.warn(found.notes[-1].replace("design.subject: false", "subject=False"), stacklevel=3)
    return sheet.assign(**{found.subject: pd.Series(found.columns[found.subject].values)}), found.subject


def _restricted(block: Any, samples: pd.Index) -> Any:
    return block if (kept := block.obs_names.isin(samples)).all() else block[kept]


def _values(block: Any, name: str, layer: str | Mapping[str, str] | None) -> Any:
    layer = layer.get(name) if isinstance(layer, Mapping) else layer
    if layer is not None and layer not in block.layers:
        raise InputError(f"{name!r} has no layer {layer!r}. {suggestion(layer, filter(None, block.layers))}")
    if layer is None:
        return labelled(block, name)
    return Labelled(labelled(block.layers[layer], name).matrix, block.obs_names, block.var_names)


def _default_model(n_blocks: int, y: pd.Series | pd.DataFrame | None) -> Any:
    estimator: type
    if y is None:
        estimator = {1: SparsePCACV, 2: SparsePLSCV}.get(n_blocks, JointSparsePLSCV)
    elif y.ndim == 2:
        estimator = SparsePLSSurvivalCV
    else:
        estimator = JointSparsePLSCV if y.dtype.kind == "f" else SparsePLSDACV
    return estimator("auto", top_variance=defaults.WORKFLOW_TOP_VARIANCE)


def _read(model: Any, blocks: dict[str, Labelled], y: Any) -> Inputs:
    """The estimator's inputs, under the modalities' names."""
    if isinstance(model, JointSparsePLS):
        return model.read_blocks(blocks, y)
    if y is not None or len(blocks) != (2 if isinstance(model, SparsePLS) else 1):
        given = ", ".join(blocks) + ("" if y is None else " and an outcome")
        raise InputError(f"{type(model).__name__} cannot fit {given}. Set `blocks`, or leave `model` out.")
    return Inputs(blocks)
