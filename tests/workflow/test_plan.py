"""Which jobs a change renames, and so reruns. The steps themselves do not run here."""

import json
import os

import pytest
import yaml

from sparsomics.config import load as load_settings
from sparsomics.errors import InputError
from sparsomics.workflow.plan import RunPlan

SMALL = {"n_samples": 40, "n_features": 120, "n_stored": 4800}
WIDE = {"n_samples": 500, "n_features": 450_000, "n_stored": 225_000_000}


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abcd":
        (tmp_path / f"{name}.tsv").write_text(name)

    def make(text="{}", shape=SMALL, outcome=""):
        made = RunPlan(load_settings({"blocks": {"a": "a.tsv", "b": "b.tsv"}} | yaml.safe_load(text)))
        blocks = {name: shape | {"digest": (tmp_path / f"{name}.tsv").read_text()} for name in "ab"}
        made.prepared.parent.mkdir(parents=True, exist_ok=True)
        made.prepared.touch()
        made.manifest.write_text(
            json.dumps({"blocks": blocks, "design_digest": "", "outcome_digest": outcome})
        )
        return made

    return make


def outputs(plan):
    named = {"prepare": plan.prepared, "collect": plan.collected, "report": plan.reported}
    for name, summary in zip(plan.settings["analyses"], plan.summaries(), strict=True):
        named |= {f"fit {name}": plan.job(summary.parent.name).fit, f"summary {name}": summary}
    return named


def changed(before, after):
    return {name for name in after if after[name] != before.get(name)}


def whole(*analyses):
    return {"collect", "report"} | {f"{step} {name}" for name in analyses for step in ("fit", "summary")}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("spls: {keep: [3, 5]}", "spls: {keep: [5, 3], components: auto}", set()),
        ("spls: {keep: [3, 5]}", "spls: {keep: [3, 5, 8]}", whole("spls/a__b")),
        ("spls: {keep: {a: 3, b: 5}}", "spls: {keep: {a: 5, b: 3}}", whole("spls/a__b")),
        ("spca: {keep: {a: 3, b: 5}}", "spca: {keep: {a: 3, b: 6}}", whole("spca/b")),
        ("{}", "spca: false", whole()),
        ("{}", "variants: {v: {spls: {keep: 4}}}", whole("variants/v/spls/a__b")),
        ("{}", "seed: 1", whole("spls/a__b", "spca/a", "spca/b")),
        ("spca: false", "{spca: false, validation: {alpha: 0.01}}", whole("spls/a__b")),
        ("{}", "spca: {rotation: varimax}", whole() | {"summary spca/a", "summary spca/b"}),
        (
            "{}",
            "blocks: {a: {path: a.tsv, scale: false}, b: b.tsv}",
            whole("spls/a__b", "spca/a") | {"prepare"},
        ),
    ],
)
def test_a_setting_reruns_what_depends_on_it_and_nothing_else(plan, before, after, expected):
    assert changed(outputs(plan(before)), outputs(plan(after))) == expected


def test_a_changed_block_refits_only_its_own_analyses(plan, tmp_path):
    before = outputs(plan())
    (tmp_path / "b.tsv").write_text("c")
    assert changed(before, outputs(plan())) == whole("spls/a__b", "spca/b") | {"prepare"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("samples: c.tsv", {"prepare"}),
        ("blocks: {a: {path: a.tsv, features: c.tsv}, b: b.tsv}", {"prepare"}),
        ("blocks: {a: {path: a.tsv, graph: c.tsv}, b: b.tsv}", {"prepare"}),
        ("report: {gene_sets: c.tsv}", set()),
        ("report: {gene_sets: [d.tsv, c.tsv]}", set()),
        ("replication: {blocks: {a: c.tsv}}", set()),
        ("replication: {blocks: {a: d.tsv}, samples: c.tsv}", set()),
    ],
)
def test_every_other_file_is_watched_by_content(plan, tmp_path, text, expected):
    before = outputs(plan(text))
    (tmp_path / "c.tsv").write_text("e")
    os.utime(tmp_path / "c.tsv", (0, 0))
    assert changed(before, outputs(plan(text))) == whole() | expected


def test_a_file_in_an_analysis_refits_that_analysis_alone(plan, tmp_path):
    def with_graph():
        settings = plan().settings
        settings["files"]["spca"] = ["c.tsv"]
        settings["analyses"]["spca/a"] |= {"graph": {"a": "c.tsv"}}
        return outputs(RunPlan(settings))

    before = with_graph()
    (tmp_path / "c.tsv").write_text("e")
    assert changed(before, with_graph()) == whole("spca/a")


def test_a_renamed_folder_of_a_sample_is_read_again(plan, tmp_path):
    text = "blocks: {a: 'mice/*/a.tsv', b: b.tsv}"
    (tmp_path / "mice/1").mkdir(parents=True)
    (tmp_path / "mice/1/a.tsv").touch()
    before = plan(text).prepared
    (tmp_path / "mice/1").rename(tmp_path / "mice/2")
    assert plan(text).prepared != before


def test_a_file_of_feature_groups_is_watched(plan, tmp_path):
    text = "blocks: {a: {path: a.tsv, feature_groups: sets.gmt}, b: b.tsv}"
    (tmp_path / "sets.gmt").write_text("one")
    before = plan(text).prepared
    (tmp_path / "sets.gmt").write_text("two")
    assert plan(text).prepared != before


@pytest.mark.parametrize("outcome", ["diet", "{time: months, event: died}"])
def test_an_outcome_refits_only_its_own_model(plan, outcome):
    text = f"{{samples: c.tsv, design: {{outcome: {outcome}}}}}"
    without, first = outputs(plan("samples: c.tsv")), outputs(plan(text, outcome="1"))
    assert changed(without, first) == whole("spls/outcome") | {"prepare"}
    assert changed(first, outputs(plan(text, outcome="2"))) == {"fit spls/outcome", "summary spls/outcome"}


def test_jobs_are_sized_to_the_data_and_grow_on_retry(plan):
    def pair(made):
        return made.job(made.summaries()[0].parent.name)

    small, wide = pair(plan()), pair(plan("preprocess: {top_variance: null}", WIDE))
    assert len(small.parts) <= 2 and 10 <= len(wide.parts) <= 300
    assert small.size.mem_mb < 2000 and wide.size.mem_mb > 2 * WIDE["n_stored"] * 8 / 1e6
    assert wide.size.at_attempt(3) == (4 * wide.size.mem_mb, 4 * wide.size.minutes)
    assert len(pair(plan("jobs: {shards: 7}")).parts) == 7


def test_a_job_refuses_a_name_from_other_settings(plan):
    name = plan().summaries()[0].parent.name
    with pytest.raises(InputError, match="changed during the run"):
        plan("seed: 1").job(name)


def test_a_users_log_is_not_overwritten(plan, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/report.log").touch()
    with pytest.raises(InputError, match=r"report\.log exists"):
        plan("results: .")


def test_a_users_file_is_never_an_output(plan, tmp_path):
    (tmp_path / "cohort.h5mu").touch()
    with pytest.raises(InputError, match=r"cohort\.h5mu exists"):
        plan("results: .")
    with pytest.raises(InputError, match=r"cohort\.h5mu is an input"):
        plan("{results: ., samples: cohort.h5mu}")
