import anndata
import mudata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sparsomics import (
    JointSparsePLS,
    SparsePCA,
    SparsePLS,
    SparsePLSDA,
    analyse,
    load_results,
    project,
    validate,
)
from sparsomics.errors import InputError
from sparsomics.simulate import planted_cohort

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

EFFORT = {"permutations": 39, "stability_pairs": 4, "outer_folds": 3}
PLANTED = planted_cohort(48, (30, 20), support=5, strengths=1.5, seed=3)
SAMPLES = pd.Index([f"s{number}" for number in range(48)])
RNA, LIPID = (
    pd.DataFrame(values, SAMPLES).add_prefix(name) for name, values in zip("gl", PLANTED.blocks, strict=True)
)
OBS = pd.DataFrame(
    {
        "who": [f"Person {row // 2}" for row in range(48)],
        "batch": np.arange(48) % 3,
        "state": pd.Categorical(np.where(PLANTED.factors[:, 0] > 0, "ill", "well")),
    },
    SAMPLES,
)


def annotated():
    return anndata.AnnData(RNA.copy(), obs=OBS.copy())


def test_an_anndata_gets_the_estimators_scores_and_weights_and_can_be_written(tmp_path):
    data, model = annotated(), SparsePCA(2, keep=5)
    data.layers["scaled"], data.X = sparse.csr_matrix(data.X), np.zeros(data.shape)
    analyse(data, model, subject="who", covariates="batch", layer="scaled", key_added="k", **EFFORT)
    model.fit(RNA, covariates=OBS[["batch"]])
    data.write_h5ad(tmp_path / "rna.h5ad")
    data = anndata.read_h5ad(tmp_path / "rna.h5ad")
    np.testing.assert_allclose(data.obsm["X_k"], model.scores_, atol=1e-6)
    np.testing.assert_allclose(data.varm["k"], model.components_.T, atol=1e-6)
    assert data.uns["k"]["components"]["status"].iloc[0] == "holds"


def test_a_mudata_is_validated_as_its_blocks_are(tmp_path):
    data = mudata.MuData({"rna": annotated(), "lipid": anndata.AnnData(LIPID[:3:-1])})
    data["rna"].obs.loc["s9", "state"] = np.nan
    model = SparsePLSDA(1, keep=5)
    with pytest.warns(UserWarning, match="Leaving out 1 samples"):
        results = analyse(data, model, outcome="state", subject="who", **EFFORT)
    blocks = {"lipid": LIPID[4:].drop("s9"), "rna": RNA.drop("s9")}
    expected = validate(model, blocks, OBS["state"], groups=OBS["who"], **EFFORT)
    pd.testing.assert_frame_equal(results["predictions"], expected["predictions"])
    scores = expected["scores"].query("block == 'lipid'").set_index("sample")["score"]
    np.testing.assert_allclose(data["lipid"].obsm["X_spls"][:, 0], scores.reindex(data["lipid"].obs_names))
    data.write(tmp_path / "cohort.h5mu")


def test_by_default_two_modalities_are_a_pair_and_patients_are_kept_together():
    data = mudata.MuData({"rna": annotated(), "lipid": anndata.AnnData(LIPID)})
    data.obs["patient"] = OBS["who"]
    with pytest.warns(UserWarning, match="'patient' was taken to name 24 subjects"):
        results = analyse(data, **EFFORT)
    assert (results.spec.id, results["summary"]["n_subjects"][0]) == ("spls/lipid__rna", 24)
    strongest = np.abs(data["rna"].varm["spls"][:, 0]).argmax()
    assert PLANTED.weights[0].ravel()[strongest] != 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"outcome": "stat"}, "Did you mean 'state'"),
        ({"outcome": "state", "covariates": ["state"]}, "another role"),
        ({"layer": "counts"}, "no layer 'counts'"),
        ({"model": SparsePLS()}, "SparsePLS cannot fit x"),
        ({"permutation": 9}, "Did you mean 'permutations'"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(arguments, message):
    data = annotated()
    with pytest.raises(InputError, match=message):
        analyse(data, **arguments)
    assert not (data.obsm or data.varm or data.uns)


@pytest.fixture(scope="module")
def results():
    return validate(SparsePLS(1, keep=5), RNA, LIPID, groups=OBS["who"], sheet=OBS, **EFFORT)


def test_results_draw_themselves(results):
    drawn = results.plot("agreement", colour_by="state").table
    assert drawn["colour_by"].tolist() == OBS["state"][drawn["sample"]].tolist()
    assert "<img" in results._repr_html_() and results["components"]["verdict"][0] in repr(results)
    with pytest.raises(InputError, match="Did you mean 'weights'"):
        results.plot("weight")


def test_the_report_is_one_file_without_the_subjects(results, tmp_path):
    page = results.write_report(tmp_path / "mice.html", title="Our mice", max_analyses=0).read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["mice.html"]
    assert "Our mice" in page and "same who were kept together" in page and "Person 1" not in page


def test_unnamed_data_are_saved_as_a_results_folder_once(tmp_path):
    results = validate(JointSparsePLS(1, keep=5), PLANTED.blocks, PLANTED.factors[:, 0], **EFFORT)
    saved = load_results(results.save(tmp_path / "run", max_analyses=0))
    np.testing.assert_allclose(saved.analyses["spls/outcome"]["scores"]["score"], results["scores"]["score"])
    new = PLANTED.fresh(20)
    predicted = project(tmp_path / "run/spls/outcome/model.json", new.blocks)["predictions"]
    assert len(predicted) == 20
    with pytest.raises(InputError, match="exists"):
        results.save(tmp_path / "run")


def test_totals_are_those_from_before_a_transform():
    data = annotated()
    data.obs["total_counts"] = np.exp(PLANTED.factors[:, 0])
    associations = validate(SparsePCA(1, keep=5), data, **EFFORT)["associations"].set_index("variable")
    assert associations["r_squared"]["total of x"] > 0.8


def test_a_standardised_block_escapes_the_variance_filter():
    scaled = (RNA - RNA.mean()) / RNA.std()
    assert np.count_nonzero(SparsePCA(1, top_variance=3).fit(scaled).components_) == RNA.shape[1]


def test_progress_is_shown_when_asked_for(capsys):
    for wanted in (True, None):
        validate(SparsePCA(1, keep=5), RNA, progress=wanted, **EFFORT)
        assert ("validation tasks done" in capsys.readouterr().err) == bool(wanted)


def test_the_outcomes_column_chooses_the_estimator(tmp_path):
    data, rng = annotated(), np.random.default_rng(0)
    data.obs["ill"] = np.where(np.arange(48) == 0, np.nan, PLANTED.factors[:, 0] > 0)
    data.obs["months"], data.obs["died"] = (
        rng.exponential(np.exp(-2 * PLANTED.factors[:, 0])),
        rng.random(48) < 0.8,
    )
    with pytest.warns(UserWarning, match="Leaving out 1"):
        assert analyse(data, outcome="ill", **EFFORT).model.classes == ["0", "1"]
    results = analyse(data, outcome={"time": "months", "event": "died"}, **EFFORT)
    headline = results["performance"].iloc[0]
    assert headline["metric"] == "concordance" and headline["value"] > 0.7
    assert "months" in results.write_report(tmp_path / "report.html", max_analyses=0).read_text()
