"""Loading the schemas, and bringing a config to the form that they describe."""

import os
from collections.abc import Iterator, Mapping
from copy import deepcopy
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator

from sparsomics.config.messages import explain, location
from sparsomics.config.source import merged
from sparsomics.config.structure import is_gmt
from sparsomics.errors import InputError
from sparsomics.home import ROOT
from sparsomics.io.sources import expand

Location = tuple[str | int, ...]

_EXAMPLE_FOLDER = "resources/nutrimouse/"
_WORDS = {"true": ("boolean", True), "false": ("boolean", False), "null": ("null", None)}
_MOST_PROBLEMS_SHOWN = 5


@cache
def _schema_file(name: str) -> Any:
    return _inlined(yaml.load((ROOT / "workflow" / "schemas" / name).read_bytes(), yaml.CSafeLoader))


def _inlined(node: Any) -> Any:
    """Replace each `$ref` by its file, with the keys beside it laid over that."""
    if not isinstance(node, dict):
        return node
    beside = {key: _inlined(value) for key, value in node.items() if key != "$ref"}
    return merged(_schema_file(node["$ref"]), beside) if "$ref" in node else beside


def config_schema() -> dict[str, Any]:
    """The whole schema, in which a block takes the keys of `preprocess` too."""
    block = {"properties": _schema_file("preprocess.schema.yaml")["properties"]}
    return merged(
        _schema_file("config.schema.yaml"), {"properties": {"blocks": {"additionalProperties": block}}}
    )


def checked(config: Mapping[str, Any], schema: Any = None) -> tuple[dict[str, Any], dict[Location, str]]:
    """The config in the schema's form, and the files that it names, by their place in it."""
    schema = schema or config_schema()
    files: dict[Location, str] = {}
    config = _conformed(config, schema, (), files)
    problems = list(
        dict.fromkeys(explain(error) for error in Draft202012Validator(schema).iter_errors(config))
    )
    problems = problems or list(_unreadable(files))
    if problems:
        raise InputError("\n".join(problems[:_MOST_PROBLEMS_SHOWN]))
    return dict(config), files


def report_settings(section: Mapping[str, Any]) -> dict[str, Any]:
    """A `report` section on its own, checked and with its defaults."""
    return checked({"report": section}, {"properties": {"report": _schema_file("report.schema.yaml")}})[0][
        "report"
    ]


def _unreadable(files: Mapping[Location, str]) -> Iterator[str]:
    for place, path in files.items():
        try:
            if not all(os.access(file, os.R_OK) for file in expand(path)):
                yield f"{location(place)} is {path!r}, which you may not read. Change its permissions."
        except InputError as error:
            yield f"{location(place)}: {error}"
        except OSError as error:
            yield f"{location(place)} is {path!r}: {error.strerror}. Correct the path."


def _conformed(value: Any, schema: Any, place: Location, files: dict[Location, str]) -> Any:
    """Expand shorthands, fill the schema's defaults and mend types. Notes each path in `files`."""
    if not isinstance(schema, dict):
        return value
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, list | tuple):
        return [_conformed(item, schema.get("items"), (*place, i), files) for i, item in enumerate(value)]
    if not isinstance(value, Mapping):
        value = _retyped(value, schema)
        if isinstance(value, str) and "shorthand" in schema:
            return _conformed({schema["shorthand"]: value}, schema, place, files)
        is_path = schema.get("format") == "path" or place[-1:] == ("path",)
        if isinstance(value, str) and (is_path or (place[-1:] == ("feature_groups",) and is_gmt(value))):
            files[place] = value = _located(value)
        return value

    known = schema.get("properties", {})
    entries = {key: deepcopy(part["default"]) for key, part in known.items() if "default" in part}
    for key, item in value.items():
        if key is None or isinstance(key, bool):
            raise InputError(
                f"YAML reads a name in {location(place)} as {key}. "
                "Put quotes around names such as no, on or null."
            )
        entries[str(key)] = item
    return {
        key: _conformed(item, known.get(key, schema.get("additionalProperties")), (*place, key), files)
        for key, item in sorted(entries.items())
    }


def _retyped(value: Any, schema: dict[str, Any]) -> Any:
    """YAML's 1e-3 and nested `--config` values arrive as text; a column named 2020 as a number."""
    types = schema.get("type", [])
    types = {types} if isinstance(types, str) else set(types)
    numeric = bool(types & {"integer", "number"})
    # Where any text is allowed, text is what the user meant.
    if isinstance(value, str) and ("string" not in types or "pattern" in schema):
        kind, meaning = _WORDS.get(value.lower(), (None, None))
        if kind in types:
            return meaning
        if numeric:
            try:
                value = float(value)
            except ValueError:
                return value
    if isinstance(value, float) and numeric:
        if value - value != 0:  # NaN and infinity would slip past the schema's bounds
            return str(value)
        return int(value) if value.is_integer() else value
    if isinstance(value, int | date) and not isinstance(value, bool) and "string" in types and not numeric:
        return str(value)
    return value


def _located(path: str) -> str:
    """The example's files are found from any working directory."""
    if path.startswith(_EXAMPLE_FOLDER) and not Path(path).exists():
        return str(ROOT / path)
    return os.path.expanduser(path)  # noqa: PTH111 (keeps the path as written, and never raises)
