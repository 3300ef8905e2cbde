import os
import re
import shutil

import pandas as pd
import pytest

from workflow.runs import EXAMPLE_FILES, Project

pytestmark = pytest.mark.slow

TABLES = {"collect_tables": 1}
REPORT = TABLES | {"draw_report": 1}
ONE_ANALYSIS = {"sparse_pls": 1, "validate": 1} | TABLES


def grid(gene, lipid):
    return {"components": 2, "keep": {"gene": gene, "lipid": lipid}}


def fresh_tables(project):
    """The tables of a first run on the project's present files."""
    fresh = Project(project.folder.with_name("fresh"))
    shutil.rmtree(fresh.folder)
    shutil.copytree(project.folder, fresh.folder, ignore=shutil.ignore_patterns("results", ".snakemake"))
    fresh.run("collect")
    return fresh.tables()


def chosen(project):
    weights = pd.read_csv(project.results / "spls/gene__lipid/weights.tsv", sep="\t")
    return weights.query("weight != 0 and block == 'gene'").groupby("component").size().tolist()


def test_a_changed_grid_reuses_its_points_and_equals_a_fresh_run(project):
    def run_grid(gene):
        """The jobs that ran, and how many grid points were fitted and reused."""
        run = project.configure(spls=grid(gene, 3), spca={"components": 1, "keep": 5}).run("collect")
        (counts,) = re.findall(r"\[fit spls.*grid points: (\d+) fitted, (\d+) reused", run.text)
        return run.jobs, tuple(map(int, counts))

    # Each value is fitted for two components, by the plain search and by the flattened one.
    assert run_grid([3, 120])[1] == (8, 0)
    first, first_choice = project.tables(), chosen(project)

    # A value that loses is the only one fitted.
    assert run_grid([1, 3, 120]) == (ONE_ANALYSIS, (4, 8))
    assert chosen(project) == first_choice
    assert project.tables() == fresh_tables(project)

    # A value that wins component 1 changes what is left for component 2, so its whole grid is refitted.
    assert run_grid([1, 3, 119, 120]) == (ONE_ANALYSIS, (2 * (1 + 4), 2 * 3))
    assert chosen(project)[0] == 119
    assert project.tables() == fresh_tables(project)

    assert run_grid([3, 120]) == (ONE_ANALYSIS, (0, 8))
    assert project.tables() == first


def test_swapped_values_are_noticed_even_without_snakemakes_records(project):
    project.configure(spls=grid(10, 5)).run("collect")
    shutil.rmtree(project.folder / ".snakemake")
    assert project.configure(spls=grid(5, 10)).run("collect").jobs == ONE_ANALYSIS
    assert chosen(project) == [5, 5]
    assert project.tables() == fresh_tables(project)


def test_a_replaced_input_with_an_old_date_reruns_its_analyses_alone(project):
    project.configure(spca={"components": 1, "keep": 5}).run("collect")
    first, lipid = project.tables(), project.folder / "lipid.tsv"
    original = lipid.read_bytes()
    lipid.touch()
    assert project.run("collect").jobs == {}

    table = pd.read_csv(lipid, sep="\t", index_col=0)
    (table**0.5).to_csv(lipid, sep="\t")
    os.utime(lipid, (0, 0))
    assert project.run("collect").jobs == ONE_ANALYSIS | {"prepare": 1, "sparse_pca": 1, "validate": 2}
    assert first != project.tables() == fresh_tables(project)

    lipid.write_bytes(original)
    os.utime(lipid, (0, 0))
    project.run("collect")
    assert project.tables() == first


def test_replaced_sheets_sets_and_second_cohorts_give_the_tables_of_a_fresh_run(project):
    def write(seed):
        sheet = pd.read_csv(EXAMPLE_FILES / "samples.tsv", sep="\t", index_col=0)
        genes = pd.read_csv(EXAMPLE_FILES / "gene.tsv", sep="\t", index_col=0)
        sheet.iloc[:seed] = sheet.iloc[-1]
        texts = {
            "samples.tsv": sheet.to_csv(sep="\t"),
            "second.tsv": genes.sample(30, random_state=seed).to_csv(sep="\t"),
            "labels.tsv": "id\tsymbol\n" + "".join(f"{gene}\t{gene}-{seed}\n" for gene in genes),
            "sets.gmt": "\t".join([f"set {seed}", "", *genes.columns[seed::2]]),
        }
        for name, text in texts.items():
            (project.folder / name).write_text(text)
            os.utime(project.folder / name, (0, 0))

    write(0)
    project.configure(
        blocks={"gene": {"path": "gene.tsv", "features": "labels.tsv"}, "lipid": "lipid.tsv"},
        samples="samples.tsv",
        design={"outcome": "genotype"},
        replication={"blocks": {"gene": "second.tsv"}},
        report={"gene_sets": "sets.gmt"},
    ).run("collect")
    first = project.tables()
    write(3)
    run = project.run()
    assert run.jobs == {"prepare": 1} | ONE_ANALYSIS | REPORT
    assert "[fit spls/outcome]" in run.text and "\nOutcome: " in run.text
    tables = project.tables()
    assert tables == fresh_tables(project)
    for name in ("outcome/components", "gene__lipid/weights", "gene__lipid/replication_scores"):
        assert tables[f"spls/{name}.tsv"] != first[f"spls/{name}.tsv"]


def test_a_variant_equals_a_run_of_its_own_and_leaves_nothing_when_removed(finished):
    project = finished
    project.configure(variants={"no scale/é": {"preprocess": {"scale": False}}}).run()
    folder = "variants/no%20scale%2F%C3%A9/"
    variant = {name.removeprefix(folder): text for name, text in project.tables().items() if folder in name}
    assert "no scale/é" in (project.results / "report.html").read_text()
    (project.results / folder / "notes.txt").write_text("mine")

    assert project.configure().run("collect").jobs == TABLES
    assert not (project.results / "report.html").exists(), "it shows the variant"
    left = [path for path in (project.results / "variants").rglob("*") if path.is_file()]
    assert left == [project.results / folder / "notes.txt"]

    project.configure(preprocess={"scale": False}).run("collect")
    for table in ("components", "weights", "scores"):
        name = f"spls/gene__lipid/{table}.tsv"
        assert project.tables()[name] == variant[name]


def test_shards_do_not_change_the_tables(project, quick_tables):
    project.configure(jobs={"shards": 3})
    assert project.run("collect").jobs["validate_shard"] == 3
    assert project.tables() == quick_tables


def test_deleted_results_come_back_without_refitting(finished, quick_tables):
    project = finished
    assert project.run().jobs == REPORT
    (project.results / "spls/gene__lipid/tuning.tsv").unlink()
    assert project.run().jobs == REPORT
    assert project.tables() == quick_tables
    assert "Nothing to be done" in project.run().text


def test_a_result_asked_for_by_name_is_that_of_the_present_inputs(finished):
    project = finished
    project.run()
    lipid = project.folder / "lipid.tsv"
    (pd.read_csv(lipid, sep="\t", index_col=0) ** 0.5).to_csv(lipid, sep="\t")
    shutil.rmtree(project.folder / ".snakemake")
    assert project.run("results/spls/gene__lipid/weights.tsv").jobs == {"prepare": 1} | ONE_ANALYSIS | REPORT
    assert "Nothing to be done" in project.run().text


def test_forceall_refits_every_grid_point(finished, quick_tables):
    run = finished.run("collect", "--forceall")
    assert run.jobs == {"prepare": 1} | ONE_ANALYSIS and re.search(
        r"points: [1-9]\d* fitted, 0 reused", run.text
    )
    assert finished.tables() == quick_tables


def test_touch_hides_no_change_and_delete_all_output_leaves_only_the_users_files(finished):
    project = finished
    project.run()
    (project.results / "spls/gene__lipid/notes.txt").write_text("mine")
    lipid = project.folder / "lipid.tsv"
    (pd.read_csv(lipid, sep="\t", index_col=0) ** 0.5).to_csv(lipid, sep="\t")
    assert "Traceback" not in project.run("--touch").text
    assert "Tuning and fitting spls/gene__lipid" in project.run("--dry-run").text
    project.run("--delete-all-output")
    assert project.files() == {"spls/gene__lipid/notes.txt": b"mine"}


def test_hostile_names_stay_text(project):
    name = "$(touch hacked) 'a' \"b\" {c} <results> ;é"
    (project.folder / "gene.tsv").rename(project.folder / f"{name}.tsv")
    results = "out $(touch hacked) 'é'"
    project.configure(
        blocks={name: f"{name}.tsv", "=1/..": "lipid.tsv"}, spls={"components": 1}, results=results
    ).run()
    assert "Nothing to be done" in project.run().text
    assert (project.folder / results / "report.html").exists()
    assert not list(project.folder.rglob("hacked"))
