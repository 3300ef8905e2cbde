"""Tables with several kinds of column for each sample, such as intensities beside counts of peptides."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

# What is measured, best first. R turns the spaces into dots, so any punctuation may stand between words.
_PREFERRED = (
    r"max.?lfq|lfq.intensity",
    r"reporter.intensity.corrected",
    r"^intensity$|normali[sz]ed.abundance|pg.quantity|avg.(signal|beta)|beta.value|normalized.count",
    r"^(abundance|(peak.)?area|signal|(raw|read|expected).counts?|counts?)$",
    r"intensity$|abundance|quantity|ibaq|height|tpm|[fr]pkm",
)
_WORD = (
    r"(?:max.?)?lfq|reporter|intensit(?:y|ies)|corrected|normali[sz]ed|abundances?|pg|quantity|avg|signal|beta"
    r"|value|peak|area|height|raw|reads?|expected|counts?|ibaq|tpm|[fr]pkm|peptides?|razor|unique|total|ms"
    r"|spectral|psms?|detection|p|pval(?:ue)?|qvalue|sequence|coverage|identification|type|score|rt"
)
_GAP = r"[\W_]+"
_PREFIX = re.compile(rf"((?:(?:{_WORD}){_GAP})+)(.+)", re.IGNORECASE)
_SUFFIX = re.compile(rf"(.*?[^\W_])((?:{_GAP}(?:{_WORD}))+)", re.IGNORECASE)
_SEARCHED = 20_000


def best_kind(names: Sequence[str], certain: bool = False) -> str | None:
    """The `sample_columns` that picks the measurements, if the same samples have other kinds of column too.

    `certain` says that the names are known to state their kind, so one kind is enough.
    """
    names = names[:_SEARCHED]
    samples: dict[tuple[str, str], set[str]] = defaultdict(set)
    for name in names:
        if hit := _PREFIX.fullmatch(name):
            samples[hit[1], ""].add(hit[2])
        elif hit := _SUFFIX.fullmatch(name):
            samples["", hit[2]].add(hit[1])
    kinds = {"".join(kind).strip(" ._:-"): kind for kind, ids in samples.items() if len(ids) > 1}
    if (best := preferred(list(kinds))) is None:
        return None
    before, after = kinds[best]
    ids = samples[before, after]
    others = set(names) - {before + sample + after for sample in ids}
    owners = [owned for name in others if (owned := ids.intersection(_ends(name)))]
    paired = 2 * len(set().union(*owners)) > len(ids) and 3 * (len(ids) + len(owners)) >= len(names)
    return _pattern(before, after, list(kinds.values())) if certain or paired else None


def _ends(name: str) -> Iterator[str]:
    """What stands before, and after, each gap between words."""
    for gap in re.finditer(_GAP, name):
        yield from (name[: gap.start()], name[gap.end() :])


def preferred(kinds: Sequence[str]) -> str | None:
    """The kind of column that is most likely to hold the measurements."""
    return next(
        (kind for wanted in _PREFERRED for kind in kinds if re.search(wanted, kind, re.IGNORECASE)), None
    )


def literal(text: str) -> str:
    """`text` as a regular expression that is still easy to read."""
    return re.sub(r"([.^$*+?{}\[\]\\|()])", r"\\\1", text)


def _pattern(before: str, after: str, kinds: list[tuple[str, str]]) -> str:
    """Longer kinds that hold this one, as "Unique Intensity" holds "Intensity", are ruled out."""
    if before:
        longer = [literal(start) for start, _ in kinds if start != before and start.startswith(before)]
    else:
        longer = [f".*{literal(end)}$" for _, end in kinds if end != after and end.endswith(after)]
    unless = f"^(?!{'|'.join(longer)})" if longer else "^" if before else ""
    return f"{unless}{literal(before)}(.+){literal(after)}{'$' if after else ''}"
