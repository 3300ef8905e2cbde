"""Sample ids and feature names: repeats, and ids that nearly match."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations_with_replacement, islice

from sparsomics.io.problems import ReadError, some

_MONTH = "(jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sept?|o[ck]t|nov|de[cz])"
_DATE = re.compile(
    rf"\d\d?[-/. ]+{_MONTH}([-/. ]\d+)?|{_MONTH}[-/ ]\d\d"
    r"|\d{4}-\d\d-\d\d( 00:00:00)?|\d\d?[/.]\d\d?[/.]\d{4}",
    re.IGNORECASE,
)
_WORD = r"[^\W_]+"
_LONG_FORM = " A long table, with a row for each sample and feature, must first be pivoted to a matrix."
_FILE_STEM = r"([^/\\.]+)[^/\\]*$"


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
            "groups the samples of one subject), or check `id_column`, `id_pattern` and `samples_in`."
            + (_LONG_FORM if len(ids) > 5 * len(set(ids)) else "")
        )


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
    own, theirs = set(ids), set(others)
    if own <= theirs or theirs <= own:
        return {}
    targets = _by_key(theirs - own)
    pairs = [(name, targets[key]) for key, name in _by_key(own - theirs).items() if key in targets]
    return dict(sorted(pairs))


def _by_key(names: Iterable[str]) -> dict[str, str]:
    keys = {name: loose_key(name) for name in names}
    counts = Counter(keys.values())
    return {key: name for name, key in keys.items() if key and counts[key] == 1}


def trimming_pattern(ids: Sequence[str], others: Collection[str]) -> tuple[str, dict[str, str]] | None:
    """An `id_pattern` that cuts a prefix or suffix off `ids` so that more match, and the ids it mends."""
    own, theirs = set(ids), set(others)
    free = theirs - own
    patterns: dict[str, None] = {}
    for name in islice((name for name in ids if name not in theirs), 1000 if free else 0):
        patterns |= dict.fromkeys(_patterns_that_cut(name, free))
        if len(patterns) > 10:
            break
    best, most = None, len(own & theirs)
    for pattern in patterns:
        cut = apply_pattern(ids, pattern)
        if len(set(cut)) == len(own) and (matches := len(theirs.intersection(cut))) > most:
            mended = {old: new for old, new in zip(ids, cut, strict=True) if new in free}
            best, most = (pattern, mended), matches
    return best


def word_runs(name: str) -> list[str]:
    """Every part of `name` that starts and ends with a whole word."""
    return [name[start:end] for start, end in _word_spans(name)]


def _word_spans(name: str) -> Iterable[tuple[int, int]]:
    words = islice(re.finditer(_WORD, name), 24)
    return ((first.start(), last.end()) for first, last in combinations_with_replacement(words, 2))


def _patterns_that_cut(name: str, targets: set[str]) -> Iterable[str]:
    for start, end in _word_spans(name):
        if name[start:end] not in targets:
            continue
        yield f"^{_escape(name[:start])}(.+){_escape(name[end:])}$"
        if "/" in name or "\\" in name:
            yield _FILE_STEM
        more = len(re.findall(_WORD, name[start:end])) - 1
        part = rf"((?:{_WORD}[\W_]+){{{more}}}{_WORD})" if more else f"({_WORD})"
        yield f"^{part}" if start == 0 else f"{part}{_escape(name[end:])}$"


def _escape(text: str) -> str:
    return re.sub(r"([.^$*+?{}\[\]\\|()])", r"\\\1", text)
