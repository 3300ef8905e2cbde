from dataclasses import replace

import numpy as np
import pytest

from sparsomics import SparsePLS, SparsePLSCV
from sparsomics.fitting.final import fit_final
from sparsomics.fitting.store import Store
from sparsomics.fitting.study import Resampling
from sparsomics.model_selection.novelty import novelty_p_values
from sparsomics.model_selection.tuning import tune
from sparsomics.simulate import planted_cohort
from sparsomics.validation import evidence, nested, significance

QUICK = Resampling(repeats=1, stability_pairs=6, permutations=39)


def study_of(blocks, subjects=None, covariates=None, **arguments):
    model = SparsePLSCV(**arguments)
    return replace(model.make_study(model.read_blocks(*blocks), subjects, covariates), plan=QUICK)


def first_p_value(cohort, declared):
    design = (cohort.subjects, cohort.covariates) if declared else ()
    study = study_of(cohort.blocks, *design, n_starts=1)
    return significance.permutation_test(significance.Permutations(study).measures(range(40))).p_value


@pytest.mark.parametrize(
    "design",
    [{"subject_sizes": 3}, {"subject_sizes": (1, 2, 3, 4, 5)}, {"batches": 8}, {"covariate_effect": 1.0}],
)
def test_a_declared_design_keeps_the_level_that_an_ignored_one_loses(design):
    cohorts = [planted_cohort(48, (30, 30), strengths=(), seed=seed, **design) for seed in range(40)]
    p_values = np.array([first_p_value(cohort, declared=True) for cohort in cohorts])
    # With uniform p-values, each of these fails less than once in 300 draws.
    assert (p_values <= 0.05).sum() <= 7
    assert 0.36 < p_values.mean() < 0.66
    assert np.median([first_p_value(cohort, declared=False) for cohort in cohorts[:7]]) <= 0.05


def second_p_value(cohort):
    study = study_of(cohort.blocks, n_components=2, keep=10, n_starts=1)
    folds = nested.fit_outer_folds(study, range(5))
    return novelty_p_values(study, folds, folds[0].scores)[1, 0]


def test_what_deflation_leaves_of_a_factor_is_not_new_and_a_second_factor_is():
    wide = [planted_cohort(60, (80, 80), support=60, strengths=1.0, seed=seed) for seed in range(30)]
    assert sum(second_p_value(cohort) <= 0.05 for cohort in wide) <= 5
    two = [planted_cohort(60, (80, 80), support=10, strengths=(1.2, 1.0), seed=seed) for seed in range(5)]
    assert max(map(second_p_value, two)) < 0.01


def test_an_outer_fold_learns_nothing_from_its_held_out_rows():
    cohort = planted_cohort(40, (60, 30), support=8, strengths=1.0, covariate_effect=0.5)
    options = {"covariates": cohort.covariates, "top_variance": 25, "n_components": 2}
    fold = nested.fit_outer_folds(study_of(cohort.blocks, **options), range(3))[2]
    rng = np.random.default_rng(1)
    spoilt = [np.where(fold.training[:, None], own, rng.normal(3, 5, own.shape)) for own in cohort.blocks]
    again = nested.fit_outer_folds(study_of(spoilt, **options), range(3))[2]
    assert np.array_equal(fold.values, again.values)
    for first, second in zip(fold.weights, again.weights, strict=True):
        np.testing.assert_allclose(first.toarray(), second.toarray(), atol=1e-4)


def test_a_tuning_score_is_the_held_out_correlation_of_a_plain_refit():
    x, y = planted_cohort(50, (40, 20), support=6, strengths=1.0).blocks
    study = study_of((x, y), n_components=1, keep=(6, 4), n_starts=1)
    (trial,) = tune(study).grid_results[0]
    masks = study.tuning_folds(study.all_rows).training
    for training, score in zip(masks, trial.score, strict=True):
        model = SparsePLS(1, keep=(6, 4), n_starts=1).fit(x[training], y[training])
        first, second = (own[:, 0] for own in model.transform(x[~training], y[~training]))
        assert score == pytest.approx(
            first @ second / np.linalg.norm(first) / np.linalg.norm(second), abs=1e-4
        )


def test_shards_give_the_evidence_of_one_job():
    study = study_of(planted_cohort(40, (60, 30), support=8, strengths=1.0).blocks, n_components=2)
    fit = fit_final(study, tune(study).values)
    whole = evidence.summarise_validation(study, fit, evidence.run_tasks(study, fit))
    parts = {
        name: part for shard in (2, 0, 1) for name, part in evidence.run_tasks(study, fit, shard, 3).items()
    }
    sharded = evidence.summarise_validation(study, fit, parts)
    assert np.array_equal(whole.tests.permutations.statistics, sharded.tests.permutations.statistics)
    assert np.array_equal(whole.held_out.scores, sharded.held_out.scores)
    assert np.array_equal(whole.stability.frequency, sharded.stability.frequency)


def test_a_grown_grid_fits_only_its_new_points_and_equals_a_fresh_search(tmp_path):
    blocks = planted_cohort(40, (60, 30), support=8, strengths=1.0).blocks

    def search(keep, store):
        return tune(replace(study_of(blocks, n_components=1, keep=(keep, 8)), store=store))

    search([4, 8], Store(tmp_path))
    grown, fresh = search([4, 8, 30], store := Store(tmp_path)), search([4, 8, 30], Store())
    assert (store.reused, store.fitted) == (4, 2)  # each point has two searches
    for first, second in zip(grown.grid_results[0], fresh.grid_results[0], strict=True):
        np.testing.assert_allclose(first.score, second.score, atol=1e-5)
