"""The second cohort that `sparsomics project` is given."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sparsomics.config.schema import checked
from sparsomics.config.source import YAML_SUFFIXES, read
from sparsomics.errors import InputError


def second_cohort(words: Sequence[str]) -> dict[str, Any]:
    """As a `replication` section, from words NAME=FILE or from a config: its own section, or its cohort."""
    if len(words) == 1 and Path(words[0]).suffix.lower() in YAML_SUFFIXES:
        config = read(Path(words[0]))
        if config.get("replication"):
            # The first cohort's files need not be at hand, so this file stands in for them.
            stand_in = {"blocks": {"first": words[0]}, "replication": config["replication"]}
            return checked(stand_in)[0]["replication"]
        cohort = checked(config)[0]
        return cohort | {"subject": (cohort.get("design") or {}).get("subject")}
    blocks: dict[str, str] = {}
    for word in words:
        name, _, path = word.partition("=")
        if not path or name in blocks:
            raise InputError(
                f"Cannot use {word!r}. Give each block once, as NAME=FILE, named as in training."
            )
        blocks[name] = path
    return checked({"blocks": blocks})[0]
