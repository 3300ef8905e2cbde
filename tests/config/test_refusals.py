import json
import re

import pytest

from sparsomics.config import load as load_settings
from sparsomics.config.schema import config_schema
from sparsomics.config.source import choose
from sparsomics.errors import InputError
from sparsomics.home import ROOT


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("spsl: {}", ["'spsl'", "Did you mean 'spls'?"]),
        ("spls: {component: 2}", ["spls has", "'components'?"]),
        ("blocks: {a: {path: a.tsv, transfrom: log}}", ["blocks.a", "'transform'?"]),
        ("blocks: {a: {path: a.tsv, transform: sqrt}}", ['"sqrt"', "log_cpm"]),
        ("blocks: {a: {scale: true}}", ["blocks.a lacks", "'path'"]),
        ("blocks: {a: gone.tsv}", ["blocks.a.path", "gone.tsv", "Correct the path"]),
        ("blocks: {a: " + "x" * 300 + "}", ["blocks.a.path", "Correct the path"]),
        ("blocks: [a.tsv]", ['["a.tsv"]', "mapping"]),
        ("blocks: {no: a.tsv}", ["quotes"]),
        ("blocks: {rna: a.tsv, RNA: b.tsv}", ["'RNA'", "Rename"]),
        ("blocks: {'': a.tsv}", ["folder"]),
        ("{blocks: {a: a.tsv}, spca: false}", ["nothing to analyse"]),
        ("spls: {components: 0}", ["spls.components is 0", "from 1 to 100"]),
        ("spls: {tol: .nan}", ["spls.tol", "above 0"]),
        ("spls: {keep: []}", ["spls.keep is []"]),
        ("spls: {keep: [5, ten]}", ['spls.keep[1] is "ten"']),
        ("spls: {keep: [2.5]}", ["2.5", "whole numbers"]),
        ("spls: {keep: .inf}", ["spls.keep"]),
        ("spls: {keep: true}", ["spls.keep is true"]),
        ("spca: {l1_bound: 3}", ["spca.l1_bound", "at most 1"]),
        ("spls: {keep: 5, l1: 0.1}", ["both keep and l1"]),
        ("spls: {l1: auto}", ["counts"]),
        ("spls: {keep: {gene: 5}}", ["'gene'", "a, b, c"]),
        ("spls: {components: 3, keep: {by_component: [5, 4]}}", ["[5, 4]", "3 components"]),
        ("spls: {deflation: regression}", ["Set spls.response"]),
        ("spca: {rotation: {criterion: geomin, gamma: 1}}", ['"geomin"', "Only oblimin"]),
        ("spls: {response: d}", ["spls.response", "'d'"]),
        ("design: {subject: mouse}", ["design.subject", "`samples`"]),
        ("{samples: sheet.tsv, design: {outcome: diet, covariates: diet}}", ["'diet'", "one role"]),
        ("{samples: sheet.tsv, design: {outcome: diet, subject: diet}}", ["'diet'", "one role"]),
        ("results: 'out/{x}'", ["results is"]),
        ("variants: {v: {seed: 0}}", ["variants.v", "differently"]),
        ("variants: {v: {blocks: {a: {transform: log}}}}", ["variants.v.blocks.a", "'transform'"]),
        ("variants: {v: {spls: {keep: 0}}}", ["variants.v", "spls.keep"]),
    ],
)
def test_a_mistake_names_the_file_the_value_and_the_remedy(refusal, text, words):
    message = refusal(text)
    assert message.startswith("my.yaml: ") and "\n" not in message
    assert all(word in message for word in words), message


def test_too_many_fits_are_refused_with_the_estimate(resolve, refusal):
    config = {"blocks": {"a": "a.tsv", "b": "b.tsv"}, "spls": {"keep": list(range(1, 301))}, "spca": False}
    tuning = 10 * 300**2 * 5 * 2 + 10 * 20
    total = tuning * 6 + 999 * 2 + 10 * 100
    message = refusal(json.dumps(config))
    assert f"{total:,} fits" in message and "90,000 grid points" in message and "jobs.max_fits" in message
    assert resolve(json.dumps(config | {"jobs": {"max_fits": total}}))["analyses"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"blocks:\n  a: a.tsv\n  a: b.tsv\n", "line 3: the key 'a' is given twice"),
        (b"blocks:\n\ta: a.tsv\n", "line 2"),
        (b"# nothing\n", "needs at least `blocks:`"),
        (b"blocks: {a: caf\xe9.tsv}", "UTF-8"),
    ],
)
def test_a_broken_file_is_explained(tmp_path, content, words):
    (tmp_path / "my.yaml").write_bytes(content)
    with pytest.raises(InputError, match=f"my.yaml.*{words}"):
        load_settings(tmp_path / "my.yaml")


def test_the_example_is_used_only_when_no_cohort_is_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = load_settings(*choose({"seed": 7}, []))
    assert (list(example["blocks"]), example["seed"]) == (["gene", "lipid"], 7)
    assert choose({"blocks": {"a": "a.tsv"}}, [])[0] == {"blocks": {"a": "a.tsv"}}

    (tmp_path / "typo.yaml").write_text("block: {a: a.tsv}")
    with pytest.raises(InputError, match="Did you mean 'blocks'"):
        load_settings(*choose({"block": {"a": "a.tsv"}}, ["typo.yaml"]))

    (tmp_path / "config.yaml").write_text("blocks: {mine: a.tsv}")
    assert choose({}, []) == ({"blocks": {"mine": "a.tsv"}}, "config.yaml")


def test_every_key_is_documented():
    def keys(node):
        if isinstance(node, dict):
            yield from node.get("properties", {})
            for part in node.values():
                yield from keys(part)

    text = (ROOT / "config" / "README.md").read_text()
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))
    assert set(keys(config_schema())) - documented == set()
