import pytest
import yaml

from sparsomics.config import load as load_settings
from sparsomics.errors import InputError


@pytest.fixture
def resolve(tmp_path, monkeypatch):
    """Resolve YAML text, for blocks a, b and c unless it names its own."""
    monkeypatch.chdir(tmp_path)
    for name in ("a", "b", "c", "sheet"):
        (tmp_path / f"{name}.tsv").touch()

    def load(text=""):
        config = {"blocks": {name: f"{name}.tsv" for name in "cab"}} | (yaml.safe_load(text) or {})
        return load_settings(config, "my.yaml")

    return load


@pytest.fixture
def refusal(resolve):
    def message(text):
        with pytest.raises(InputError) as caught:
            resolve(text)
        return str(caught.value)

    return message
