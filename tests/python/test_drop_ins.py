"""Each drop-in beside the function that it replaces."""

import inspect

import mir_eval.separation
import museval
import numpy as np
import pytest
from numpy.testing import assert_allclose

import stemfill

DECIBELS = 1e-4
NAMES = [f"bss_eval_{kind}{form}" for kind in ("sources", "images") for form in ("", "_framewise")]


def stems(count, length, channels=None, order=None):
    """Coloured noise, and filtered, leaky, noisy estimates of it."""
    random = np.random.default_rng(count * length)
    shape = (count, length) if channels is None else (count, length, channels)
    references = random.normal(size=shape)
    references += 0.7 * np.roll(references, 1, axis=1)
    estimates = references + 0.3 * np.roll(references, 5, axis=1) + random.normal(0, 0.2, shape)
    estimates += 0.2 * np.roll(references, 1, axis=0)
    return references, estimates[order or slice(None)]


def assert_same(ours, theirs):
    assert len(ours) == len(theirs)
    for our, their in zip(ours, theirs, strict=True):
        assert_allclose(our, their, atol=DECIBELS, strict=True)


def compare(name, *arguments, **keywords):
    peer = getattr(museval if name == "evaluate" else mir_eval.separation, name)
    ours = getattr(stemfill, name)(*arguments, **keywords)
    assert_same(ours, peer(*arguments, **keywords))
    return ours


@pytest.mark.parametrize("name", [*NAMES, "evaluate"])
def test_signature_is_the_peers(name):
    def parameters(function):
        return [
            (p.name, p.default, p.kind) for p in inspect.signature(function).parameters.values()
        ]

    peer = getattr(museval if name == "evaluate" else mir_eval.separation, name)
    assert parameters(getattr(stemfill, name)) == parameters(peer)


@pytest.mark.parametrize("permute", [True, False])
def test_sources(permute):
    *_, permutation = compare("bss_eval_sources", *stems(3, 5000, order=[1, 2, 0]), permute)
    assert list(permutation) == ([2, 0, 1] if permute else [0, 1, 2])


def test_sources_of_music(sources):
    references = np.array([sources["guitar"], sources["piano"]])
    compare("bss_eval_sources", references, stemfill.mask(references, 44100).stems, False)


def test_a_lone_source_has_an_infinite_sir():
    references, estimates = stems(1, 3000)
    _, sir, _, _ = compare("bss_eval_sources", references[0], estimates[0])
    assert sir == np.inf


@pytest.mark.parametrize(("channels", "permute"), [(2, False), (None, True)])
def test_images(channels, permute):
    compare("bss_eval_images", *stems(2, 5000, channels, order=[1, 0]), permute)


def test_framewise_sources_with_silence_and_a_swap():
    references, estimates = stems(2, 9500)
    references[0, :3000] = 0
    estimates[:, 6000:] = estimates[::-1, 6000:]
    *_, permutation = compare("bss_eval_sources_framewise", references, estimates, 3000, 3000, True)
    assert_allclose(permutation, [[np.nan, 0, 1], [np.nan, 1, 0]])


def test_framewise_images():
    compare("bss_eval_images_framewise", *stems(2, 6000, 2), window=4000, hop=2000)


@pytest.mark.parametrize("name", ["bss_eval_sources_framewise", "bss_eval_images_framewise"])
def test_a_single_window_is_the_whole_signal(name):
    compare(name, *stems(2, 4999), window=3000, hop=2000)


@pytest.mark.parametrize(
    ("keywords", "excess"),
    [
        ({"win": 2000, "hop": 1500}, 40),
        ({"win": 3000, "hop": 3000, "mode": "v3"}, -40),
        ({"win": np.inf, "hop": np.inf}, 0),
    ],
)
def test_evaluate(keywords, excess):
    references, estimates = stems(2, 6100, 2 if excess > 0 else 1)
    references[1, :2000] = 0
    compare("evaluate", list(references[:, :6050]), estimates[:, : 6050 + excess], **keywords)


@pytest.mark.parametrize("name", [*NAMES, "evaluate"])
def test_refuses_what_the_peers_refuse(name):
    references, estimates = stems(2, 2000, None if "sources" in name else 1)
    function = getattr(stemfill, name)
    with pytest.raises(ValueError, match="shape"):
        function(references, estimates[:1])
    with pytest.raises(ValueError, match="transpose"):
        function(references.swapaxes(0, 1), estimates.swapaxes(0, 1))
    estimates[1] = 0
    with pytest.raises(ValueError, match=r"estimates\[1\] is silent"):
        function(references, estimates)
    with pytest.warns(UserWarning, match="empty"):
        assert function(np.array([]), np.array([]))[0].size == 0
