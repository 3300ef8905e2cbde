import re

import numpy as np
import pandas as pd
import pytest

from report.cohorts import all_text, analysed, named, reported, words
from sparsomics.report.privacy import is_personal
from sparsomics.simulate import planted_cohort

N_SUBJECTS = 24


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Each subject has two samples. The pattern follows a diet, the day of the run, and the surgeon."""
    cohort = planted_cohort(2 * N_SUBJECTS, (12, 8), support=4, strengths=3)
    blocks = {
        name: block.rename(index="tube-{}".format) for name, block in named(cohort.blocks, "ab").items()
    }
    blocks["a"].loc["tube-s003"] *= 6
    blocks["b"].loc["tube-s005"] = np.nan
    is_high, subjects = cohort.factors[:, 0] > 0, np.arange(N_SUBJECTS).repeat(2)
    columns = {
        "who": [f"Quixote{subject}" for subject in subjects],
        "born": [f"1961-07-{subject + 1:02}" for subject in subjects],
        "other illness": np.where(subjects % 2, "syphilis", "gout"),
        "diet": np.where(is_high, "lard", "olive oil"),
        "processed": np.where(is_high, "3 March 2019", "9 April 2019"),
        "surgeon": np.where(is_high, "Zhivago", "Faustus"),
    }
    sheet = pd.DataFrame(columns, blocks["a"].index)
    stages = {"spls": {"components": 1, "keep": 4}, "spca": False}
    return analysed(tmp_path_factory.mktemp("private"), blocks, sheet, design={"subject": "who"}, **stages)


def with_files(page):
    files = page.parent.glob("figures/*/**/*.*")
    return all_text(page) + "".join(file.read_text("utf-8") for file in files)


def test_the_page_holds_no_name_date_or_unrelated_column(results):
    page = reported(results)
    assert not re.search("Quixote|1961-|syphilis|March 2019|Zhivago", with_files(page))
    assert "olive oil" in all_text(page) and "subject 07" in all_text(page) and "tube-s003" in all_text(page)
    assert "sample sheet: diet; and, only as numbered codes, who, processed and surgeon" in words(
        page, "contents"
    )


def test_one_key_replaces_the_sample_ids_and_another_adds_a_column(results, tmp_path):
    page = reported(results, to=tmp_path, hide_sample_ids=True, colour_by=["other illness", "born"])
    assert not re.search("tube-|1961-", with_files(page)) and "syphilis" in all_text(page)
    codes = pd.read_csv(tmp_path / "figures/sample_codes.tsv", sep="\t", index_col="sample")["code"]
    assert codes.is_unique and list(codes.index) != sorted(codes.index)
    assert codes["tube-s003"] in words(page, "summary") and codes["tube-s005"] in words(page, "cohort")


@pytest.mark.parametrize(
    ("heading", "values", "expected"),
    [
        ("visit", ["2019-03-02", "2019-04-11"], True),
        ("visit", ["02Mar19", "11Apr19"], True),
        ("visit", ["3/2/19", "4/11/19"], True),
        ("visit", [20190302, 20190411], True),
        ("RunDate", [43526, 43566], True),
        ("year_of_birth", [1961, 1974], True),
        ("collected_by", ["Ann", "Bob"], True),
        ("site", ["Dr. Jekyll", "Dr. No"], True),
        ("patient_group", ["ill", "well"], False),
        ("birth_weight", [3.1, 2.7], False),
        ("panel", ["Marker 12", "Decitabine 20"], False),
        ("treatment_name", ["High Fat", "Low Fat"], False),
    ],
)
def test_names_and_dates_are_told_from_other_columns(heading, values, expected):
    assert is_personal(pd.Series(values * 5, name=heading)) == expected
