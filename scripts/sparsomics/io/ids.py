"""Sample ids and feature names: repeats, and ids that nearly match."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations_with_replacement, islice

from sparsomics.io.kinds import literal
from sparsomics.io.problems import ReadError, some

_MONTH = "(jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sept?|o[ck]t|nov|de[cz])"
_DATE = re.compile(
    rf"\d\d?[-/. ]+{_MONTH}([-/. ]\d+)?|{_MONTH}[-/ ]\d\d"
    r"|\d{4}-\d\d-\d\d( 00:00:00)?|\d\d?[/.]\d\d?[/.]\d{4}",
    re.IGNORECASE,
)
_WORD = r"[^\W_]+"
_LONG_FORM = (
    " If this is a long table, with a row for each sample and feature, name its columns under `long`."
)
# A file's name without its extensions, its whole name, and its folder's.
_PATH_PARTS = (r"([^/\\.]+)[^/\\]*$", r"([^/\\]+)$", r"([^/\\]+)[/\\][^/\\]*$")
# A TCGA barcode names a patient, and then the type of sample (01 is a primary tumour, 11 normal tissue).
_TCGA_PATIENT = r"TCGA.\w\w.\w{4}"
_TCGA_SAMPLE = re.compile(rf"{_TCGA_PATIENT}.(\d\d)")
# Ids that name a subject as well as a sample.
_NAMES_ITS_SUBJECT = re.compile(
    rf"({_TCGA_PATIENT}|TARGET.\d\d.\w{{6}}|GTEX.\w{{4,5}})[-._]\d\d.*|(.*\d)[\W_]?(T|N|(?i:tumou?r|normal))"
)


def dates_among(names: Iterable[str]) -> list[str]:
    """Names such as 2-Sep, which a spreadsheet makes of SEPT2."""
    return [name for name in names if _DATE.fullmatch(name)]


def keep_apart(names: Sequence[str]) -> list[str]:
    """Unique names: the second "TBCE" becomes "TBCE (2)", and a blank name "unnamed"."""
    names = [name if name.strip() else "unnamed" for name in names]
    taken = set(names)
    if len(taken) == len(names):
        return names
    seen: Counter[str] = Counter()
    for at, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            names[at] = f"{name} ({seen[name]})"
    return names


def require_unique(ids: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise ReadError(
            f"sample ids are repeated: {some(repeated)}. Give each sample its own id (`design.subject` "
            "groups the samples of one subject), list the id under `exclude_samples`, or check `id_column`, "
            "`id_pattern` and `samples_in`." + (_LONG_FORM if len(ids) > 3 * len(set(ids)) else "")
        )


def later_repeats(ids: Mapping[str, str]) -> list[str]:
    """Of the names that are given the same id, all but the first in order."""
    first = {ids[name]: name for name in sorted(ids, reverse=True)}
    return sorted(name for name, sample in ids.items() if first[sample] != name)


def subjects_in_ids(ids: Iterable[str]) -> dict[str, str]:
    """The subject of each id that names one, as TCGA-A1-A0SK-01 and P12_tumour do."""
    return {name: hit[1] or hit[2] for name in ids if (hit := _NAMES_ITS_SUBJECT.fullmatch(name))}


def apply_pattern(ids: Sequence[str], pattern: str | None) -> list[str]:
    """Each id's first group, or the whole match without one. An id that does not match stays as it is."""
    if not pattern:
        return list(ids)
    search = re.compile(pattern).search
    return [
        (hit and hit[min(hit.re.groups, 1)]) or name for name, hit in zip(ids, map(search, ids), strict=True)
    ]


def loose_key(name: str) -> str:
    """What is left of an id without case, spaces, punctuation, leading zeros and R's X before a digit."""
    name = unicodedata.normalize("NFKC", name).strip().casefold()
    name = re.sub(r"^x(?=[\d._])|(?<=\d)\.0$", "", name)
    # Numbers stay apart, so that 1-11 and 11-1 differ.
    return "".join(
        f"<{token.lstrip('0')}>" if token.isdecimal() else token
        for token in re.findall(r"\d+|[^\W\d_]+", name)
    )


def near_matches(ids: Collection[str], others: Collection[str]) -> dict[str, str]:
    """For ids that `others` lacks, the one unmatched id there that differs only as `loose_key` allows."""
    ours, theirs = set(ids), set(others)
    if ours <= theirs or theirs <= ours:
        return {}
    targets = _by_key(theirs - ours)
    pairs = [(name, targets[key]) for key, name in _by_key(ours - theirs).items() if key in targets]
    return dict(sorted(pairs))


def _by_key(names: Iterable[str]) -> dict[str, str]:
    keys = {name: loose_key(name) for name in names}
    counts = Counter(keys.values())
    return {key: name for name, key in keys.items() if key and counts[key] == 1}


def trimming_pattern(ids: Sequence[str], others: Collection[str]) -> tuple[str, dict[str, str]] | None:
    """An `id_pattern` that cuts a prefix or suffix off `ids` so that more match, and the ids it mends."""
    ours, theirs = set(ids), set(others)
    barcodes = [name for name in ids if _TCGA_SAMPLE.match(name) or re.fullmatch(_TCGA_PATIENT, name)]
    if 2 * len(barcodes) > len(ids):
        return _barcode_pattern(barcodes, theirs)
    free = theirs - ours
    patterns: dict[str, None] = {}
    for name in islice((name for name in ids if name not in theirs), 1000 if free else 0):
        patterns |= dict.fromkeys(_patterns_that_cut(name, free))
        if len(patterns) > 10:
            break
    best, most = None, len(ours & theirs)
    for pattern in patterns:
        cut = apply_pattern(ids, pattern)
        if len(set(cut)) == len(ours) and (matches := len(theirs.intersection(cut))) > most:
            mended = {old: new for old, new in zip(ids, cut, strict=True) if new in free}
            best, most = (pattern, mended), matches
    return best


def _barcode_pattern(ids: list[str], others: set[str]) -> tuple[str, dict[str, str]] | None:
    """Cut to the vial or the sample. Cut to the patient, only the commonest type of sample is kept."""
    types = Counter(hit[1] for hit in map(_TCGA_SAMPLE.match, ids) if hit)
    if types.total() < len(ids):
        return None
    sample = rf"^({_TCGA_PATIENT}.\d\d)"
    patient = rf"^({_TCGA_PATIENT}).{types.most_common(1)[0][0]}"
    # Each assay ends its barcodes in its own way, so the others may need cutting too.
    trials = [(pattern, others) for pattern in (sample[:-1] + "[A-Z])", sample, patient)]
    for pattern, targets in [*trials, (sample, set(apply_pattern(sorted(others), sample)))]:
        keys = set(map(loose_key, targets))
        cut = dict(zip(ids, apply_pattern(ids, pattern), strict=True))
        mended = {old: new for old, new in cut.items() if new != old and loose_key(new) in keys}
        if len(mended) > len(others.intersection(ids)):
            return pattern, mended
    return None


def word_runs(name: str) -> list[str]:
    """Every part of `name` that starts and ends with a whole word."""
    return [name[start:end] for start, end in _word_spans(name)]


def _word_spans(name: str) -> Iterable[tuple[int, int]]:
    words = list(re.finditer(_WORD, name))[-24:]  # a path names its sample near the end
    return ((first.start(), last.end()) for first, last in combinations_with_replacement(words, 2))


def _patterns_that_cut(name: str, targets: set[str]) -> Iterable[str]:
    for start, end in _word_spans(name):
        if name[start:end] not in targets:
            continue
        yield f"^{literal(name[:start])}(.+){literal(name[end:])}$"
        if "/" in name or "\\" in name:
            yield from _PATH_PARTS
        more = len(re.findall(_WORD, name[start:end])) - 1
        part = rf"((?:{_WORD}[\W_]+){{{more}}}{_WORD})" if more else f"({_WORD})"
        yield f"^{part}" if start == 0 else f"{part}{literal(name[end:])}$"
