"""Finding and reading config files."""

from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from sparsomics.errors import InputError
from sparsomics.home import ROOT

YAML_SUFFIXES = (".yaml", ".yml")
_USUAL_PLACES = (Path("config.yaml"), Path("config/config.yaml"))
EXAMPLE = ROOT / "config" / "config.yaml"


class _UniqueKeyLoader(yaml.SafeLoader):
    """YAML lets the last of two equal keys win, which would lose a block or a section silently."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"the key {key.value!r} is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read(path: Path) -> dict[str, Any]:
    """The mapping in a YAML or JSON file."""
    try:
        content = yaml.load(path.read_bytes(), _UniqueKeyLoader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the config file's path.") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{path}{line}: {error.problem}. Give each key once, indent with spaces, "
            "and put quotes around text that has a colon or a bracket."
        ) from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not readable as text. Save it as UTF-8.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no settings. It needs at least `blocks:`, with a line for each file.")
    return content


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, mapping by mapping."""
    result = dict(base)
    for key, value in changes.items():
        both_mappings = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both_mappings else value
    return result


def choose(config: Mapping[str, Any], files: Sequence[str | Path]) -> tuple[Mapping[str, Any], str]:
    """The config to run and its name in messages, from Snakemake's `config` and `--configfile`s.

    A default file is read only when no cohort was given, so that its blocks cannot leak into one.
    """
    for file in files:
        read(Path(file))  # Snakemake has read it already, but lets repeated keys pass
    if files:
        return config, ", ".join(Path(file).name for file in files)
    if "blocks" in config:
        return config, "config"
    default = next((path for path in _USUAL_PLACES if path.is_file()), EXAMPLE)
    return merged(read(default), config), str(default)
