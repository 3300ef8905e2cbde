"""Finding related samples where the config names no subject: one patient's, twins, or cage mates."""

import re
from collections.abc import Callable, Mapping, Sequence

from sparsomics.cohort.sheet import Sheet, SheetColumn
from sparsomics.io.columns import is_named_like
from sparsomics.io.ids import keep_apart, subjects_in_ids
from sparsomics.io.problems import ReadError, setting, some

FEWEST_GROUPS = 5  # one for each outer fold
_ID = r"_?(id|identifier|no|nr|num|number|code|barcode|name)?(_ch1)?"
_NAMES_SUBJECTS = re.compile(
    r"((host|bcr|study|characteristics)_)?"
    r"(patient|subject|u?subj|donor|participant|volunteer|individual|animal|mouse|rat|(case|pat|pt)(?=_?id))"
    + _ID
)
_NAMES_RELATIVES = re.compile(
    r"((host|home|characteristics)_)?((twin|sib|sibling)s?_?(pair|set)?|pair|sibship|family|fam|fid|pedigree"
    r"|kindred|household|litter|dam|(mother|mom)(?=_?id)|cage|tank)" + _ID
)
_OFF = "`design.subject: false` treats the samples as independent."


def repeating_columns(sheet: Sheet, samples: Sequence[str]) -> list[str]:
    """The columns outside the design that are named like subjects or relatives, and repeat."""
    found = []
    for name, column in sheet.columns.items():
        if name not in sheet.designed and (is_named_like(_NAMES_SUBJECTS, name) or _names_relatives(name)):
            values = [column.values[sample] for sample in samples if sample in column.values]
            if len(set(values)) < len(values) and (len(set(values)) > 1 or len(values) < len(samples)):
                found.append(name)
    return found


def assume_subjects(
    sheet: Sheet | None, samples: Sequence[str], as_subject: Callable[[str], Sheet]
) -> Sheet | None:
    """The sheet with a subject that joins all related samples, if any are. That guess drops no sample.

    `as_subject` reads the sheet with a column as its subject: as text, with the spelling checked.
    """
    names = repeating_columns(sheet, samples) if sheet else []
    columns = {name: as_subject(name).columns[name].values for name in names}
    for name, values in columns.items():
        # A sample without a family has no relatives in the cohort, but each one comes from some subject.
        if not _names_relatives(name) and (gaps := [sample for sample in samples if sample not in values]):
            raise ReadError(
                f"The sample sheet's column {name!r} seems to name subjects, but has no value for "
                f"{some(gaps)}. Fill it, or set {setting('design.subject', name)} to drop those; {_OFF}"
            )
    in_ids = subjects_in_ids(samples)
    # A few ids end in 7T or 7N by chance.
    repeated = len(set(in_ids.values())) < len(in_ids) > len(samples) / 2
    if repeated and all(map(_names_relatives, names)):
        columns["subject in id"] = in_ids
    if not columns:
        return sheet

    groups = _joined(samples, list(columns.values()))
    count = len(set(groups.values()))
    if count < FEWEST_GROUPS and any(map(_names_relatives, names)):
        raise ReadError(
            f"Samples that share a value of {some(names)} seem related, but form only {count} groups, too "
            f"few to hold out. Set {setting('design.subject', names[0])} to hold them out all the same, or "
            f"{setting('design.covariates', names[:1])} to adjust for the groups; {_OFF}"
        )
    sheet = sheet or Sheet(list(samples), "", {})
    sufficient = [
        name for name, values in columns.items() if len({values.get(s, (s,)) for s in samples}) == count
    ]
    if sufficient and all(sample in columns[sufficient[0]] for sample in samples):
        sheet.subject, groups = sufficient[0], columns[sufficient[0]]
    else:
        sheet.subject = keep_apart([*sheet.columns, f"group by {' and '.join(columns)}"])[-1]
    sheet.columns[sheet.subject] = SheetColumn(False, groups)
    source = f"Column {some(names)} was" if names else "The sample ids were"
    sheet.notes.append(
        f"{source} taken to name {count:,} subjects or groups of related samples, and each one's samples are "
        f"held out together; {_OFF}"
    )
    return sheet


def _names_relatives(heading: str) -> bool:
    return is_named_like(_NAMES_RELATIVES, heading)


def _joined(samples: Sequence[str], columns: list[Mapping[str, str]]) -> dict[str, str]:
    """Each sample's group: those that a chain of shared values links, named after the first of them."""
    leader = {sample: sample for sample in samples}

    def find(sample: str) -> str:
        while leader[sample] != sample:
            leader[sample] = leader[leader[sample]]
            sample = leader[sample]
        return sample

    for values in columns:
        first: dict[str, str] = {}
        for sample in filter(values.__contains__, samples):
            low, high = sorted((find(sample), find(first.setdefault(values[sample], sample))))
            leader[high] = low
    return {sample: find(sample) for sample in samples}
