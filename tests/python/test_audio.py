"""The audio functions, against the program and against what must hold of their results."""

import json
import pickle

import numpy as np
import pytest
import soundfile
from conftest import RATE
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

import stemfill


def snr(reference, estimate):
    return 10 * np.log10(np.sum(reference**2) / np.sum((reference - estimate) ** 2))


def assert_files_hold(folder, recordings):
    for name, audio in recordings.items():
        assert_allclose(audio, soundfile.read(folder / f"{name}.wav")[0], atol=1e-7, strict=True)


@pytest.fixture(scope="module")
def cut(sources):
    return stemfill.mask(sources, RATE)


def test_mask_is_the_programs(sources, cut, program, save, tmp_path):
    save("sources", sources)
    program("mask", "sources", "-o", "cut")
    assert_files_hold(tmp_path / "cut", {"mixture": cut.mixture})
    assert_files_hold(tmp_path / "cut/stems", cut.stems)
    for name, mask in cut.masks.items():
        assert_array_equal(mask, np.load(tmp_path / f"cut/masks/{name}.npy"), strict=True)


def test_complete_is_the_programs_and_improves_every_stem(sources, cut, program, save, tmp_path):
    result = stemfill.complete(cut.stems, RATE)
    assert result.stft == cut.stft
    assert all(stemfill.score(sources, result.stems, RATE, baseline=cut.stems).improvement.sdr > 0)
    save("stems", cut.stems)
    program("complete", "stems", "-o", "fixed")
    assert_files_hold(tmp_path / "fixed", result.stems)


def test_complete_passes_on_masks_and_options(sources, program, save, tmp_path):
    stereo = {name: np.stack([audio, audio[::-1]], axis=1) for name, audio in sources.items()}
    cut = stemfill.mask(stereo, RATE, window="hann", window_size=1024)
    options = {"method": "l1", "rank": 3, "iterations": 7, "seed": 5, "penalty": 0.1, "restarts": 2}
    masks = dict(reversed(cut.masks.items()))
    result = stemfill.complete(cut.stems, RATE, masks=masks, **cut.stft, **options)

    save("stems", cut.stems)
    words = [f"--{name}={value}" for name, value in options.items()]
    for name, mask in cut.masks.items():
        np.save(tmp_path / name, mask)
        words += ["--mask", f"{name}.npy"]
    program("complete", "stems", "-o", "fixed", "--window=hann", "--window-size=1024", *words)
    assert_files_hold(tmp_path / "fixed", result.stems)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_clean_stems_come_back_unchanged_in_any_layout(sources, dtype):
    stems = np.asfortranarray(np.array(list(sources.values()), dtype))[:, ::-1]
    with pytest.warns(stemfill.StemfillWarning, match="no holes"):
        result = stemfill.complete(stems, RATE)
    assert result.stft is None
    assert_array_equal(result.stems, stems, strict=True)


def test_separate_is_the_programs(cut, program, save, tmp_path):
    result = stemfill.separate(cut.mixture, RATE, sources=2, rank=2, band=16, iterations=2, seed=3)
    assert result.method == "psdtf"
    assert_allclose(sum(result.stems.values()), cut.mixture, atol=1e-5)
    save(".", {"mixture": cut.mixture})
    options = ["--sources=2", "--rank=2", "--band=16", "--iterations=2", "--seed=3"]
    program("separate", "mixture.wav", "-o", "stems", *options)
    assert_files_hold(tmp_path / "stems", result.stems)


def test_separate_follows_an_example(sources, cut):
    clarinet = sources["clarinet"]
    stems = stemfill.separate(cut.mixture, RATE, examples={"clarinet": clarinet}).stems
    assert list(stems) == ["clarinet", "rest"]
    assert snr(clarinet, stems["clarinet"]) > snr(clarinet, cut.mixture) + 3


def test_separate_takes_noise_from_a_slice_of_the_mixture(sources, program, save, tmp_path):
    clean = np.concatenate([np.zeros(RATE), sources["guitar"]])
    noisy = clean + np.random.default_rng(0).normal(0, clean.std() / 3, len(clean))
    result = stemfill.separate(noisy, RATE, examples={"hiss": slice(0.9)}, max_reduction=20)
    assert result.hum_lines == 0
    assert snr(clean, result.stems["rest"]) > snr(clean, noisy) + 5
    save(".", {"noisy": noisy})
    program("separate", "noisy.wav", "--example=hiss=0-0.9", "--max-reduction=20", "-o", "stems")
    assert_files_hold(tmp_path / "stems", result.stems)


def test_repair_declips_and_keeps_the_rest(sources):
    truth = sources["guitar"][: RATE // 2]
    limit = 0.6 * abs(truth).max()
    clipped = truth.clip(-limit, limit)
    result = stemfill.repair(clipped, RATE)
    assert {fault.text for fault in result.faults} == {"clipping"}
    assert result.faults == stemfill.diagnose(clipped, RATE)
    assert snr(truth, result.audio) > snr(truth, clipped) + 6
    assert_array_equal(result.audio[abs(truth) < limit], truth[abs(truth) < limit])


def test_repair_takes_a_level_and_warns_of_peaks_past_full_scale(sources):
    truth = sources["guitar"][: RATE // 2]
    truth = 1.6 * truth / abs(truth).max()
    blurred = truth.clip(-1, 1) + np.random.default_rng(0).normal(0, 0.005, truth.shape)
    with pytest.warns(stemfill.StemfillWarning, match="A gain of -"):
        result = stemfill.repair(blurred, RATE, clip_level=0)
    assert snr(truth, result.audio) > snr(truth, blurred) + 4


def test_repair_removes_clicks_on_request(sources):
    truth = sources["clarinet"][: RATE // 2]
    damaged = truth.copy()
    damaged[11025:11028] += 0.3
    result = stemfill.repair(damaged, RATE, find="clicks")
    assert [(round(fault.start, 3), fault.text) for fault in result.faults] == [(0.25, "click")]
    assert result.doubtful == []
    assert snr(truth, result.audio) > snr(truth, damaged) + 20


def test_repair_fills_a_doubtful_dropout_on_request(sources):
    damaged = sources["clarinet"][: RATE // 2].copy()
    damaged[11025:13230] = 0
    with pytest.warns(stemfill.StemfillWarning, match="possible dropout"):
        assert stemfill.diagnose(damaged, RATE) == []
    result = stemfill.repair(damaged, RATE, doubtful=True)
    assert [fault.text for fault in result.faults] == ["dropout"]
    assert result.audio[11025:13230].all()


def test_repair_rebuilds_a_marked_region(sources):
    truth = sources["clarinet"][: RATE // 2, np.newaxis]
    damaged = truth.copy()
    damaged[11025:11400] += 0.3
    result = stemfill.repair(damaged, RATE, regions=[(0.25, 0.26)])
    assert result.faults == [stemfill.Label(0.25, 0.26, "region")]
    assert snr(truth[11025:11466], result.audio[11025:11466]) > 10


def test_score_is_the_programs(sources, cut, program, save):
    scores = stemfill.score(sources, dict(reversed(cut.stems.items())), RATE, mixture=cut.mixture)
    assert list(scores.estimates) == [2, 1, 0]
    save("sources", sources)
    save("stems", cut.stems)
    save(".", {"mixture": cut.mixture})
    printed = json.loads(program("score", "sources", "stems", "--mixture=mixture.wav", "--json"))
    assert scores.variant == printed["variant"]
    assert scores.names == [stem["name"] for stem in printed["stems"]]
    for metric in ("sdr", "sir", "sar", "si_sdr"):
        assert_allclose(getattr(scores, metric), [stem[metric] for stem in printed["stems"]])
    assert_allclose(scores.improvement.sdr, [stem["sdr_improvement"] for stem in printed["stems"]])
    assert_array_equal(pickle.loads(pickle.dumps(scores)).sdr, scores.sdr)


def test_score_pairs_unnamed_stems_by_merit(sources, cut):
    scores = stemfill.score(
        list(sources.values()), list(cut.stems.values())[::-1], RATE, curves=True
    )
    assert list(scores.estimates) == [2, 1, 0]
    assert scores.windows.sdr.shape == (3, 2)
    assert list(scores.window_starts) == [0, RATE]


@pytest.mark.parametrize("shape", [(5000,), (5000, 2), (5000 + 2**19, 2), (2**19 + 8,)])
def test_stft_is_the_plain_one_and_inverts(shape):
    audio = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    length = len(audio)
    settings = {"window": "hann", "window_size": 512, "hop": 128}
    spectrogram = stemfill.stft(audio, **settings)
    padded = np.pad(audio.T, [(0, 0)] * (audio.ndim - 1) + [(256, 256 + 120)])
    frames = sliding_window_view(padded, 512, axis=-1)[..., ::128, :] * np.hanning(513)[:-1]
    assert_allclose(spectrogram, np.fft.rfft(frames).swapaxes(-1, -2), atol=1e-4)
    assert_allclose(stemfill.istft(spectrogram, length, **settings), audio, atol=1e-5, strict=True)
    short = spectrogram[..., : 1 + length // settings["hop"]]  # as librosa has it
    assert short.shape[-1] == spectrogram.shape[-1] - 1
    assert_allclose(stemfill.istft(short, length, **settings), audio, atol=1e-5, strict=True)
    with pytest.raises(stemfill.Error, match=f"{spectrogram.shape[-1]} bins x 257 frames"):
        stemfill.istft(spectrogram.swapaxes(-1, -2), **settings)


def test_remove_bleed_keeps_names_shapes_and_types():
    rng = np.random.default_rng(0)
    own = rng.standard_normal((2, 64000)) * np.repeat(rng.random((2, 32)) ** 3, 2000, axis=1)
    tracks = own + 0.25 * np.roll(own[::-1], 30, axis=1)
    given = {"bass": tracks[0].astype(np.float32), "drums": tracks[1, :60000, None]}
    result = stemfill.remove_bleed(given, 8000)
    for name, track in given.items():
        assert (result.tracks[name].shape, result.tracks[name].dtype) == (track.shape, track.dtype)
    assert np.std((result.tracks["bass"] - own[0])[:60000]) < 0.3 * np.std(tracks[0] - own[0])
    bleed = 20 * np.log10(np.std(tracks[0] - own[0]) / np.std(tracks[0]))
    assert abs(result.removed[0] - bleed) < 2
