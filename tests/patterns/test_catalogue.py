"""The catalogue, from made-up tables whose right answer is plain, and from analyses of a planted cohort."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from sparsomics import JointSparsePLS, SparsePCA, SparsePLS, SparsePLSDA, find_patterns, validate
from sparsomics.errors import InputError

SAMPLES = pd.Index([f"s{row:03}" for row in range(200)], name="sample")
F, G, H = (pd.Series(column, SAMPLES) for column in np.random.default_rng(0).normal(size=(3, 200)))
_NOISE = np.random.default_rng(1)


def analysis(*components, p_value=1e-4, status="holds", links=None):
    """Each component maps its blocks to the factor that their scores measure."""
    cells = [(block, k + 1, factor) for k, one in enumerate(components) for block, factor in one.items()]
    scores = pd.concat(
        (factor + 0.2 * _NOISE.normal(size=len(factor)))
        .rename("score")
        .reset_index()
        .assign(block=block, component=k)
        for block, k, factor in cells
    )
    blocks = pd.DataFrame([cell[:2] for cell in cells], columns=["block", "component"])
    features = blocks.assign(
        feature=blocks["block"] + "1", label=None, weight=1.0, correlation=0.5, q_value=0.01
    )
    tables = {
        "summary": pd.DataFrame({"kind": ["spls" if len(components[0]) > 1 else "spca"]}),
        "components": blocks[["component"]].drop_duplicates().assign(status=status, p_value=p_value),
        "blocks": blocks.assign(variance_reconstructed=0.1),
        "scores": scores,
        "weights": features,
        "features": features.assign(associated=True),
        "feature_values": scores.assign(feature=scores["block"] + "1", value=scores["score"]).drop(
            columns="component"
        ),
    }
    if links is not None:
        table = pd.DataFrame(combinations(components[0], 2), columns=["block", "other_block"])
        joined = (table["block"] + table["other_block"]).isin(links)
        tables["links"] = table.assign(component=1, joined=joined, p_value=1e-4, p_adjusted=1e-4)
    return tables


def blocks_of(*analyses):
    return sorted(find_patterns({str(index): one for index, one in enumerate(analyses)})["summary"]["blocks"])


def test_a_chain_of_links_is_one_pattern_whatever_their_signs_and_order():
    chain = [analysis({"a": F, "b": F}), analysis({"c": -F, "d": -F}), analysis({"b": -F, "c": -F})]
    assert blocks_of(*chain) == blocks_of(*chain[::-1]) == ["a, b, c, d"]
    found = find_patterns(dict(zip("xyz", chain, strict=True)))
    agreement = found["scores"].set_index("sample")["score"].corr(F)
    assert abs(agreement) > 0.99
    signs = found["features"].set_index("block")["correlation"] * np.sign(agreement)
    assert signs["a"] == 0.5 and signs["d"] == -0.5


def test_scores_that_merely_look_alike_do_not_make_blocks_share():
    assert blocks_of(analysis({"a": F}), analysis({"b": F})) == ["a", "b"]
    assert blocks_of(analysis({"a": F}), analysis({"a": F, "b": F}, status="no_evidence")) == ["a"]
    assert blocks_of(analysis({"a": F, "b": F, "c": F}, links=["ab"])) == ["a, b"]


def test_a_link_that_could_be_the_best_of_many_tries_adds_no_block():
    weak, alone = analysis({"a": F, "b": F}, p_value=0.04), analysis({"a": F})
    others = [analysis({"a": G, "c": G}), analysis({"b": H, "c": H})]
    assert blocks_of(weak, alone) == ["a, b"]
    assert blocks_of(weak, alone, *others) == ["a", "a, c", "b, c"]


def test_mixtures_of_known_patterns_add_none_and_a_new_direction_adds_one():
    pair = analysis({"a": F, "b": F}, {"a": G, "b": G})
    assert blocks_of(pair, analysis({"a": F + G}, {"a": F - G})) == ["a, b"] * 2
    assert blocks_of(pair, analysis({"a": F + H}, {"a": F - H})) == ["a", "a, b", "a, b"]


@pytest.mark.parametrize("share", [1, 0.35])
def test_a_joint_component_that_serves_two_patterns_is_taken_apart(share):
    joint = analysis({"a": F, "b": F + share * G, "c": G}, links=["ab", "bc"])
    found = find_patterns(
        {"ab": analysis({"a": F, "b": F}), "bc": analysis({"b": G, "c": G}), "joint": joint}
    )
    assert sorted(found["summary"]["blocks"]) == ["a, b", "b, c"]
    assert sorted(found["members"]["analysis"]) == ["ab", "bc", "joint"]


def test_a_joint_component_unites_two_pairs_partial_views_of_a_pattern():
    one, other = F + 0.55 * G, F - 0.55 * G
    pairs = analysis({"a": one, "b": one}), analysis({"b": other, "c": other})
    assert blocks_of(*pairs) == ["a, b", "b, c"]
    assert blocks_of(
        *pairs, analysis({"a": F, "b": F, "c": F}, links=["ab", "bc"]), analysis({"a": F}), analysis({"c": F})
    ) == ["a, b, c"]


def test_an_axis_that_repeats_one_member_of_a_pattern_is_no_new_pattern():
    pairs = analysis({"a": F, "b": F}), analysis({"a": F, "b": F}), analysis({"a": F + 0.6 * G, "c": F})
    assert blocks_of(*pairs, analysis({"a": F + 1.3 * G})) == ["a, b, c"]


def test_every_sample_has_a_score_from_the_blocks_that_it_has():
    found = find_patterns({"pair": analysis({"a": F[:120], "b": F[60:180]}), "other": analysis({"c": G})})
    scores = found["scores"].query("pattern == 1").set_index("sample")
    assert scores["n_blocks"].tolist() == [1] * 60 + [2] * 60 + [1] * 60 + [0] * 20
    assert abs(scores["score"][:180].corr(F)) > 0.97 and (scores["score"][180:] == 0).all()


def test_the_blocks_that_a_sample_has_complete_its_score_but_change_no_test():
    values = np.outer(F, np.ones(5)) + np.random.default_rng(2).normal(size=(200, 5))
    blocks = {"a": F[:120].to_frame(), "b": F[:120].to_frame(), "c": pd.DataFrame(values, SAMPLES)}
    analyses = {"pair": analysis({"a": F[:120], "b": F[:120]}), "other": analysis({"c": G})}
    plain, completed = (
        find_patterns(analyses, (F + H).to_frame("column"), blocks=given) for given in (None, blocks)
    )
    scores = completed["scores"].query("pattern == 1").set_index("sample")[120:]
    assert abs(scores["score"].corr(F)) > 0.85 and scores["measured_score"].isna().all()
    pd.testing.assert_frame_equal(plain["associations"], completed["associations"])


def test_a_column_that_went_into_the_score_is_marked():
    tables = analysis({"a": F})
    renamed = tables["scores"].set_index("sample")["score"]
    sheet = pd.DataFrame({"A1": F > 0, "renamed": renamed, "clinical": F + G, "unrelated": H})
    found = find_patterns({"a": tables}, sheet)
    columns = found["associations"].set_index("variable")
    assert set(columns.index[columns["follows"]]) == {"A1", "renamed", "clinical"}
    assert set(columns.index[columns["circular"]]) == {"A1", "renamed"}
    assert "A1 (which went into the score)" in found["summary"]["description"][0]


def test_with_nothing_that_holds_the_tables_are_empty():
    found = find_patterns({"pair": analysis({"a": F, "b": F}, status="no_evidence")})
    assert all(table.empty and "pattern" in table for table in found.values())
    with pytest.raises(InputError, match="by name"):
        find_patterns(analysis({"a": F}))


def test_the_analyses_of_a_planted_cohort_give_its_patterns():
    rng, homes = np.random.default_rng(0), [(F, "abc"), (G, "ab"), (H, "c")]
    blocks = {}
    for name in "abc":
        values = rng.normal(size=(80, 30))
        for k, (factor, home) in enumerate(homes):
            values[:, 6 * k : 6 * k + 6] += (name in home) * (1.6 - 0.2 * k) * factor.to_numpy()[:80, None]
        blocks[name] = pd.DataFrame(values, SAMPLES[:80]).add_prefix(name)
    effort = {"permutations": 199, "stability_pairs": 10}
    analyses = {name: validate(SparsePCA(3, keep=6), blocks[name], **effort) for name in blocks}
    analyses["b", "a"] = validate(SparsePLS(2, keep=6), blocks["b"], blocks["a"], **effort)
    analyses["joint"] = validate(JointSparsePLS(2, keep=6), blocks, **effort)
    analyses["outcome"] = validate(SparsePLSDA(1, keep=6), blocks, H[:80] > 0, **effort)
    found = find_patterns(analyses)
    assert found["summary"]["blocks"].tolist() == ["a, b, c", "a, b", "c"]
    scores = found["scores"].pivot(index="sample", columns="pattern", values="score")
    assert all(abs(scores[k + 1].corr(factor)) > 0.9 for k, (factor, _) in enumerate(homes))
    assert found["members"].set_index("analysis")["pattern"]["outcome"] == 3
    del analyses["outcome"]
    pd.testing.assert_frame_equal(find_patterns(analyses)["scores"], found["scores"])
