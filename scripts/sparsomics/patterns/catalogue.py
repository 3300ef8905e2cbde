"""The tables of the catalogue."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sparsomics import defaults
from sparsomics.errors import InputError
from sparsomics.patterns.description import describe
from sparsomics.patterns.findings import Analyses, Finding, findings, scores_by_block
from sparsomics.patterns.imputation import as_prepared
from sparsomics.patterns.merging import Pattern, merge
from sparsomics.patterns.scores import pattern_scores
from sparsomics.patterns.sheet import relate_to_sheet
from sparsomics.results.analysis import Tables
from sparsomics.results.schema import stacked, table_schemas

_KINDS = ["shared", "alone", "outcome"]
_EVIDENCE = ["heldout_correlation", "p_adjusted", "score_agreement", "caveats"]
_TABLES = ["summary", "patterns", "members", "scores", "features", "associations"]


def find_patterns(
    analyses: Mapping[Any, Mapping[str, pd.DataFrame]],
    sheet: pd.DataFrame | None = None,
    *,
    blocks: Any = None,
    subject: str | None = None,
    alpha: float = defaults.ALPHA,
) -> Tables:
    """Merge the components that hold, from several analyses of one cohort, into a catalogue of its patterns.

    Parameters
    ----------
    analyses : mapping of names to tables
        `load_results(...).analyses`, or what `validate` returned for each analysis. `SparsePCA` and
        `SparsePLS` leave their blocks unnamed, so key theirs by the block's name, or by the pair of names.
    sheet : DataFrame, optional
        Columns to relate to the patterns, indexed by sample.
    blocks : mapping of names to DataFrames or AnnData, or a MuData, optional
        The data. A sample that lacks a block of a pattern is then scored from all that it has.
    subject : str, optional
        Its column of subjects, if some samples are repeats.
    alpha : float
        The level at which a link adds a block to a pattern, and at which a pattern follows a column.

    Returns
    -------
    dict of DataFrame
        `summary`, `patterns`, `members`, `scores`, `features` and `associations`: see docs/results.md.

    Examples
    --------
    >>> from sparsomics import SparsePCACV, SparsePLSCV, find_patterns, simulate, validate
    >>> rna, drugs = simulate.planted_cohort(60, (40, 20), support=10, strengths=1.5).blocks
    >>> analyses = {"rna": validate(SparsePCACV(1), rna)}
    >>> analyses["rna", "drugs"] = validate(SparsePLSCV(1), rna, drugs, permutations=99)
    >>> find_patterns(analyses)["summary"]["kind"].tolist()
    ['shared']
    """
    if not analyses or any(isinstance(tables, pd.DataFrame) for tables in analyses.values()):
        raise InputError("Give the analyses by name, as in find_patterns({'pair': validate(...)}).")
    analyses = dict(
        _named(key, tables) for key, tables in analyses.items() if not str(key).startswith("variants/")
    )
    found = list(findings(analyses, alpha))
    scores = scores_by_block(analyses, found)
    samples = _samples(analyses)
    sheet = _checked(pd.DataFrame(index=samples) if sheet is None else sheet, samples, subject)
    patterns = merge(found, scores)
    combined = pattern_scores(patterns, scores, samples, [] if blocks is None else as_prepared(blocks))
    entries = [
        _entry(pattern, analyses, table, sheet, subject, alpha)
        for pattern, table in zip(patterns, combined, strict=True)
    ]
    entries.sort(
        key=lambda entry: (
            _KINDS.index(entry["summary"]["kind"][0]),
            -entry["patterns"]["variance_explained"].sum(),
        )
    )
    for number, entry in enumerate(entries, 1):
        entry["summary"]["description"] = describe(entry)
        entry |= {name: table.assign(pattern=number) for name, table in entry.items()}
    tables = {name: stacked(f"patterns/{name}", [entry[name] for entry in entries]) for name in _TABLES}
    tables["members"] = _once_each(tables["members"])
    counts = tables["members"]["pattern"].value_counts()
    tables["summary"]["n_members"] = counts.reindex(tables["summary"]["pattern"], fill_value=0).to_numpy()
    return tables


def _named(key: Any, tables: Mapping[str, pd.DataFrame]) -> tuple[str, Mapping[str, pd.DataFrame]]:
    """An analysis's name, and its tables with the blocks "x" and "y" named as in the key."""
    names = [str(name) for name in key] if isinstance(key, tuple) else [str(key).rpartition("/")[2]]
    unnamed = ["x", "y"][: len(names)]
    # A sparse PLS's folder, such as spls/outcome, is not the name of its block.
    if list(tables["scores"]["block"].unique()) == unnamed and not str(key).startswith("spls/"):
        changes = dict(zip(unnamed, names, strict=False))
        tables = {
            name: table.replace({"block": changes, "other_block": changes}) for name, table in tables.items()
        }
    return "__".join(names) if isinstance(key, tuple) else str(key), tables


def _samples(analyses: Analyses) -> pd.Index:
    """All that have any block, even those that no analysis could use."""
    names = [tables["scores"]["sample"] for tables in analyses.values()]
    for tables in analyses.values():
        if "left_out" in tables:
            names.append(tables["left_out"]["name"][tables["left_out"]["axis"] == "sample"])
    return pd.Index(sorted(set().union(*names), key=str), name="sample")


def _checked(sheet: pd.DataFrame, samples: pd.Index, subject: str | None) -> pd.DataFrame:
    if len(samples) and not (sheet.index.is_unique and sheet.index.isin(samples).any()):
        raise InputError(f"sheet must be indexed by sample, such as {samples[0]!r}, with a row for each.")
    if subject is not None and subject not in sheet:
        raise InputError(f"subject is {subject!r}, which is not a column of the sheet.")
    return sheet.reindex(samples)


def _entry(
    pattern: Pattern,
    analyses: Analyses,
    scores: pd.DataFrame,
    sheet: pd.DataFrame,
    subject: str | None,
    alpha: float,
) -> Tables:
    """One pattern's rows of every table."""
    leader, blocks, features = pattern.leader, [], []
    for block, source in sorted(pattern.sources.items()):
        described = _rows(analyses, source.finding, "features", block)
        associated = (
            described[described["associated"]] if len(described) else pd.DataFrame({"correlation": []})
        )
        features.append(associated.assign(correlation=associated["correlation"] * np.sign(source.similarity)))
        variance = _rows(analyses, source.finding, "blocks", block)["variance_reconstructed"].item()
        blocks.append(
            {"block": block, "variance_explained": variance, "shared": leader.kind == "shared"}
            | _origin(source.finding)
            | {"n_associated": len(associated)}
        )
    measured = scores["measured_score"].dropna().rename("score")
    associations = relate_to_sheet(pattern, analyses, measured, sheet, subject, alpha)
    followed = associations["variable"][associations["follows"]]
    summary: dict[str, Any] = {
        "kind": leader.kind,
        "blocks": ", ".join(sorted(pattern.sources)),
        "n_samples": len(measured),
        "n_members": len(pattern.members),
        **_origin(leader),
        **_rows(analyses, leader, "components").reindex(columns=_EVIDENCE).iloc[0],
        "follows": ", ".join(map(str, followed)),
    }
    members = [
        _origin(member.finding) | {"similarity": abs(member.similarity), "role": member.role}
        for member in pattern.members
    ]
    return {
        "summary": pd.DataFrame([summary]),
        "patterns": pd.DataFrame(blocks),
        "members": pd.DataFrame(members),
        "scores": scores.reset_index(),
        "features": pd.concat(
            [table.sort_values("correlation", key=abs, ascending=False) for table in features]
        ).reindex(columns=table_schemas()["patterns/features"].names),
        "associations": associations,
    }


def _origin(finding: Finding) -> dict[str, Any]:
    return {"analysis": finding.analysis, "component": finding.component}


def _rows(analyses: Analyses, finding: Finding, name: str, block: str | None = None) -> pd.DataFrame:
    if (table := analyses[finding.analysis].get(name)) is None:
        return pd.DataFrame()
    return table[(table["component"] == finding.component) & (block is None or table["block"] == block)]


def _once_each(members: pd.DataFrame) -> pd.DataFrame:
    """The links of one joint component may have gone to several patterns. It is listed under the closest."""
    closest_first = members.assign(follows=members["role"] != "leads", distance=-members["similarity"])
    kept = closest_first.sort_values(["follows", "distance"]).drop_duplicates(["analysis", "component"]).index
    return members[members.index.isin(kept)].reset_index(drop=True)
