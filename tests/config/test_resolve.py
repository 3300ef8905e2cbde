import json

import pytest

from sparsomics import defaults


def test_blocks_alone_give_every_pair_the_joint_model_and_every_block(resolve):
    resolved = resolve()
    pairs = ["spls/a__b", "spls/a__c", "spls/b__c"]
    assert list(resolved["analyses"]) == [*pairs, "spls/joint", "spca/a", "spca/b", "spca/c"]
    pair = resolved["analyses"]["spls/a__b"]
    assert (pair["grid"], pair["components"], pair["shrink"]) == (None, defaults.MOST_COMPONENTS, True)
    assert pair["preprocess"]["a"]["top_variance"] == defaults.WORKFLOW_TOP_VARIANCE
    assert resolved["blocks"]["a"]["transform"] is None
    assert json.loads(json.dumps(resolved)) == resolved


def test_the_order_of_keys_changes_nothing(resolve):
    one = resolve("{spls: {tol: 0.1, keep: {a: [5, 3], b: 2}}, seed: 1}")
    other = resolve("{seed: 1, spls: {keep: {b: 2, a: [3, 5, 3]}, tol: 0.1}}")
    assert json.dumps(one) == json.dumps(other)


@pytest.mark.parametrize(
    ("grid", "expected"),
    [
        ("4", {"a": [[4], [4]], "b": [[4], [4]]}),
        ("[9, all, 4]", {"a": [[4, 9, None]] * 2, "b": [[4, 9, None]] * 2}),
        ("{a: [9, 4], c: 1}", {"a": [[4, 9], [4, 9]], "b": [[None], [None]]}),
        ("{by_component: [16, 7]}", {"a": [[16], [7]], "b": [[16], [7]]}),
        ("{a: {by_component: [16, null]}, b: 3}", {"a": [[16], [None]], "b": [[3], [3]]}),
        ("all", {"a": [[None], [None]], "b": [[None], [None]]}),
        ("auto", None),
    ],
)
def test_forms_of_a_grid(resolve, grid, expected):
    assert resolve(f"spls: {{components: 2, keep: {grid}}}")["analyses"]["spls/a__b"]["grid"] == expected


def test_by_component_sets_the_number_of_components(resolve):
    assert resolve("spca: {keep: {by_component: [4, 3, 2, 1]}}")["analyses"]["spca/a"]["components"] == 4


def test_numbers_that_arrive_as_text_and_names_that_arrive_as_numbers(resolve):
    resolved = resolve(
        """
        blocks: {16: {path: a.tsv, top_variance: "null"}, b: b.tsv}
        samples: sheet.tsv
        design: {subject: 2020, covariates: batch}
        spls: {l1: {16: [1e-3, "0.5"]}, components: "1", shrink: "false"}
        spca: "false"
        """
    )
    (analysis,) = resolved["analyses"].values()
    assert analysis["grid"] == {"16": [[0.001, 0.5]], "b": [[None]]}
    assert analysis["shrink"] is False
    assert analysis["preprocess"]["16"]["top_variance"] is None
    assert analysis["design"] == {"subject": "2020", "covariates": ["batch"], "outcome": None, "study": None}


def test_a_block_overrides_the_shared_preprocessing(resolve):
    blocks = resolve("{blocks: {a: {path: a.tsv, scale: true}, b: b.tsv}, preprocess: {scale: false}}")[
        "blocks"
    ]
    assert (blocks["a"]["scale"], blocks["b"]["scale"]) == (True, False)


def test_the_response_is_y_and_regression_runs_only_its_pairs(resolve):
    analyses = resolve("{spls: {deflation: regression, response: a}, spca: false}")["analyses"]
    assert {name: analysis["blocks"] for name, analysis in analyses.items()} == {
        "spls/a__b": ["b", "a"],
        "spls/a__c": ["c", "a"],
        "spls/joint": ["b", "c", "a"],
    }


def test_permutations_let_the_best_pair_survive_the_correction(resolve):
    blocks = {f"b{i}": "a.tsv" for i in range(10)}
    analysis = resolve(json.dumps({"blocks": blocks, "spls": {"pairs": "all"}}))["analyses"]["spls/b0__b1"]
    assert analysis["validation"]["permutations"] == 40 * 45


def test_a_variant_repeats_only_the_stages_that_it_changes(resolve):
    resolved = resolve(
        """
        blocks: {a: a.tsv, b: b.tsv}
        spls: {components: 2, keep: {a: 5, b: 6}}
        variants:
          lasso: {spls: {l1: {a: 0.1}}}
          raw a: {blocks: {a: {scale: false}}, spls: false}
        """
    )
    variants = {name: analysis for name, analysis in resolved["analyses"].items() if analysis["variant"]}
    assert list(variants) == [
        "variants/lasso/spls/a__b",
        "variants/raw%20a/spca/a",
        "variants/raw%20a/spca/b",
    ]
    lasso = variants["variants/lasso/spls/a__b"]
    assert (lasso["main_id"], lasso["penalty"]) == ("spls/a__b", "l1")
    assert lasso["grid"] == {"a": [[0.1], [0.1]], "b": [[None], [None]]}
    assert variants["variants/raw%20a/spca/a"]["preprocess"]["a"]["scale"] is False
    assert resolved["analyses"]["spca/a"]["preprocess"]["a"]["scale"] is True
