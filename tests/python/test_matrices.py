"""Factorisation, matrix completion and the estimator, beside scikit-learn."""

import numpy as np
import pytest
import sklearn.decomposition
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import stemfill
from stemfill.sklearn import NMF

RANDOM = np.random.default_rng(0)
CAUSES = RANDOM.gamma(1, size=(150, 3))
TRUTH = CAUSES @ RANDOM.gamma(1, size=(3, 20))
NOISY = abs(TRUTH + RANDOM.normal(0, 0.1, TRUTH.shape))
IS_MISSING = RANDOM.random(TRUTH.shape) < 0.3
HOLED = np.where(IS_MISSING, np.nan, NOISY)


def error_in_holes(estimate):
    return np.sqrt(np.mean((estimate - TRUTH)[IS_MISSING] ** 2)) / TRUTH.std()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("method", "beta"), [("euclidean", 2), ("kl", 1), ("is", 0)])
def test_factorize_takes_scikit_learns_steps(method, beta):
    random = np.random.default_rng(1)
    bases, activations = random.random((150, 4)), random.random((4, 20))
    ours = stemfill.factorize(
        NOISY, 4, method=method, bases=bases, activations=activations, iterations=20
    )
    peer = sklearn.decomposition.NMF(4, init="custom", solver="mu", beta_loss=beta, max_iter=20)
    their_bases = peer.set_params(tol=0).fit_transform(NOISY, W=bases, H=activations)
    assert_allclose(ours.bases @ ours.activations, their_bases @ peer.components_, rtol=1e-3)
    assert ours.costs[20] == pytest.approx(peer.reconstruction_err_**2 / 2, rel=1e-3)


def test_complete_matrix_is_the_programs(program, tmp_path):
    result = stemfill.complete_matrix(np.ma.masked_array(NOISY, IS_MISSING))
    assert result.missing_cells == IS_MISSING.sum()
    assert error_in_holes(result.filled) < 0.1
    assert_array_equal(result.filled[~IS_MISSING], NOISY[~IS_MISSING])
    np.save(tmp_path / "holed", HOLED)
    program("matrix", "holed.npy", "-o", "filled.npy")
    assert_array_equal(result.filled, np.load(tmp_path / "filled.npy"))


def test_complete_matrix_warns_of_an_empty_row():
    with pytest.warns(stemfill.StemfillWarning, match="row 151"):
        result = stemfill.complete_matrix(np.vstack([HOLED, [np.nan] * 20]), method="kl", rank=3)
    assert (result.method, result.rank, result.fit.bases.shape) == ("kl", 3, (151, 3))


@parametrize_with_checks([NMF(2, max_iter=2000)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_estimator_fills_holes_in_new_rows():
    model = NMF(3, method="euclidean", max_iter=500).fit(HOLED[:100])
    assert error_in_holes(model.inverse_transform(model.transform(HOLED))) < 0.1


@pytest.mark.parametrize("method", ["kl", "is", "euclidean", "l1"])
def test_a_rows_result_does_not_depend_on_the_others(method):
    model = NMF(3, method=method, penalty=0.5).fit(HOLED)
    among_loud_rows = model.transform(np.vstack([HOLED[:5], 30 * HOLED, [np.nan] * 20]))
    assert_allclose(among_loud_rows[:5], model.transform(HOLED[:5]), rtol=1e-3, atol=1e-5)
    assert_allclose(among_loud_rows[-1], model.fit_transform(HOLED).mean(axis=0))


def test_estimator_feeds_a_pipeline():
    pipeline = make_pipeline(NMF(3), LinearRegression())
    assert cross_val_score(pipeline, HOLED, CAUSES @ [1, -2, 3], cv=3).min() > 0.95


def test_grid_search_finds_the_true_rank():
    grid = {"n_components": [1, 3, 12]}
    search = GridSearchCV(NMF(method="euclidean"), grid, cv=3, n_jobs=2).fit(HOLED)
    assert search.best_params_ == {"n_components": 3}
