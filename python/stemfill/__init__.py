"""Completes, separates, repairs and scores sound with something missing.

Audio is (samples,) or (samples, channels), as soundfile reads it. Several recordings are a list, an
array with the recordings first, or a dict by name. float32 stays float32; other types give float64.

An option that is None takes the library's default, as on the command line. `threads` limits the
cores that are used and never changes a result. `progress` is called now and then with the share
that is done. Every function releases the GIL, and long ones stop at Ctrl-C.

The scikit-learn estimator is `stemfill.sklearn.NMF`.
"""

from ._arrays import StemfillWarning
from ._core import VERSION, Error
from ._data_sets import DataSetScores, score_data_set
from ._drop_ins import (
    bss_eval_images,
    bss_eval_images_framewise,
    bss_eval_sources,
    bss_eval_sources_framewise,
    evaluate,
)
from ._files import read, read_stems
from ._matrices import Factorization, MatrixCompletion, complete_matrix, factorize
from ._repair import Label, Repair, diagnose, repair
from ._score import Metrics, Scores, score
from ._separate import BleedRemoval, Separation, remove_bleed, separate
from ._spectral import StftSettings, istft, stft
from ._stems import Completion, Masking, complete, mask

__version__ = VERSION
__all__ = [
    "BleedRemoval",
    "Completion",
    "DataSetScores",
    "Error",
    "Factorization",
    "Label",
    "Masking",
    "MatrixCompletion",
    "Metrics",
    "Repair",
    "Scores",
    "Separation",
    "StemfillWarning",
    "StftSettings",
    "bss_eval_images",
    "bss_eval_images_framewise",
    "bss_eval_sources",
    "bss_eval_sources_framewise",
    "complete",
    "complete_matrix",
    "diagnose",
    "evaluate",
    "factorize",
    "istft",
    "mask",
    "read",
    "read_stems",
    "remove_bleed",
    "repair",
    "score",
    "score_data_set",
    "separate",
    "stft",
]
