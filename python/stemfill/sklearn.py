"""NMF with missing values, as a scikit-learn transformer. Needs scikit-learn 1.6 or later."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ._arrays import Floats
from ._core import Error
from ._matrices import Factorization, NmfMethod, factorize

__all__ = ["NMF"]

_HELD_OUT_SHARE = 0.2
# The ridge's weight is relative to the data's mean. Raised to these powers, the ratio of two means
# gives the weight that has the same effect on other data.
_RIDGE_POWERS = {None: 1, "kl": 1, "is": 2, "t": 2}


class NMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """X ~ W @ components_, where X is nonnegative and NaN marks a missing value.

    `inverse_transform(transform(X))` estimates every cell. `score` predicts cells that it hides, so
    a grid search finds the rank that generalises, not the largest.

    Args:
        n_components, method, max_iter, tol, n_init, penalty, nu, threads: The `rank`, `method`,
            `iterations`, `tolerance`, `restarts` and so on of `stemfill.factorize`.
        random_state: An integer or a RandomState. None is a fixed seed.

    Attributes:
        components_: (n_components, n_features).
        n_iter_: The updates that the fit took.
        cost_: Its divergence plus penalty.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        method: NmfMethod | None = None,
        max_iter: int | None = None,
        tol: float | None = None,
        n_init: int | None = None,
        penalty: float | None = None,
        nu: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        threads: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.penalty = penalty
        self.nu = nu
        self.random_state = random_state
        self.threads = threads

    def fit(self, X: ArrayLike, y: object = None) -> "NMF":
        """Learns the components from the observed cells of X."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Floats:
        """Learns the components and returns W, (n_samples, n_components)."""
        data = self._checked(X, reset=True)
        seed: Any = self.random_state
        if not (seed is None or isinstance(seed, Integral)):
            seed = check_random_state(seed).randint(2**31)
        fit = self._factorize(
            data,
            rank=self.n_components,
            penalty=self.penalty,
            tolerance=self.tol,
            restarts=self.n_init,
            seed=seed,
        )
        self.components_ = fit.bases.T.astype(data.dtype)
        self.n_iter_ = fit.iterations
        self.cost_ = fit.costs[fit.iterations]
        self._n_features_out = len(self.components_)
        self._level = np.nanmean(data) if self.penalty else None
        activations = fit.activations.T.astype(data.dtype)
        is_blank = np.isnan(data).all(axis=1)
        self._typical = activations[~is_blank].mean(axis=0)
        activations[is_blank] = self._typical
        return activations

    def transform(self, X: ArrayLike) -> Floats:
        """W for new rows, with the components fixed. A row without values gets the mean W."""
        check_is_fitted(self)
        return self._activations(self._checked(X, reset=False))

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """The matrix that W stands for."""
        check_is_fitted(self)
        product: Floats = check_array(X) @ self.components_
        return product

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the root-mean-square error on a fifth of X's values, predicted from the rest."""
        check_is_fitted(self)
        data = self._checked(X, reset=False)
        seen = np.flatnonzero(~np.isnan(data))
        if seen.size == 0:
            raise Error("X has no observed value to score")
        count = max(1, round(_HELD_OUT_SHARE * seen.size))
        hidden = np.unravel_index(np.random.default_rng(0).choice(seen, count, False), data.shape)
        shown = data.copy()
        shown[hidden] = np.nan
        errors = (self._activations(shown) @ self.components_)[hidden] - data[hidden]
        return -float(np.sqrt(np.mean(errors**2)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _checked(self, X: ArrayLike, *, reset: bool) -> Floats:
        data: Floats = validate_data(
            self, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite="allow-nan"
        )
        if (data < 0).any():  # scikit-learn's own check is blind where there is NaN
            raise Error("Negative values in data passed to NMF")
        return data

    def _factorize(self, data: Floats, **options: Any) -> Factorization:
        options.update(method=self.method, iterations=self.max_iter, nu=self.nu)
        return factorize(data.T, threads=self.threads, **options)

    def _activations(self, data: Floats) -> Floats:
        # One start and no early stop, so that a row's result does not depend on the other rows.
        activations: Floats = np.tile(self._typical, (len(data), 1)).astype(data.dtype)
        has_values = ~np.isnan(data).all(axis=1)
        if not has_values.any():
            return activations
        penalty = self.penalty
        if penalty and self._level:
            ratio = float(np.nanmean(data) / self._level) or 1
            penalty *= ratio ** _RIDGE_POWERS.get(self.method, 0)
        activations[has_values] = self._factorize(
            data[has_values],
            rank=len(self.components_),
            fixed_bases=len(self.components_),
            bases=self.components_.T,
            activations=activations[has_values].T,
            penalty=penalty,
        ).activations.T
        return activations
