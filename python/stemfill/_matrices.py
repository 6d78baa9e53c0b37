"""Nonnegative matrix factorisation and completion."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Progress, as_matrix, warn_of
from ._options import with_options

NmfMethod: TypeAlias = Literal["kl", "is", "euclidean", "t", "cosine", "l1"]


@dataclass(frozen=True, eq=False)
class Factorization:
    """data ~ bases @ activations."""

    bases: NDArray[np.float32]
    activations: NDArray[np.float32]
    iterations: int
    costs: dict[int, float]
    """The divergence plus the penalty, at every tenth iteration and the last."""


@with_options
def factorize(
    data: ArrayLike,
    rank: int | None = None,
    *,
    weights: ArrayLike | None = None,
    bases: ArrayLike | None = None,
    activations: ArrayLike | None = None,
    fixed_bases: int | None = None,
    method: NmfMethod | None = None,
    iterations: int | None = None,
    tolerance: float | None = None,
    restarts: int | None = None,
    seed: int | None = None,
    penalty: float | None = None,
    nu: float | None = None,
    anneal_from: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Factorization:
    """One NMF by multiplicative updates, in single precision. NaN marks a missing cell.

    Args:
        data: A nonnegative matrix.
        weights: How far to trust each cell; 0 makes it missing.
        bases, activations: Where the first few or all components start; the rest start at random.
    """
    keywords = dict(locals())
    values, trust = as_matrix(data, "data"), as_matrix(weights, "weights")
    if weights is not None and trust.shape != values.shape:
        raise _core.Error(f"weights has the shape {trust.shape}, but data has {values.shape}")
    if np.isnan(values.min()):
        seen = ~np.isnan(values)
        if not seen.any():
            raise _core.Error("data has no observed value to learn from")
        trust = seen.astype(np.float32) if weights is None else np.where(seen, trust, 0)
    start = as_matrix(bases, "bases"), as_matrix(activations, "activations")
    if not all((np.isfinite(factor) & (factor >= 0)).all() for factor in start):
        raise _core.Error("bases and activations must be finite and nonnegative")
    return Factorization(**_core.factorize(values, trust, *start, keywords))


@dataclass(frozen=True, eq=False)
class MatrixCompletion:
    """What `complete_matrix` returns. The model's fields are None if there was nothing to do."""

    filled: NDArray[np.float64]
    """Observed cells are exactly as they were given."""
    missing_cells: int
    method: NmfMethod | None = None
    rank: int | None = None
    penalty: float | None = None
    fit: Factorization | None = None
    """One fit of the model."""
    expected_error: float | None = None
    """The root-mean-square error on held-out cells, if any were held out."""


@with_options
def complete_matrix(
    matrix: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    zeros_missing: bool = False,
    whole_numbers: bool = False,
    factors: bool = False,
    method: NmfMethod | None = None,
    rank: int | None = None,
    penalty: float | None = None,
    iterations: int | None = None,
    tolerance: float | None = None,
    restarts: int | None = None,
    nu: float | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> MatrixCompletion:
    """Fills the NaN or masked cells of a nonnegative matrix.

    With both a method and a rank, the fill is exactly that NMF. Otherwise what is open is chosen on
    held-out cells, several fits are averaged and, unless a method is named, blended with a linear
    regression and neighbour models. A column in which that does not beat its mean gets the mean.

    Args:
        weights: How far to trust each cell; 0 makes it missing.
        factors: Tunes the NMF in `fit` fully, and fits it even if no cell is missing.
    """
    keywords = dict(locals())
    values, trust = as_matrix(matrix, "matrix"), as_matrix(weights, "weights")
    result = _core.complete_matrix(values, trust, keywords)
    warn_of(result.pop("warnings"))
    fit = result.pop("fit", None)
    return MatrixCompletion(**result, fit=Factorization(**fit) if fit else None)
