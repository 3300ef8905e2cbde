import re
import shutil
import zipfile
from itertools import pairwise

import pytest

from sparsomics import load_results
from sparsomics.home import ROOT
from sparsomics.wording import component_line


def test_the_example_fills_less_than_a_screen_and_ends_with_its_patterns(example):
    progress, ending = map(str.splitlines, (example.folder / "first run.txt").read_text().split("\n\n"))
    stages = ["Reading the cohort", "Tuning and fitting", "Validating", "Writing the tables"]
    assert progress == [*stages, "Drawing the report"] and len(ending) < 20
    patterns = load_results(example.results).patterns["summary"]
    assert ending[1:-1] == [f"  {row.pattern}: {row.description}" for row in patterns.itertuples()]
    assert ending[1].startswith("  1: shared by gene") and "held-out r 0." in ending[1]
    assert ending[-1] == f"Report: {example.results / 'report.html'}"
    tables = ("components", "weights", "scores", "tuning", "starts")
    analyses = ("spls/gene__lipid", "spca/gene", "spca/lipid")
    assert set(example.tables()) >= {f"{name}/{table}.tsv" for name in analyses for table in tables}


@pytest.mark.parametrize(("p", "shown"), [(0.0, "p < 0.0001"), ("3e-20", "p < 0.0001"), ("0.001", "p 0.001")])
def test_a_p_value_is_never_shown_as_zero(p, shown):
    row = {"component": 2, "verdict": "holds", "correlation": float("nan"), "p_adjusted": p}
    assert component_line(row) == f"2: holds; {shown}"


def test_a_second_run_does_nothing(example):
    text = example.command("run", "--verbose").finish().text
    assert "Nothing to be done" in text and "Report: " in text


def test_a_wrong_target_does_not_end_as_a_success_does(example):
    text = example.command("run", "colect").finish(succeeds=False).text
    assert "colect" in text and "Report: " not in text


def test_an_outdated_result_is_remade_when_asked_for_by_name_without_snakemakes_records(example, tmp_path):
    shutil.copytree(example.results, tmp_path / "results")
    asked = ("results/report.html", "--dry-run", "--directory", tmp_path)
    assert "Nothing to be done" in example.run(*asked).text
    assert "Tuning and fitting" in example.run(*asked, "--config", "seed=1").text


@pytest.mark.parametrize(
    ("edited", "rules"),
    [
        ("plots/__init__.py", {"collect_tables", "draw_report"}),
        ("solvers/alternating/engine.py", {"sparse_pls", "validate", "collect_tables", "draw_report"}),
    ],
)
def test_edited_code_reruns_only_the_steps_that_use_it(example, tmp_path, edited, rules):
    for name in ("workflow", "envs", "profiles", "scripts", "config"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "Snakefile", tmp_path)
    config = (tmp_path / "config/config.yaml").read_text().replace("resources/", f"{ROOT}/resources/")
    (tmp_path / "config/config.yaml").write_text(config)
    with (tmp_path / "scripts/sparsomics" / edited).open("a") as file:
        file.write("# edited\n")
    planned = example.run("--dry-run", root=tmp_path).text
    steps = ("sparse_pls", "validate", "collect_tables", "draw_report")
    assert {step for step in steps if f"\n{step}  " in planned} == rules


def test_a_new_folder_has_a_connected_graph_of_the_stages_and_names_its_analyses(project):
    graph = project.run("--rulegraph").text
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[first], names[second]) for first, second in re.findall(r"(\d+) -> (\d+)", graph)}
    for fit in ("sparse_pls", "sparse_pca"):
        assert set(pairwise(["prepare", fit, "validate", "collect_tables", "draw_report", "report"])) <= edges
    planned = project.run("--dry-run").text
    for name in ("spls/gene__lipid", "spca/gene", "spca/lipid"):
        assert f"Tuning and fitting {name}" in planned and f"Validating {name}" in planned
    assert not project.results.exists()


def test_snakemakes_own_report_has_the_results_with_captions(example, tmp_path):
    example.run("--report", tmp_path / "report.zip")
    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        names = [name.rsplit("/", 1)[1] for name in archive.namelist()]
        page = archive.read("report/report.html").decode()
    assert names.count("weights.tsv") == 3 and "run.json" in names
    assert "how often half-samples selected it" in page


def test_a_mistake_in_the_config_stops_before_any_job(project):
    run = project.configure(spls={"kep": 5}).run(succeeds=False)
    assert run.text.splitlines()[1:] == [
        "Error: config.yaml: spls has the unknown key 'kep'. Did you mean 'keep'?"
    ]
    assert not project.results.exists()


def test_a_mistake_that_a_job_finds_is_the_last_thing_on_the_terminal(project):
    lipid = project.folder / "lipid.tsv"
    rows = [line.split("\t") for line in lipid.read_text().splitlines()]
    rows[3][2] = "oops"
    lipid.write_text("\n".join("\t".join(row) for row in rows))
    text = project.configure().command("run").finish(succeeds=False).text
    ending = text.rsplit("\n\n", 1)[1]
    assert ending.startswith("Error: ") and "lipid.tsv" in ending and "oops" in ending
    assert "Traceback" not in text and len(text.splitlines()) < 6
