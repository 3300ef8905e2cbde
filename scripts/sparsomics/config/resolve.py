"""Putting the sections of a config together, for the main settings and for each variant."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sparsomics import defaults
from sparsomics.config import spls
from sparsomics.config.effort import refuse_too_many_fits
from sparsomics.config.grids import PENALTIES, require_block
from sparsomics.config.schema import checked
from sparsomics.config.source import read
from sparsomics.config.spec import PREPROCESS, AnalysisSpec, Resampling, specify
from sparsomics.config.structure import SOURCES
from sparsomics.errors import InputError
from sparsomics.names import analysis_id, in_variant, path_safe


def _spca_analyses(section: Mapping[str, Any], blocks: Sequence[str]) -> list[AnalysisSpec]:
    shared = specify("spca", blocks, section, "spca")
    return [shared.for_blocks([name]) for name in blocks]


# Each takes its section and the sorted block names, and lists its analyses. One that is not named
# after its blocks gives its own `id`.
STAGES = {"spls": spls.analyses, "spca": _spca_analyses}

# Two names share one folder name, which file systems limit to 255 bytes.
_LONGEST_NAME = 100


def load(config: Mapping[str, Any] | str | Path, source: str = "config") -> dict[str, Any]:
    """Resolve a config, given as a mapping or a file. `source` names a mapping in messages.

    The result has `blocks`, `samples`, `design`, `seed`, `results`, `variants`, `jobs`, `analyses`
    (by id, the main ones first) and `files` (the paths that each section names).
    """
    if not isinstance(config, Mapping):
        config, source = read(Path(config)), str(config)
    try:
        return _resolved(config)
    except InputError as error:
        raise InputError("\n".join(f"{source}: {line}" for line in str(error).splitlines())) from error


def _resolved(raw: Mapping[str, Any]) -> dict[str, Any]:
    config, files = checked(raw)
    variants = dict(sorted((config.get("variants") or {}).items()))
    _check_names("blocks", config["blocks"])
    _check_names("variants", variants)
    for name in _mapping(config.get("replication")).get("blocks", []):
        require_block(name, list(config["blocks"]), "replication.blocks")
    for name in config.get("impute_blocks") or []:
        require_block(name, list(config["blocks"]), "impute_blocks")

    analyses = _analyses(config, None)
    for name, changes in variants.items():
        try:
            analyses |= _variant_analyses(config, name, changes)
        except InputError as error:
            raise InputError(f"in variants.{name}, {error}") from error
    if not analyses:
        raise InputError("there is nothing to analyse. Turn spca on, or give spls two blocks.")
    refuse_too_many_fits(analyses, config["jobs"]["max_fits"])

    sections = sorted({str(place[0]) for place in files})
    return {
        # Sections that need no resolving, such as `jobs`, pass through as the schema filled them.
        **{key: value for key, value in config.items() if key not in (*STAGES, "preprocess", "validation")},
        "blocks": _blocks(config),
        "samples": config.get("samples"),
        "design": _design(config),
        "seed": config.get("seed", defaults.SEED),
        "results": str(Path(config["results"]).expanduser()),
        "variants": variants,
        "analyses": analyses,
        "files": {name: sorted({files[place] for place in files if place[0] == name}) for name in sections},
    }


def _check_names(section: str, names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if not 0 < len(path_safe(name)) <= _LONGEST_NAME:
            raise InputError(
                f"{section} has the name {name!r}, which cannot be a folder's. Use 1 to {_LONGEST_NAME} "
                "plain letters and digits, or fewer of other characters."
            )
        if (twin := seen.setdefault(name.casefold(), name)) != name:
            raise InputError(
                f"{section} has both {twin!r} and {name!r}, which some disks cannot tell apart. Rename one."
            )


def _blocks(config: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    shared = {"transform": None, **PREPROCESS, **(config.get("preprocess") or {})}
    return {name: shared | block for name, block in sorted(config["blocks"].items())}


def _design(config: Mapping[str, Any]) -> dict[str, Any]:
    design = {"subject": None, "outcome": None, "study": None, **(config.get("design") or {})}
    if isinstance(survival := design["outcome"], Mapping):
        if survival["time"] == survival["event"]:
            raise InputError(
                f"design.outcome has {survival['time']!r} as both time and event. Name two columns."
            )
        design |= {"outcome": survival["time"], "event": survival["event"]}
    covariates = design.get("covariates") or []
    design["covariates"] = sorted({covariates} if isinstance(covariates, str) else set(covariates))
    for role in ("subject", "covariates", "outcome", "study"):
        if design[role] and config.get("samples") is None:
            raise InputError(f"design.{role} names a column, but there is no sample sheet. Set `samples`.")
    for role in ("subject", "study"):
        if design["outcome"] and design["outcome"] == design[role]:
            raise InputError(
                f"design has {design['outcome']!r} as both the outcome and the {role}, "
                "so no held-out class would have been seen in training. Keep one role."
            )
    if both := {design["outcome"], design.get("event")} & set(design["covariates"]):
        raise InputError(
            f"design has {both.pop()!r} as both the outcome and a covariate, "
            "which would remove what is to be found. Keep one role."
        )
    return design


def _analyses(config: Mapping[str, Any], variant: str | None) -> dict[str, dict[str, Any]]:
    blocks, design = _blocks(config), _design(config)
    analyses = {}
    for stage, list_analyses in STAGES.items():
        if config.get(stage) is False:
            continue
        section = _mapping(config.get(stage)) | ({"outcome": design["outcome"]} if stage == "spls" else {})
        declared = {
            name: [key for key in SOURCES.values() if block.get(key)] for name, block in blocks.items()
        }
        found = list_analyses(section | {"declared": declared}, list(blocks))
        validation = dict(config.get("validation") or {})
        if validation.get("permutations", "auto") == "auto":
            # Enough for the smallest p-value to survive the correction across a stage's tests.
            tests = max(Counter(spec.model for spec in found).values(), default=1) if stage == "spls" else 1
            validation["permutations"] = max(defaults.PERMUTATIONS, defaults.PERMUTATIONS_PER_PAIR * tests)
        for spec in found:
            main_id = spec.id or analysis_id(spec.kind, spec.blocks)
            analyses[in_variant(main_id, variant)] = replace(
                spec,
                id=in_variant(main_id, variant),
                main_id=main_id,
                variant=variant,
                stage=stage,
                preprocess={name: {key: blocks[name][key] for key in PREPROCESS} for name in spec.blocks},
                design=design,
                seed=config.get("seed", spec.seed),
                validation=Resampling(**validation),
            ).to_json()
    return analyses


def _mapping(section: Any) -> dict[str, Any]:
    """A section's keys: none where it is absent, empty or a plain true or false."""
    return section if isinstance(section, dict) else {}


def _variant_analyses(config: Mapping[str, Any], name: str, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The analyses of each stage that the variant changes. A whole stage, as p-values are adjusted in it."""
    main, varied = _analyses(config, None), _analyses(_changed(config, changes), name)
    as_main = {a["main_id"]: a | {"id": a["main_id"], "variant": None} for a in varied.values()}
    changed = {analysis["stage"] for main_id, analysis in as_main.items() if main.get(main_id) != analysis}
    if not changed:
        raise InputError("nothing would be analysed differently. Change a setting or remove the variant.")
    return {key: analysis for key, analysis in varied.items() if analysis["stage"] in changed}


def _changed(config: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The config with a variant's keys in place of its own. A grid is replaced whole."""
    result = {**config, **changes, "blocks": dict(config["blocks"])}
    for block, keys in changes.get("blocks", {}).items():
        require_block(block, list(config["blocks"]), "blocks")
        result["blocks"][block] = config["blocks"][block] | _mapping(keys)
    for section, keys in changes.items():
        if section != "blocks" and (keys is None or keys is True or isinstance(keys, dict)):
            replaced = PENALTIES if PENALTIES.keys() & _mapping(keys).keys() else ()
            kept = {key: value for key, value in _mapping(config.get(section)).items() if key not in replaced}
            result[section] = kept | _mapping(keys)
    return result
