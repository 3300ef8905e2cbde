"""Let a class's docstring list only its own parameters and attributes, and `help` show all of them."""

import inspect
import re

_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_INHERITED = ("Parameters", "Attributes")


def with_inherited_sections(cls: type) -> str:
    """The NumPy-style docstring of `cls`, with the entries of its bases that it does not give itself."""
    summary, sections = _parse(cls)
    inherited = {}
    for heading in _INHERITED:
        entries: dict[str, str] = {}
        for base in reversed(cls.__mro__):
            text = _parse(base)[1].get(heading, "") if base.__module__.startswith("sparsomics") else ""
            entries |= {entry.split(" :")[0]: entry for entry in re.split(r"\n(?=\S)", text) if entry}
        inherited[heading] = "\n".join(entries.values())
    sections = inherited | {heading: text for heading, text in sections.items() if heading not in inherited}
    return "\n\n".join([summary, *(f"{name}\n{'-' * len(name)}\n{text}" for name, text in sections.items())])


def _parse(cls: type) -> tuple[str, dict[str, str]]:
    summary, *rest = (part.strip() for part in _HEADING.split(inspect.cleandoc(cls.__doc__ or "")))
    return summary, dict(zip(rest[::2], rest[1::2], strict=True))
