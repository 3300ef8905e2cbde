"""Whole numbers in a column of the design may measure something, or only name groups such as batches."""

import re
from collections.abc import Collection

MAX_CODED_GROUPS = 12
_NAMES_GROUPS = re.compile(r"batch|plate|lane|site|cent(er|re)|chip|slide|pool|litter|cage", re.IGNORECASE)


def codes_groups(heading: str, numbers: Collection[float], *, is_covariate: bool, is_outcome: bool) -> bool:
    """Whether a column's numbers, without the missing ones, are taken to name groups."""
    levels = set(numbers)
    if not all(float(number).is_integer() for number in levels) or 2 * len(levels) > len(numbers):
        return False
    if _NAMES_GROUPS.search(heading) or (is_outcome and len(levels) == 2):
        return True
    # Adjusting for groups also removes a linear trend; the reverse would leave a batch effect in.
    return is_covariate and 2 < len(levels) <= min(MAX_CODED_GROUPS, len(numbers) / 4)
