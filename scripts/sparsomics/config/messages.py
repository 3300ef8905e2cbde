"""Schema errors as sentences that name the key, the value and the remedy."""

import json
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

_TYPE_WORDS = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping of keys to values",
    "null": "null",
}
_BOUND_WORDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}
_LONGEST_VALUE = 60


def location(place: Iterable[str | int]) -> str:
    """A place in the config, such as spls.keep.gene[0]."""
    text = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)
    return text.removeprefix(".") or "the config"


def shown(value: Any) -> str:
    """A value as the user would write it, cut short if long."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."


def suggestion(name: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among `known`."""
    known = list(known)
    close = get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(known)}."


def explain(error: Any) -> str:
    """One line for a jsonschema.ValidationError."""
    place, schema = location(error.absolute_path), error.schema
    if error.validator == "additionalProperties":
        known = schema.get("properties", {})
        return "\n".join(
            f"{place} has the unknown key {key!r}. {suggestion(key, known)}"
            for key in error.instance
            if key not in known
        )
    if error.validator == "required":
        missing = [key for key in error.validator_value if key not in error.instance]
        return f"{place} lacks the key {missing[0]!r}. Add it."
    if {"dependentSchemas", "then"} & set(error.absolute_schema_path) and "description" in schema:
        # The value is wrong only beside another key, which the description tells.
        return f"{place} is {shown(error.instance)}. {schema['description']}"
    return f"{place} is {shown(error.instance)}. Use {_expected(schema)}."


def _expected(schema: Mapping[str, Any]) -> str:
    if "expected" in schema:
        return schema["expected"]
    if "enum" in schema:
        return "one of: " + ", ".join(shown(choice).strip('"') for choice in schema["enum"])
    if "type" not in schema:
        return "one of the forms that config/README.md gives"
    types = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    bounds = " and ".join(f"{words} {schema[key]}" for key, words in _BOUND_WORDS.items() if key in schema)
    return ", ".join(filter(None, [" or ".join(_TYPE_WORDS[name] for name in types), bounds]))
