"""Prints the scores that peers_test.cpp pins. Needs mir_eval, museval and fast_bss_eval."""

import warnings

import fast_bss_eval.numpy
import numpy as np
import scipy.signal
from mir_eval import separation
from museval import evaluate

WORD = 2**64


def splitmix(state):
    while True:
        state = bits = (state + 0x9E3779B97F4A7C15) % WORD
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % WORD
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % WORD
        yield bits ^ bits >> 31


def noise(length, channels, seed):
    """The same samples as noise() in tests/support."""
    words = splitmix(next(splitmix(next(splitmix(seed)))))
    uniform = np.array([(next(words) >> 12) + 0.5 for _ in range(2 * length * channels)]) / 2**52
    normal = np.sqrt(-2 * np.log(uniform[::2])) * np.cos(2 * np.pi * uniform[1::2])
    return (0.1 * normal).astype(np.float32).astype(float).reshape(channels, length).T


def band(stems, length, channels):
    """The same signals as Band in fixtures.h."""
    white = np.array([noise(length, channels, stem + 1) for stem in range(stems)])
    hiss = np.array([noise(length, channels, stem + 101) for stem in range(stems)])
    references = scipy.signal.lfilter([1], [1, -0.9], white, axis=1)
    estimates = 0.8 * references + 0.1 * references.sum(0) + 0.2 * hiss
    estimates[:, 40:] += 0.1 * references[:, :-40]
    return references, estimates


def show(name, scores):
    print(name, ", ".join(f"{value:.6f}" for value in np.ravel(scores)))


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    mono = [signals[..., 0] for signals in band(3, 9000, 1)]
    stereo = band(2, 9000, 2)
    show("sources", separation.bss_eval_sources(*mono, False)[:3])
    show("SI-SDR", fast_bss_eval.numpy.si_sdr(*mono))
    show("sources_framewise", separation.bss_eval_sources_framewise(*mono, 5000, 3000)[:3])
    show("images", separation.bss_eval_images(*stereo, False)[:4])
    show("images_framewise", separation.bss_eval_images_framewise(*stereo, 5000, 3000)[:4])
    show("museval", evaluate(*stereo, win=4000, hop=4000))
