"""The `report` section."""

from collections.abc import Collection, Mapping
from typing import Any

from sparsomics.errors import InputError


def colour_columns(section: Mapping[str, Any], columns: Collection[str]) -> list[str]:
    """The names under `colour_by`, each of which must be among the sample sheet's `columns`."""
    given = section.get("colour_by") or []
    names = [given] if isinstance(given, str) else list(given)
    if unknown := [name for name in names if name not in columns]:
        known = f"Its columns are: {', '.join(list(columns)[:30])}." if len(columns) else "Set `samples`."
        raise InputError(
            f"report.colour_by has {unknown[0]!r}, which is no column of the sample sheet. {known}"
        )
    return names
