"""SNR and SDR in dB, with the energies of all channels added."""

import numpy as np
import scipy.fft
import scipy.linalg

from .audio import Audio

TAPS = 512
CEILING = 80.0  # the score of a perfect estimate


def decibels(signal: float, error: float) -> float:
    """A silent estimate has neither target nor error, and the lowest SDR."""
    return float(np.clip(10 * np.log10(max(signal, 1e-60) / max(error, 1e-30)), -CEILING, CEILING))


def snr(reference: Audio, estimate: Audio) -> float:
    return decibels(np.sum(reference**2), np.sum((estimate - reference) ** 2))


def sdr(reference: Audio, estimate: Audio) -> float:
    """BSS-Eval's SDR (Vincent, Gribonval and Févotte 2006), which forgives a filter of TAPS taps.

    The target is the estimate's projection on the delayed references. With R their Gram matrix and
    c their products with the estimate, its energy is c' R⁻¹ c.
    """
    size = scipy.fft.next_fast_len(reference.shape[1] + TAPS, real=True)
    target = 0.0
    for source, heard in zip(reference, estimate, strict=True):
        spectra = scipy.fft.rfft([source, heard], size)
        gram, products = scipy.fft.irfft(spectra * spectra[0].conj(), size)[:, :TAPS]
        gram[0] = gram[0] * (1 + 1e-10) + 1e-30  # R is singular for a band-limited source
        target += products @ scipy.linalg.solve_toeplitz(gram, products)
    return decibels(target, np.sum(estimate**2) - target)


def scores(reference: Audio, estimate: Audio) -> tuple[float, float]:
    return snr(reference, estimate), sdr(reference, estimate)
