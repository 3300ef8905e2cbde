"""A known cohort, written in every layout, is read back as it was or raises a question."""

import string

import numpy as np
import pandas as pd
import pytest
import yaml

from cohort import layouts
from sparsomics.cohort.reading import read_cohort
from sparsomics.cohort.starter import draft_config
from sparsomics.io.problems import ReadError

pytestmark = pytest.mark.filterwarnings("ignore")
WRITERS = {
    **layouts.EITHER_WAY,
    **{write.__name__: write for write in layouts.INTENSITIES},
    **layouts.COUNTS,
    **layouts.BY_PATH,
}
CASES = [(name, False) for name in WRITERS] + [(name, True) for name in layouts.EITHER_WAY]
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5))]


def names(rng, count, patterns):
    """Numbered in one of the `patterns`, or words that give nothing away."""
    if pattern := rng.choice([*patterns, ""]):
        return [str(pattern).format(number) for number in rng.permutation(count) + 1]
    return ["".join(rng.choice(list(string.ascii_uppercase), 6)) for _ in range(count)]


def random_block(rng, counts):
    n, p = rng.integers(8, 25, 2)
    logs = rng.normal(0, 0.5, (n, p)) + rng.normal(0, rng.choice([0, 1.5]), p)
    values = rng.poisson(np.exp(3 + logs)).astype(float) if counts else np.exp(12 + logs).round(1)
    if not counts:
        values[2:, 1:][rng.random((n - 2, p - 1)) < 0.1] = np.nan
    samples = names(rng, n, ["S{:02}", "TCGA-AB-{:04}", "x_{}"])
    return pd.DataFrame(values, samples, names(rng, p, ["GENE{}", "ENSG{:011}", "m{}"]))


def as_written(blocks, sheet):
    untransformed = {"transform": "none", "pseudocount": None, "target_sum": None}
    cohort = read_cohort({name: settings | untransformed for name, settings in blocks.items()}, sheet)
    [name] = blocks
    return cohort.load(name, keep_constant=True)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("with_sheet", [True, False])
@pytest.mark.parametrize(("layout", "turned"), CASES)
def test_the_same_values_or_a_question(layout, turned, with_sheet, seed, tmp_path, assert_holds):
    rng = np.random.default_rng([seed, with_sheet, CASES.index((layout, turned))])
    frame = random_block(rng, counts=layout in layouts.COUNTS | layouts.BY_PATH)
    files, sheet = WRITERS[layout](frame.T if turned else frame, tmp_path), None
    if with_sheet:
        described = pd.DataFrame(
            {"group": np.resize(["a", "b"], len(frame)), "age": 50, "site": "x"}, frame.index
        )
        sheet = tmp_path / "metadata.tsv"
        (described.T if rng.random() < 0.5 else described).rename_axis("sample").to_csv(sheet, sep="\t")

    text = draft_config(files + [sheet] * with_sheet)
    config = yaml.safe_load(text)
    block = as_written(config["blocks"], config.get("samples"))
    if layout in layouts.BY_PATH and not with_sheet:
        paths = {sample: str(path) for sample, path in zip(frame.index, files, strict=True)}
        assert_holds(block, frame.rename(paths))
        return
    # With a sheet every guess must be right. Without, only the place of the samples may be in doubt.
    if with_sheet or "Check: there is no sample sheet" not in text:
        assert_holds(block, frame)

    [(name, settings)] = config["blocks"].items()
    by_hand = {key: settings[key] for key in ("path", "sheet") if key in settings}
    try:
        block = as_written({name: by_hand}, sheet)
    except ReadError as question:
        assert question.fix
    else:
        assert_holds(block, frame)


@pytest.mark.parametrize("seed", range(30))
def test_two_tables_of_the_same_features_are_never_paired_by_them(seed, tmp_path):
    rng = np.random.default_rng(seed)
    frame = random_block(rng, counts=False)
    if frame.index[0].isalpha():  # nothing but the levels of the features can then tell
        frame *= np.exp(rng.normal(0, 2, frame.shape[1]))
    write, turned = layouts.plain(rng.choice(["sample", "Sample ID", ""])), rng.random() < 0.7
    files = []
    for name, half in (("a", frame[::2]), ("b", frame[1::2])):
        (tmp_path / name).mkdir()
        files += write(half.T if turned else half, tmp_path / name)
    with pytest.raises(ReadError, match=r"no samples (are )?shared"):
        read_cohort(dict(zip("ab", files, strict=True)))
    assert "TO MEND FIRST" in draft_config(files)
