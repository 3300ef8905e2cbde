"""Telling a table's measurements from the columns that describe its rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import compress

import numpy as np

from sparsomics.io.ids import apply_pattern, near_matches, word_runs
from sparsomics.io.problems import needs, some

END_COLUMNS = 100  # annotation is looked for this far from either end
# Names that describe a feature, and that no one gives to a sample.
DESCRIBES_FEATURES = re.compile(
    r"entrez\w*|(ncbi|pr)?_?gene_?(id|symbol|name)s?|hugo_symbol|symbol|description|id|tax(on)?_?id"
    r"|chr|chrom|chromosome|seqnames|(chrom|tx|gene)?_?(start|end|stop)|strand|pos|position|width"
    r"|(gene|transcript|eff|effective|sequence)?_?length|gc(_?content)?|(row_)?(m_?z|rt|retention_time)"
    r"|mass|charge|n_(proteotypic_)?sequences|base_?mean|log2?_?(fc|fold_?change)|p_?val(ue)?|p_?adj|fdr"
    r"|total|sum|mean|average"
)
# Names that usually describe a sample, though a block of clinical measurements may well hold some.
DESCRIBES_SAMPLES = re.compile(
    r"idx|index|no|nr|row|(\w+_|sample|patient|subject)?(id|no|number)|batch|plate|well|lane|run|site|rep"
    r"|replicate|(run|injection)?_?order|class|group|label|condition|treatment|status|sex|gender|age|year"
    r"|day|week|time(_?point)?|visit|dose|subject|patient|library_size|pat|mat|phenotype"
    r"|diagnosis|disease|outcome|response|case_control|classes|groups|labels|factors|stage|grade|cohort"
)
_REGION = re.compile(r"(chr|chrom|chromosome|seqnames)_(chrom)?_?start_(chrom)?_?(end|stop)")


def is_named_like(pattern: re.Pattern[str], name: str) -> bool:
    return bool(pattern.fullmatch(re.sub(r"[\W_]+", "_", name.lower()).strip("_")))


def starts_with_region(names: list[str]) -> bool:
    """Whether the first columns are those of a BED file, which only together name a row."""
    return is_named_like(_REGION, " ".join(names[:3]))


def edge_runs(flags: Sequence[bool] | np.ndarray) -> tuple[range, range]:
    """The positions of the true flags before the first false one, and after the last."""
    false = np.flatnonzero(np.logical_not(flags))
    if not false.size:
        return range(len(flags)), range(0)
    return range(false[0]), range(false[-1] + 1, len(flags))


def plausible_samples(names: list[str]) -> list[str]:
    """Those of another table's columns that can vouch for a sample: two tables may share annotation too."""
    numbered = [name for name in names if _shape(name)[0]]
    candidates = numbered if 2 * len(numbered) > len(names) else names
    return [name for name in candidates if not is_named_like(DESCRIBES_FEATURES, name)]


def check_samples(names: list[str], pattern: str | None, odd: np.ndarray, known: Collection[str]) -> None:
    """Stop if a numeric column at either end is unlike the samples, and no other file has it as one.

    `pattern` is the `id_pattern`. `odd` marks columns that stand out by their place or values.
    """
    ids = apply_pattern(names, pattern)
    near = near_matches(ids, known)
    matched = np.array([sample in known or sample in near for sample in ids])
    _check_companions(list(compress(names, ~matched)), set(compress(ids, matched)), pattern)
    shapes = list(map(_shape, ids))
    numbered = np.array([has_digit for has_digit, _ in shapes])
    if matched.any():
        usual = set(compress(shapes, matched)) | {
            shape for shape, count in Counter(shapes).items() if count > 2
        }
        unlike = ~numbered | [shape not in usual for shape in shapes]
    else:
        unlike = ~numbered & (numbered.mean() > 0.5)
    leading, trailing = edge_runs((odd | unlike) & ~matched)
    _refuse([names[at] for at in (*leading, *trailing)], "sample", len(names))


def _check_companions(strangers: list[str], samples: set[str], pattern: str | None) -> None:
    """Stop if most samples have a second column named after them, such as a detection p-value."""
    owners = {name: samples.intersection(word_runs(name)) for name in strangers}
    companions = [name for name in strangers if owners[name]]
    if 2 * len(set().union(*owners.values())) > max(len(samples), 4):
        fix = {"sample_columns": pattern} if pattern else {"annotation_columns": companions}
        raise needs(
            f"each sample seems to have several columns, such as {some(companions, 2)}.",
            ", or `annotation_columns: []` if these are samples too",
            **fix,
        )


def check_features(names: list[str], odd: np.ndarray, sheet_columns: Collection[str]) -> None:
    """Stop if a numeric column at either end seems to describe the samples."""
    in_sheet = {name.strip().lower() for name in sheet_columns}
    usual, listed = np.zeros((2, len(names)), bool)
    for at in near_ends(len(names)):
        usual[at] = is_named_like(DESCRIBES_SAMPLES, names[at])
        listed[at] = names[at].strip().lower() in in_sheet
    leading, trailing = edge_runs(usual | listed | odd)[0], edge_runs(usual | (listed & odd))[1]
    _refuse([names[at] for at in (*leading, *trailing)], "feature", len(names))


def check_rows(
    rows: list[str], samples_in: str, known: Collection[str], sheet_columns: Collection[str], taken: int
) -> None:
    """Stop if the first rows are named like annotation of the columns. `taken` rows above them are."""
    pattern = DESCRIBES_FEATURES if samples_in == "rows" else DESCRIBES_SAMPLES
    listed = sheet_columns if samples_in == "columns" else ()
    named = [
        row not in known
        and (is_named_like(pattern, row) or row in listed or (not row and samples_in == "rows"))
        for row in rows[:END_COLUMNS]
    ]
    if 0 < (count := len(edge_runs(named)[0])) < len(rows):
        shown = some([row or "unnamed" for row in rows[:count]], 10)
        raise needs(
            f"the first rows, {shown}, look like annotation of the columns.",
            f" to set them aside, or `annotation_rows: {taken}` if they are measurements",
            annotation_rows=taken + count,
        )


def near_ends(count: int) -> set[int]:
    return {*range(min(count, END_COLUMNS)), *range(max(count - END_COLUMNS, 0), count)}


def _refuse(suspects: list[str], axis: str, total: int) -> None:
    if 0 < len(suspects) < total:
        raise needs(
            f"the numbers under {some(suspects, 10)} look like annotation, not like a {axis}.",
            f" to set them aside, or `annotation_columns: []` if every numeric column is a {axis}",
            annotation_columns=suspects,
        )


def _shape(name: str) -> tuple[bool, int]:
    return any(map(str.isdigit, name)), len(re.findall(r"[\W_]+", name.strip()))
