"""Events as users code them, and columns that look like a follow-up time or an event."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sparsomics.errors import InputError

_HAPPENED = "dead|deceased|died|death|expired|event|relapsed?|recurred|recurrence|progressed|progression"
_CENSORED = (
    "alive|living|censored|(no|non) ?(event|relapse|recurrence|progression)|(disease|event|progression) ?free"
)
_STATES = {rf"({_HAPPENED})( ({_HAPPENED}))*": 1.0, _CENSORED: 0.0}
_ANSWERS = {"1( 0+)?|true|t|yes|y": 1.0, "0( 0+)?|false|f|no|n": 0.0}
# Under these names a 1 may as well mean that the event did not happen.
_NAMES_CENSORING = re.compile(r"\b(cens|censor\w*|cnsr|alive|living|survived|survivor)\b")
_ENDPOINTS = "os|pfs|dfs|rfs|efs|dss|pfi|dfi|dmfs|tt[tdpe]|ttft"
_NAMES_TIME = re.compile(rf"\b({_ENDPOINTS}|time|\w*surv\w*|futime|fu|follow\w*|months?|days?|years? to)\b")
_NAMES_EVENT = re.compile(
    rf"\b({_HAPPENED}|events|vital|fustat|cens\w*|cnsr|alive)\b|^status$|^({_ENDPOINTS}|surv\w*)( status)?$"
)


def read_events(name: str, column: Sequence[Any] | np.ndarray) -> np.ndarray:
    """1 for an event, 0 for censoring and NaN for a blank."""
    words = [None if value is None or value != value else str(value) for value in column]
    meanings = {word: _meaning(word) for word in set(words) if word is not None}
    if unclear := sorted(word for word, meaning in meanings.items() if meaning is None):
        raise InputError(
            f"The event column {name!r} has the values {_listed(meanings)}, and it is unclear whether "
            f"{unclear[0].removesuffix('.0')!r} is an event. Write 1 for an event and 0 for censoring."
        )
    if _NAMES_CENSORING.search(_words(name)) and any(
        _lookup(word, _ANSWERS) is not None for word in meanings
    ):
        raise InputError(
            f"The event column {name!r} is named for censoring, so it is unclear whether its values "
            f"{_listed(meanings)} mark the event or its absence. Give a column named for the event, such as "
            "`died`, with 1 for an event and 0 for a censored sample."
        )
    return np.array([np.nan if word is None else meanings[word] for word in words], np.float64)


def names_time(name: str) -> bool:
    return bool(_NAMES_TIME.search(_words(name))) and not re.search(r"\bage\b", _words(name))


def names_event(name: str) -> bool:
    return bool(_NAMES_EVENT.search(_words(name)))


def _meaning(word: str) -> float | None:
    if coded := re.fullmatch(r"\s*([01])\s*:\s*\D.*", word):  # as cBioPortal writes them: 1:DECEASED
        return float(coded[1])
    return _lookup(word, _STATES | _ANSWERS)


def _lookup(word: str, patterns: dict[str, float]) -> float | None:
    plain = "" if word.lstrip().startswith("-") else _words(word)
    return next((meaning for pattern, meaning in patterns.items() if re.fullmatch(pattern, plain)), None)


def _words(text: str) -> str:
    return " ".join(re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).lower()))


def _listed(words: Iterable[str]) -> str:
    return ", ".join(repr(word.removesuffix(".0")) for word in sorted(words)[:6])
