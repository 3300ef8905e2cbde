"""Lists in a sentence."""

from collections.abc import Iterable


def listed(items: Iterable[object], most: int = 12) -> str:
    """ "a, b and c", with the rest of a long list counted."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def components(numbers: Iterable[int]) -> str:
    """ "component 1" or "components 1 and 3"."""
    numbers = sorted(set(numbers))
    return f"component{'s' * (len(numbers) > 1)} {listed(numbers)}"
