"""What one analysis is, apart from its data. A config and an estimator both resolve to an `AnalysisSpec`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from numbers import Integral
from typing import Any, Self

from sparsomics import defaults
from sparsomics.config.grids import PENALTIES, read_grid
from sparsomics.config.structure import (
    STRENGTHS,
    Strengths,
    read_strengths,
    refuse_combinations,
    refuse_unmet_bound,
)
from sparsomics.errors import InputError
from sparsomics.links import cca_ridge

# What each fit learns from its training rows, with the workflow's defaults. Each can differ by block.
PREPROCESS = {
    "center": defaults.CENTER,
    "scale": defaults.SCALE,
    "top_variance": defaults.WORKFLOW_TOP_VARIANCE,
    "max_missing": None,  # see `preprocessing_of`
    "impute": defaults.IMPUTE,
}
_DEFAULTS_BY_KIND: dict[str, dict[str, Any]] = {
    "spls": {"deflation": defaults.PLS_DEFLATION, "shrink": defaults.PLS_SHRINK},
    "spca": {"deflation": defaults.PCA_DEFLATION, "shrink": defaults.PCA_SHRINK},
}
_LEAST_EFFORT = {"folds": 2, "repeats": 1, "outer_folds": 2, "stability_pairs": 1, "permutations": 1}


@dataclass(frozen=True)
class Resampling:
    """The config's `validation` section."""

    folds: int = defaults.FOLDS
    repeats: int = defaults.REPEATS
    outer_folds: int = defaults.OUTER_FOLDS
    stability_pairs: int = defaults.STABILITY_PAIRS
    permutations: int = defaults.PERMUTATIONS
    alpha: float = defaults.ALPHA

    def __post_init__(self) -> None:
        for name, least in _LEAST_EFFORT.items():
            if not isinstance(value := getattr(self, name), Integral) or value < least:
                raise InputError(f"{name} is {value!r}. Give a whole number of at least {least}.")
        if not 0 < self.alpha < 1:
            raise InputError(f"alpha is {self.alpha!r}. Give a level between 0 and 1, such as 0.05.")


@dataclass(frozen=True, kw_only=True)
class AnalysisSpec:
    """Every setting of one analysis, with its default. run.json holds `to_json()` of each.

    A config key or an estimator's argument sets the field of its name, and a field of `solvers.method.Method`
    receives the one of its name.
    """

    kind: str  # "spls" or "spca"
    blocks: Sequence[str]
    model: str | None = None  # of a sparse PLS: "pair", "joint" or "outcome"

    components: int
    stops_early: bool = False  # `components` is "auto", and the number is its limit
    penalty: str
    grid: Mapping[str, Sequence[Sequence[float | None]]] | None  # see `read_grid`
    shrink: bool
    deflation: str
    n_starts: int | str = "auto"
    tol: float = defaults.TOLERANCE
    max_iter: int = defaults.MAX_ITERATIONS

    # See docs/structure.md.
    nonnegative: bool = False
    shared_features: bool = False
    strengths: Strengths = field(default_factory=dict)

    # Sparse PLS. See `sparsomics.links` for these.
    cca_ridge: float | str | None = None
    search: str | Sequence[str] = "auto"  # one of defaults.SEARCHES, or one for each component
    links: Any = None
    weighting: Any = "equal"
    panel_size: int | str = "auto"  # of an outcome's signature
    samples: str = "complete"  # or "all": a sample may lack blocks

    # Sparse PCA.
    constraint: str | None = None
    ridge: float = 0.0
    robust: bool = False
    solver: str = "auto"
    rotation: Any = None

    preprocess: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by block: see PREPROCESS
    design: Mapping[str, Any] = field(default_factory=dict)  # the column, or columns, in each role
    validation: Resampling = Resampling()
    seed: int = defaults.SEED

    # Its place in a run: the config's section, its folder, and that of the analysis which a variant repeats.
    stage: str = ""
    id: str = ""
    main_id: str = ""
    variant: str | None = None

    @property
    def is_tuned(self) -> bool:
        """Whether the data choose any of the sparsity, or the number of components."""
        grids = [
            grid for by_block in (self.grid or {}, *self.strengths.values()) for grid in by_block.values()
        ]
        return (
            self.stops_early or self.grid is None or any(len(values) > 1 for grid in grids for values in grid)
        )

    @property
    def can_flatten(self) -> bool:
        """The correlation objective already discounts modules, and PMA's deflation works on no scores."""
        return self.kind == "spls" and self.cca_ridge is None and self.deflation != "cross_covariance"

    @property
    def flattened(self) -> tuple[bool, ...]:
        """For each component, whether the settings have it searched for in the flattened blocks."""
        searches = [self.search] * self.components if isinstance(self.search, str) else self.search
        return tuple(search == "flattened" for search in searches)

    def for_blocks(self, blocks: Sequence[str], **changes: Any) -> Self:
        """Narrowed to some of the blocks, so that no other block's grid can rerun it."""
        grid = self.grid and {name: self.grid[name] for name in blocks}
        strengths = {
            setting: grids
            for setting, by_block in self.strengths.items()
            if (grids := {name: by_block[name] for name in blocks if name in by_block})
        }
        return replace(self, blocks=list(blocks), grid=grid, strengths=strengths, **changes)

    def to_json(self) -> dict[str, Any]:
        """As plain lists, mappings, numbers and text."""
        return json.loads(json.dumps(asdict(self), default=lambda array: array.tolist()))

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        """The inverse of `to_json`. A key that is left out gets its default."""
        return cls(**{**record, "validation": Resampling(**record.get("validation", {}))})


def preprocessing_of(settings: Mapping[str, Any], below_detection: bool) -> dict[str, Any]:
    """One block's PREPROCESS keys, with the defaults that depend on the nature of its gaps filled in."""
    steps = {key: settings[key] for key in PREPROCESS}
    if steps["impute"] == "auto":
        steps["impute"] = "minimum" if below_detection else "mean"
    if steps["impute"] not in defaults.MAX_MISSING:
        raise InputError(f"impute is {steps['impute']!r}. Choose auto, {' or '.join(defaults.MAX_MISSING)}.")
    if steps["max_missing"] is None:
        steps["max_missing"] = defaults.MAX_MISSING[steps["impute"]]
    return steps


def specify(kind: str, blocks: Sequence[str], options: Mapping[str, Any], place: str) -> AnalysisSpec:
    """Resolve options in the config's words. `place` is what messages call their section or estimator.

    The option `declared` lists, for each block, those of `feature_groups` and `graph` that it has.
    """
    resolved = (*PENALTIES, *STRENGTHS, "declared")
    fields = _DEFAULTS_BY_KIND[kind] | {key: value for key, value in options.items() if key not in resolved}
    fields |= read_grid(options, blocks, place)
    if fields["stops_early"] and options.get("shared_features"):  # a panel is chosen for a known number
        fields |= read_grid({**options, "components": defaults.COMPONENTS}, blocks, place)
    declared = {name: options.get("declared", {}).get(name, ()) for name in blocks}
    fields["strengths"] = read_strengths(options, declared, fields["components"], place)
    if kind == "spls":
        objective, ridge = fields.pop("objective", "covariance"), fields.pop("ridge", "auto")
        fields["cca_ridge"] = cca_ridge(objective, ridge, fields["penalty"], fields["deflation"])
    if fields.get("model") == "outcome":
        fields["deflation"] = "regression"
    if fields.get("constraint") == "none":
        del fields["constraint"]
    spec = AnalysisSpec(kind=kind, blocks=list(blocks), **fields)
    if spec.samples not in ("all", "complete"):
        raise InputError(f"samples is {spec.samples!r}. Choose all or complete.")
    if spec.ridge and spec.penalty != "l1":
        raise InputError(f"{place}.ridge adds to the l1 penalty. Set l1, or leave ridge out.")
    _check_search(spec, place)
    _check_structure(spec, place)
    return replace(spec, ridge=float(spec.ridge or 0))


def _check_structure(spec: AnalysisSpec, place: str) -> None:
    in_use = [
        name for name in ("shared_features", "nonnegative", "constraint", "ridge") if getattr(spec, name)
    ]
    in_use += [*spec.strengths, spec.penalty] + ["objective: correlation"] * (spec.cca_ridge is not None)
    refuse_combinations(in_use, place)
    for block, grid in (spec.grid or {}).items():
        if spec.shared_features and any(values != grid[0] for values in grid):
            raise InputError(
                f"{place}.shared_features needs one {spec.penalty} for all components. Give one."
            )
        bounds = spec.strengths.get("max_weight", {}).get(block, []) if spec.penalty == "keep" else []
        for candidates, counts in zip(bounds, grid, strict=False):
            refuse_unmet_bound(candidates, counts[0], f"{place}.keep is")


def _check_search(spec: AnalysisSpec, place: str) -> None:
    is_list = isinstance(spec.search, list | tuple)
    known = set(map(str, spec.search if is_list else [spec.search])) <= set(defaults.SEARCHES)
    if spec.search != "auto" and not (known and len(spec.flattened) == spec.components):
        raise InputError(
            f"{place}.search is {spec.search!r}. Use auto, plain, flattened, or one of those two a component."
        )
    if any(spec.flattened) and not spec.can_flatten:
        raise InputError(f"{place}.search cannot be flattened with this objective or deflation. Use auto.")
