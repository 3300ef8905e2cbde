"""Errors that say where they arose and which setting mends them."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from sparsomics.errors import InputError

_YAML_WORDS = ("true", "false", "yes", "no", "on", "off", "null")


class ReadError(InputError):
    """A file that cannot be read as configured. `fix` holds the likeliest settings, which `init` tries."""

    def __init__(self, message: str, **fix: Any) -> None:
        super().__init__(message)
        self.fix = fix
        self.path: Path | None = None
        self.block: str | None = None

    def __str__(self) -> str:
        file = f"{self.path}" if self.path else ""
        block = f"block {self.block!r}" if self.block is not None else ""
        place = f"{file} ({block})" if file and block else file or block
        return f"{place}: {self.args[0]}" if place else self.args[0]


class SeveralModalitiesError(ReadError):
    """A file that holds several blocks, which `init` then lists one by one."""

    def __init__(self, names: Collection[str]) -> None:
        super().__init__(f"the file holds {some(names, 20)}. Set `modality` to one of them.")
        self.names = sorted(names)


def choose(key: str, chosen: str | None, choices: Collection[str]) -> str:
    """The part of a file that the setting `key` names, or its only one."""
    if chosen is None and len(choices) > 1:
        if key == "modality":
            raise SeveralModalitiesError(choices)
        raise needs(f"the file holds {some(choices, 20)}.", " or another of them", **{key: min(choices)})
    if chosen not in choices and (chosen is not None or not choices):
        raise ReadError(
            f"there is no {key} {chosen!r}. The file has {some(choices, 20) or 'none'}: check `{key}`."
        )
    return min(choices) if chosen is None else chosen


def find_column(names: Sequence[str], name: str, key: str) -> int:
    """The position of the column that the setting `key` names."""
    for simplify in (str.strip, lambda text: text.strip().casefold()):
        for position, candidate in enumerate(names):
            if simplify(candidate) == simplify(str(name)):
                return position
    raise ReadError(f"`{key}` names {name!r}, but there is no such column. There are {some(names, 12)}.")


def needs(cause: str, otherwise: str = "", **fix: Any) -> ReadError:
    """An error that reads "<cause> Set `key: value`<otherwise>."."""
    return ReadError(f"{cause} Set {' and '.join(map(setting, fix, fix.values()))}{otherwise}.", **fix)


def setting(key: str, value: Any) -> str:
    return f"`{key}: {as_yaml(value)}`"


def as_yaml(value: Any) -> str:
    """A value as it is typed on one line of the config."""
    if isinstance(value, list):
        return f"[{', '.join(map(as_yaml, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{as_yaml(key)}: {as_yaml(item)}' for key, item in value.items())}}}"
    if isinstance(value, str) and value.isprintable():
        bare = value.isidentifier() and value.lower() not in _YAML_WORDS
        return value if bare else "'" + value.replace("'", "''") + "'"
    return json.dumps(value)


@contextmanager
def concerning(path: str | Path | None = None, block: str | None = None) -> Iterator[None]:
    """Add the file and the block to any error that does not name them yet."""
    try:
        yield
    except ReadError as error:
        error.path = error.path or (Path(path) if path else None)
        error.block = block if error.block is None else error.block
        raise


@contextmanager
def readable_as(kind: str, *faults: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint about a damaged or mislabelled file into a message."""
    expected: tuple[type[BaseException], ...] = (OSError, ValueError, *faults)
    try:
        yield
    except InputError:
        raise
    except expected as error:
        raise ReadError(
            f"this cannot be read as {kind} ({error}). Check that it is complete and that its extension fits."
        ) from error


def some(names: Collection[str], limit: int = 3) -> str:
    """The first few names, quoted, for a message. A long one keeps its end, where a path has its file."""
    cut = (name if len(name) <= 80 else f"{name[:37]}...{name[-40:]}" for name in islice(names, limit))
    shown = ", ".join(map(repr, cut))
    return f"{shown} and {len(names) - limit:,} more" if len(names) > limit else shown
