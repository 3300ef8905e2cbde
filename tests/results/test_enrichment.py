import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sparsomics.errors import InputError
from sparsomics.io.gene_sets import read_gmt
from sparsomics.results.enrichment import enrich

IDS = [f"g{number}" for number in range(1000)]


def enriched(associated, sets, left_out=(), annotation=None, shifted=(), seed=0, correlation=None):
    rng, tested = np.random.default_rng(seed), pd.Index(IDS).difference(left_out, sort=False)
    if correlation is None:
        correlation = rng.normal(0, 0.1, len(tested)) + 0.3 * tested.isin(shifted)
    correlation += 0.5 * tested.isin(associated) * rng.choice([-1, 1], len(tested))
    features = {"feature": tested, "correlation": correlation, "associated": tested.isin(associated)}
    features["p_value"] = 2 * stats.norm.sf(np.abs(correlation), scale=0.1)
    tables = {
        "features": pd.DataFrame({"block": "rna", "component": 1, **features}),
        "left_out": pd.DataFrame({"block": "rna", "axis": "feature", "name": list(left_out)}),
    }
    sets = {("sets.gmt", name): frozenset(own) for name, own in sets.items()}
    return enrich(tables, {"rna": pd.DataFrame(annotation, IDS)}, sets, 3)["enrichment"].set_index("set")


def random_sets(rng):
    return {f"random {number}": rng.choice(IDS, 40, replace=False) for number in range(100)}


def test_a_set_of_associated_features_is_found_whatever_their_signs():
    table = enriched(IDS[:30], {"planted": IDS[10:50], **random_sets(np.random.default_rng(0))})
    assert list(table.index[table["fdr"] < 0.05]) == ["planted"]
    assert table.loc["planted", ["direction", "n_overlap"]].tolist() == ["both", 20]
    assert table["fdr"]["planted"] == pytest.approx(101 * table["p_value"]["planted"])


def test_a_set_that_leans_one_way_is_found_though_no_feature_is_associated():
    table = enriched([], {"planted": IDS[:40], **random_sets(np.random.default_rng(0))}, shifted=IDS[:40])
    assert table.loc[table["fdr"] < 0.05, "direction"].to_dict() == {"planted": "up"}


def test_random_sets_are_seldom_found():
    rng = np.random.default_rng(1)
    sets = random_sets(rng)
    found = [(enriched(rng.choice(IDS, 30), sets, seed=seed)["fdr"] < 0.05).any() for seed in range(40)]
    assert sum(found) <= stats.binom.ppf(0.99, 40, 0.05)


def test_modules_that_have_nothing_to_do_with_the_component_are_seldom_found():
    rng, sets = np.random.default_rng(2), {str(first): IDS[first : first + 50] for first in range(0, 500, 50)}
    by_module = [np.append(np.repeat(rng.normal(size=10), 50), rng.normal(size=500)) for _ in range(20)]
    correlations = 0.1 * (by_module + rng.normal(size=(20, 1000))) / np.sqrt(2)
    found = [(enriched([], sets, correlation=each)["fdr"] < 0.05).any() for each in correlations]
    assert sum(found) <= stats.binom.ppf(0.99, 20, 0.05)


def test_the_background_is_what_the_fit_could_select():
    row = enriched(IDS[:30], {"all that passed the filter": [*IDS[:100], "unmeasured"]}, IDS[100:]).iloc[0]
    assert (row["n_background"], row["n_in_set"], row["p_value"]) == (100, 100, 1)


def test_probes_are_matched_by_their_annotation_and_count_once_a_gene():
    symbols = {"symbol": [f"GENE{number // 2}" for number in range(1000)]}
    row = enriched(IDS[:6], {"genes": ["GENE0", "GENE1", "GENE2", "GENE9"]}, annotation=symbols).iloc[0]
    assert (row["n_overlap"], row["n_in_set"], row["n_background"]) == (3, 4, 500)


def test_a_gmt_file_is_read_as_a_spreadsheet_saves_it(tmp_path):
    (path := tmp_path / "sets.gmt").write_bytes(
        b"\xef\xbb\xbfone\t\ta\tb\t\t\r\n\r\ntwo\tabout\tc \td\te\r\n"
    )
    assert read_gmt(str(path)) == {("sets.gmt", "one"): {"a", "b"}, ("sets.gmt", "two"): {"c", "d", "e"}}
    path.write_text("one,,a,b\n")
    with pytest.raises(InputError, match=r"sets\.gmt.*line 1.*has no tab"):
        read_gmt(str(path))
