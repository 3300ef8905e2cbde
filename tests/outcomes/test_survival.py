"""Survival against brute force and planted hazards."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from sparsomics import SparsePLSSurvival, SparsePLSSurvivalCV, load_model, project, validate
from sparsomics.cohort.sheet import read_sheet
from sparsomics.design.events import names_event, names_time, read_events
from sparsomics.errors import InputError
from sparsomics.io.options import SheetOptions
from sparsomics.outcomes.regression import regress
from sparsomics.outcomes.survival import Survival
from sparsomics.plots.survival import kaplan_meier
from sparsomics.results.hazards import hazard_table

EFFORT = {"permutations": 39, "stability_pairs": 2, "outer_folds": 3}


def cohort(n_samples=120, effect=1.0, seed=0):
    """The hazard follows a factor of the first five features. Times are rounded, so that many are tied."""
    rng = np.random.default_rng(seed)
    factor, block = rng.normal(size=n_samples), rng.normal(size=(n_samples, 30))
    block[:, :5] += 1.5 * factor[:, None]
    event, end = rng.exponential(np.exp(-effect * factor)), rng.exponential(2, n_samples)
    y = pd.DataFrame({"months": np.ceil(10 * np.minimum(event, end)), "died": event < end})
    names = [f"s{seed}-{row:03}" for row in range(n_samples)]
    return pd.DataFrame(block, names).add_prefix("gene"), y.set_axis(names), factor


def concordance(y, risks):
    times, events = y.to_numpy(float).T
    pairs = [
        (np.sign(risks[i] - risks[j]) + 1) / 2
        for i, j in permutations(range(len(y)), 2)
        if events[i] and (times[i] < times[j] or (times[i] == times[j] and not events[j]))
    ]
    return np.mean(pairs)


def test_cox_regression_maximises_breslows_likelihood():
    block, y, _ = cohort(60)
    (times, events), terms = y.to_numpy(float).T, block.to_numpy()[:, 3:6]

    def loss(effects):
        linear = terms @ effects
        return sum(
            np.log(np.exp(linear[times >= times[i]]).sum()) - linear[i] for i in np.flatnonzero(events)
        )

    fit = regress(Survival("months", y.to_numpy(float)), terms.T[:, :, None], np.zeros(3))
    best = optimize.minimize(loss, np.zeros(3))
    np.testing.assert_allclose(fit.coefficients, best.x, atol=1e-3)
    steps = 1e-3 * np.eye(3)
    curvature = [
        [loss(best.x + a + b) - loss(best.x + a) - loss(best.x + b) + best.fun for a in steps] for b in steps
    ]
    np.testing.assert_allclose(fit.information, 1e6 * np.array(curvature), atol=0.1, rtol=0.01)


def test_cox_regression_and_concordance_are_scikit_survivals():
    """The numbers are from `CoxPHSurvivalAnalysis` and `concordance_index_censored` of its release 0.28."""
    block, y, _ = cohort(60)
    outcome, terms = Survival("months", y.to_numpy(float)), block.to_numpy().T[3:6, :, None]
    np.testing.assert_allclose(
        regress(outcome, terms, np.zeros(3)).coefficients, [0.155866, 0.528134, 0.187345], atol=1e-3
    )
    (metric,) = outcome.metrics(terms[0].round(), terms[0], np.ones((1, 60)))
    assert metric.values[0] == pytest.approx(0.724843, abs=1e-6)


def test_a_folds_response_knows_no_held_out_outcome():
    block, y, _ = cohort(60)
    model, training = SparsePLSSurvival(1, keep=5), np.array([np.arange(60) % 3 > 0, np.arange(60) >= 20])
    age = pd.DataFrame({"age": np.linspace(30, 80, 60)}, y.index)
    study = model.make_study(model.read_blocks(block, y), covariates=age)
    together = study.refit(study.resample(training), np.array([[5, np.nan]])).scores[:, 0]
    for rows, scores in zip(training, together, strict=True):
        alone = model.fit(block[rows], y[rows], covariates=age[rows])
        expected = np.abs([alone.scores_["x"][:, 0], alone.outcome_scores_[:, 0]])
        np.testing.assert_allclose(np.abs(scores[:, rows]), expected, atol=1e-3)


def test_a_planted_hazard_is_found_saved_and_replicated(tmp_path):
    block, y, _ = cohort()
    tables = validate(SparsePLSSurvivalCV(1), block, y, **EFFORT)
    assert tables["components"]["status"][0] == "holds" and "concordance" in tables["summary"]["verdict"][0]
    assert tables["performance"]["value"][0] > 0.65 and tables["performance"]["low"][0] > 0.5
    rates = tables["predictions"].groupby("risk_group")[["event", "observed"]].sum().eval("event / observed")
    assert rates["high"] > 2 * rates["low"]

    model, (new, second, factor) = SparsePLSSurvivalCV(1).fit(block, y), cohort(seed=1)
    risks = model.predict(new)
    assert model.score(new, second) == pytest.approx(concordance(second, risks))
    assert 0.6 < np.polyfit(risks, factor, 1)[0] < 1.5  # they are log hazard ratios
    model.save(tmp_path / "model.json")
    sheet = second.assign(died=np.where(second["died"], "1:DECEASED", "0:LIVING"))
    projected = project(load_model(tmp_path / "model.json"), new, sheet)
    np.testing.assert_allclose(projected["predictions"]["predicted"], risks, atol=1e-9)
    assert projected["replication"]["replicates"][0]
    assert projected["performance"]["value"][0] == pytest.approx(concordance(second, risks))


def test_a_block_that_only_predicts_censoring_does_not_covary_with_the_response():
    rng = np.random.default_rng(0)
    centre = rng.normal(size=20_000)
    event, end = rng.exponential(size=20_000), rng.exponential(np.exp(2 * centre))
    response = Survival("t", np.column_stack([np.minimum(event, end), event < end])).response()
    assert abs(np.corrcoef(centre, response[:, 0])[0, 1]) < 0.02


def test_every_form_of_y_gives_one_fit():
    block, y, _ = cohort(40)
    structured = np.rec.fromarrays([y["died"], y["months"]], names="event,time")
    worded = y.assign(died=np.where(y["died"], "Dead", "Alive"))[["died", "months"]][::-1]
    first, *others = (
        SparsePLSSurvival(1, keep=5).fit(block, form).predict(block)
        for form in (y, structured, worded, y.to_numpy(float))
    )
    np.testing.assert_allclose(others, [first] * 3)


@pytest.mark.parametrize(
    "coding",
    [(1, 0), (1.0, 0.0), (True, False), ("TRUE", "FALSE"), ("Dead", "alive"), ("1:DECEASED", "0:LIVING"),
     ("Yes", "No"), ("Recurred/Progressed", "DiseaseFree"), ("event", "censored")],
)  # fmt: skip
def test_codings_read_the_same(coding):
    np.testing.assert_array_equal(read_events("status", [*coding, None]), [1, 0, np.nan])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda y: y.assign(died=y["died"] + 1), "unclear whether '2' is an event"),
        (lambda y: y.assign(died=2 * y["died"] - 1), "unclear whether '-1' is an event"),
        (lambda y: y.rename(columns={"died": "censored"}), "named for censoring"),
        (lambda y: y.assign(months=y["months"] - 3), "negative or infinite"),
        (lambda y: y.assign(died=np.arange(40) < 4), "too few events: 4, where it takes 10"),
        (lambda y: y["months"], "two columns"),
    ],
)
def test_unusable_outcomes_are_refused(change, message):
    block, y, _ = cohort(40)
    with pytest.raises(InputError, match=message):
        SparsePLSSurvivalCV(1).fit(block, change(y))


@pytest.mark.parametrize("name", ["months", "died"])
def test_a_block_that_holds_the_time_or_the_event_is_refused(name):
    block, y, _ = cohort(40)
    with pytest.raises(InputError, match=f"holds the outcome '{name}'"):
        SparsePLSSurvival(1).fit(block.join(y[name].astype(float)), y)


def test_absent_blocks_and_studies_leave_every_sample_a_held_out_prediction():
    block, y, _ = cohort(150)
    blocks = {"a": block.iloc[:110, ::2], "b": block.iloc[40:, 1::2]}
    studies = pd.Series(np.arange(150) % 3, y.index)
    shifted = {name: part.add(10.0 * studies[part.index], axis=0) for name, part in blocks.items()}
    tables = validate(SparsePLSSurvivalCV(1), shifted, y, studies=studies, **EFFORT)
    assert tables["predictions"]["predicted"].notna().sum() == 150
    assert tables["baselines"]["model"].tolist() == ["signature", "elastic_net"]
    assert (tables["baselines"]["value"] > 0.62).all()


def test_a_sheet_gives_survival_and_stops_a_censored_time_without_its_event():
    _, y, _ = cohort(40)
    cells = [
        y.index.tolist(),
        y["months"].astype(str).tolist(),
        ["Dead" if died else "Alive" for died in y["died"]],
    ]

    def read(design, **options):
        table = ["sample", "months", "died"], cells
        return read_sheet(table, SheetOptions("sheet.tsv", **options), y.index, design)

    events = read({"outcome": "months", "event": "died"}).design(y.index)["event"]["values"]
    np.testing.assert_array_equal(read_events("died", events), y["died"])
    with pytest.raises(InputError, match="looks like a follow-up time, beside 'died'"):
        read({"outcome": "months"})
    assert read({"outcome": "months"}, numeric=["months"]).event is None


def test_kaplan_meier_is_scipys():
    _, y, _ = cohort(60)
    curve = kaplan_meier(y.set_axis(["observed", "event"], axis=1))
    reference = stats.ecdf(stats.CensoredData.right_censored(y["months"], ~y["died"])).sf
    np.testing.assert_allclose(curve["survival"], reference.evaluate(curve["time"]))
    assert curve["at_risk"].tolist() == [(y["months"] >= time).sum() for time in curve["time"]]


def test_names_of_times_and_events():
    assert all(map(names_time, ["OS_MONTHS", "survival", "days_to_death", "TTT", "futime", "followUp"]))
    assert not any(map(names_time, ["age_months", "dose", "BMI", "glucose"]))
    assert all(map(names_event, ["OS_STATUS", "vital_status", "died", "status", "OS", "censorship"]))
    assert not any(map(names_event, ["ER_status", "sex", "smoker"]))


def test_hazard_ratios_are_adjusted_and_count_a_subject_once():
    _, y, factor = cohort(300)
    noisy = factor + np.random.default_rng(1).normal(size=300)
    scores = pd.DataFrame({"component": 1, "sample": y.index, "score": noisy})
    design, sheet = {"outcome": "months", "event": "died", "covariates": []}, y.assign(stage=factor)
    plain, adjusted = (
        hazard_table(scores, ["component"], sheet, design | {"covariates": names}, None).iloc[0]
        for names in ([], ["stage"])
    )
    assert plain["low"] > 1.3 and adjusted["low"] < 1 < adjusted["high"]
    twice = pd.concat([sheet, sheet.rename(index="{}b".format)])
    scores = pd.concat([scores, scores.assign(sample=scores["sample"] + "b")])
    repeated = hazard_table(scores, ["component"], twice, design, pd.Series([*range(300)] * 2, twice.index))
    pd.testing.assert_series_equal(repeated.iloc[0], plain)
