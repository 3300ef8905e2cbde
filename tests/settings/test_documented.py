from sparsomics.home import ROOT
from sparsomics.settings.schema import config_schema


def keys(schema):
    if isinstance(schema, dict):
        for key, part in schema.get("properties", {}).items():
            yield key
            yield from keys(part)
        yield from keys(schema.get("additionalProperties"))


def test_the_configs_readme_names_every_key():
    text = (ROOT / "config/README.md").read_text()
    assert {key for key in keys(config_schema()) if f"`{key}`" not in text} == set()
