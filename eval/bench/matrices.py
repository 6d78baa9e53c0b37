"""NMF and matrix completion."""

from typing import Any, Literal

import numpy as np
import sklearn.decomposition
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

import stemfill

from .inputs import Array, music, table
from .machine import peak_rate
from .timing import Bench, Peer, Row, timed

BETAS = {"kl": 1, "is": 0}
# Matrix products in an iteration: for each factor the model, a numerator and for IS a denominator.
PRODUCTS = {"kl": 4, "is": 6}


def nmf(bench: Bench, method: Literal["kl", "is"]) -> Row:
    frames, rank, iterations = (5168, 64, 30) if bench.is_large else (303, 30, 200)
    spectrogram = stemfill.stft(music(240 if bench.is_large else 15).sum(axis=0))[:, :frames]
    # scikit-learn's IS refuses zeros. It gets single precision too.
    data = np.ascontiguousarray(abs(spectrogram)) + np.float32(1e-4)
    options: dict[str, Any] = {"method": method, "rank": rank, "iterations": iterations}

    name = bench.save_matrix(data)
    program = bench.stemfill("matrix", name, output="out.npy", factors=".", tolerance=0, **options)
    python = timed(lambda: stemfill.factorize(data, **options))
    model = sklearn.decomposition.NMF(
        rank, init="random", solver="mu", beta_loss=BETAS[method], max_iter=iterations, tol=0
    )
    peer = Peer("scikit-learn", timed(lambda: model.fit(data)))
    share = PRODUCTS[method] * data.size * rank * iterations / python.seconds / peak_rate()
    size = f"{len(data)} x {frames}, rank {rank}, {iterations} iterations"
    return Row(size, program, python, (peer,), f"{share:.0%} of the peak rate")


def completion(bench: Bench) -> Row:
    truth, holed = table(3000, 60) if bench.is_large else table(300, 30)

    def error(filled: Array) -> str:
        return f"{np.sqrt(np.mean((filled - truth)[np.isnan(holed)] ** 2)):.2f}"

    program = bench.stemfill("matrix", bench.save_matrix(holed), output="filled.npy")
    python = timed(lambda: stemfill.complete_matrix(holed))
    peers = (
        Peer("IterativeImputer", timed(lambda: IterativeImputer().fit_transform(holed))),
        Peer("KNNImputer", timed(lambda: KNNImputer().fit_transform(holed))),
    )
    theirs = " and ".join(error(peer.run.result) for peer in peers)
    notes = f"RMSE {error(python.result.filled)}; the peers' {theirs}"
    return Row("{} x {}, 20% missing".format(*truth.shape), program, python, peers, notes)
