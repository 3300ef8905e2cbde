"""Matching the samples of several blocks and the sample sheet, by id."""

from itertools import permutations, product

from sparsomics.cohort.orientation import Axes, matches
from sparsomics.cohort.sheet import Sheet
from sparsomics.io.ids import near_matches, trimming_pattern
from sparsomics.io.layout import AXES
from sparsomics.io.options import BlockOptions
from sparsomics.io.problems import ReadError, concerning, needs, some
from sparsomics.wording import counted

_KEEP_APART = ", or `match_ids: exact` if they are different samples"


def match_samples(
    blocks: dict[str, list[str]],
    options: dict[str, BlockOptions],
    sheet: list[str] | None,
    sheet_path: object,
) -> dict[str, list[str]]:
    """Each block's ids in the cohort's spelling. Stops on ids that nearly match, and on a block apart."""
    loose = [name for name in blocks if options[name].match_ids == "loose"]
    matched = {name: ids for name, ids in blocks.items() if name not in loose}
    for name in loose:
        ids = blocks[name]
        for others in (sheet or [], *matched.values()):
            renamed = near_matches(ids, others)
            ids = [renamed.get(sample, sample) for sample in ids]
        matched[name] = ids

    for name, ids in matched.items():
        if sheet is not None and options[name].match_ids != "exact":
            with concerning(options[name].path, name):
                _check_near(ids, sheet, "the sample sheet")
            with concerning(str(sheet_path)):
                _check_trimmed(sheet, ids, f"block {name!r}", " under `samples`")
    for other, name in permutations(matched, 2):
        if "exact" not in (options[name].match_ids, options[other].match_ids):
            with concerning(options[name].path, name):
                _check_near(matched[name], matched[other], f"block {other!r}")
    for name, ids in matched.items():
        others = sorted({sample for other in matched if other != name for sample in matched[other]})
        with concerning(options[name].path, name):
            if sheet is not None:
                _check_shared(ids, sheet, "the sample sheet")
            if others:
                _check_shared(ids, others, "any other block")
    return matched


def check_other_columns(axes: Axes, sheet: Sheet) -> None:
    """Stop if a block's samples are named in another column of the sheet, as an assay's often are."""
    candidates = [axes.names[axis] for axis in AXES if axes.samples_in in (None, axis)]
    if any(matches(names, sheet.ids) for names in candidates):
        return
    for (heading, aliases), names in product(sheet.aliases.items(), candidates):
        if 2 * len(found := [name for name in names if name in aliases]) > len(names):
            cause = (
                f"its ids ({some(found)}) are in the sample sheet's column {heading!r}, not its id column."
            )
            raise needs(cause, " to match them by it", match_column=heading)


def translate(ids: list[str], aliases: dict[str, str], sheet_ids: list[str]) -> list[str]:
    """The sheet's ids for those of its `match_column`. Others stay, unless that would pair them wrongly."""
    if aliases and (clashes := sorted(set(ids).difference(aliases).intersection(sheet_ids))):
        raise ReadError(
            f"{some(clashes)} is in the sample sheet's id column, but not in `match_column`. Add it there."
        )
    return [aliases.get(sample, sample) for sample in ids]


def _examples(pairs: dict[str, str], source: str) -> str:
    shown = ", ".join(f"{old!r} and {new!r}" for old, new in list(pairs.items())[:3])
    return f"{counted(len(pairs), 'sample id')} nearly, but not exactly, matched those of {source}: {shown}."


def _check_near(ids: list[str], others: list[str], source: str) -> None:
    if pairs := near_matches(ids, others):
        raise needs(_examples(pairs, source), f" to match them{_KEEP_APART}", match_ids="loose")
    _check_trimmed(ids, others, source, "")


def _check_trimmed(ids: list[str], others: list[str], source: str, where: str) -> None:
    if found := trimming_pattern(ids, others):
        raise needs(_examples(found[1], source), f"{where} to match them{_KEEP_APART}", id_pattern=found[0])


def _check_shared(ids: list[str], others: list[str], source: str) -> None:
    if set(ids).isdisjoint(others):
        raise ReadError(
            f"no samples are shared with {source}. Its ids are {some(ids)}; those are {some(others)}. "
            "Use the same ids in each file, or check `id_column`, `samples_in` and `id_pattern`."
        )
