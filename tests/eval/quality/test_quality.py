"""The benchmark, on generated multitracks and with stand-ins for the program."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import mir_eval
import numpy as np
import pytest
import scipy.signal
import soundfile

from eval.quality import cache, corpus, guard, multitracks, scores, tune
from eval.quality.audio import read
from eval.quality.running import Result, run
from eval.quality.selection import select
from eval.quality.tables import Summary, kind_table


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def pieces(tmp_path):
    song = tmp_path / "songs/one"
    song.mkdir(parents=True)
    rng = np.random.default_rng(0)
    for name, level in (("bass", 0.1), ("voice", 0.05), ("mixture", 0.2), ("rest", 0)):
        soundfile.write(song / f"{name}.wav", level * rng.normal(size=160000), 8000)
    return multitracks.pieces(song.parent)


def stand_in(folder, expression):
    """A `complete` whose stems are an expression of the given `stem` and the true `source`."""
    path = folder / "program"
    path.write_text(f"""#!{sys.executable}
import pathlib, sys, soundfile
for path in pathlib.Path("stems").iterdir():
    stem, rate = soundfile.read(path)
    source, _ = soundfile.read(f"reference/{{path.name}}")
    output = pathlib.Path(sys.argv[sys.argv.index("-o") + 1], path.name)
    soundfile.write(output, {expression}, rate, "DOUBLE")
""")
    path.chmod(0o755)
    return path


def test_sdr_is_mir_evals():
    source, noise = np.random.default_rng(0).normal(size=(2, 1, 8000))
    estimate = scipy.signal.lfilter([1, 0.7, -0.2], 1, source) + 0.3 * noise
    expected = mir_eval.separation.bss_eval_sources(source, estimate)[0][0]
    assert scores.sdr(source, estimate) == pytest.approx(expected, abs=1e-4)
    assert scores.sdr(source, 0 * source) == -scores.CEILING
    assert scores.snr(source, 0.9 * source) == pytest.approx(20)


def test_the_parts_share_nothing():
    names = [[piece.name for piece in corpus.pieces(part)] for part in corpus.PARTS]
    assert min(len(set(part)) for part in names) >= 40
    assert not set(names[0]) & set(names[1])
    for table in (corpus.SONGS, corpus.WORDS, corpus.PROMPTS, corpus.HOLD_MUSIC, corpus.KITS):
        assert not set(table[0]) & set(table[1])
    assert not np.intersect1d(*corpus.SAMPLES).size


def test_a_failed_build_leaves_nothing_in_the_cache():
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.cached("entry", interrupted)
    folder = cache.cached("entry", lambda folder: (folder / "whole").touch())
    assert [path.name for path in folder.iterdir()] == ["whole"]
    assert cache.cached("entry", interrupted) == folder


def test_multitracks_leave_out_the_mixture_and_silence_and_follow_their_files(pieces, tmp_path):
    assert len(pieces[0].sources()) == 2
    soundfile.write(tmp_path / "songs/one/bass.wav", np.zeros(100), 8000)
    with pytest.raises(RuntimeError, match="no folder with two usable tracks"):
        multitracks.pieces(tmp_path / "songs")
    with pytest.raises(RuntimeError, match="is not a folder"):
        multitracks.pieces(tmp_path / "mistyped")


def test_multitracks_stay_in_step_and_a_bad_song_loses_no_other(tmp_path, capsys):
    noise = np.random.default_rng(0).normal(scale=0.1, size=200000)
    for song, lengths in (("uneven", (200000, 190000)), ("short", (8000, 8000))):
        (tmp_path / song).mkdir()
        (tmp_path / song / "._0.wav").write_text("macOS leaves these")
        for index, length in enumerate(lengths):
            soundfile.write(tmp_path / song / f"{index}.wav", noise[:length], 8000)
    (piece,) = multitracks.pieces(tmp_path)
    assert np.array_equal(*piece.sources())
    assert "short is left out: it lasts 1.0 s" in capsys.readouterr().err


def test_a_case_is_the_same_in_another_cache_and_its_stems_add_up(pieces, tmp_path, monkeypatch):
    (case,) = select(["complete"], pieces, ["poor"], 1)
    first = case.folder()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "other"))
    assert case.folder() != first
    assert np.array_equal(*(read(f / "stems/0.wav")[0] for f in (first, case.folder())))
    sources, stems = ([read(p)[0] for p in (first / f).iterdir()] for f in ("reference", "stems"))
    assert abs(sum(sources) - sum(stems)).max() < 1e-4


@pytest.mark.parametrize(
    ("kind", "expression", "gain", "worse"),
    [
        ("ideal", "stem", 0, False),
        ("ideal", "(stem + source) / 2", 6.02, False),
        ("ideal", "2 * stem - source", -6.02, True),
        ("normalised", "(stem + source) / 2", 6.02, False),
        ("shifted", "(stem + source) / 2", 6.02, False),
        ("clean", "stem", 0, False),
        ("clean", "stem + 1e-9", 0, True),
    ],
)
def test_gains_and_harm(pieces, tmp_path, kind, expression, gain, worse):
    (result,) = run(select(["complete"], pieces, [kind], 1), stand_in(tmp_path, expression))
    assert result.snr == pytest.approx([gain, gain], abs=0.01)
    assert (result.worse, result.changed, result.failure) == (worse, expression != "stem", "")


@pytest.mark.parametrize(
    ("expression", "message"),
    [("sys.exit('too loud')", "too loud"), ("sys.exit()", "not written"), ("stem[1:]", "length")],
)
def test_a_failure_is_shown(pieces, tmp_path, expression, message):
    results = run(select(["complete"], pieces, ["ideal"], 1), stand_in(tmp_path, expression))
    assert Summary.of(results).failed == 1
    assert message in kind_table(results)


def test_the_slice_objects_to_each_kind_of_fall():
    result = Result("complete", "ideal", "ideal-0", "piece", {}, "", [2, 2], [3, 3])
    recorded = guard.figures([result])
    assert not list(guard.regressions([replace(result, snr=[1.9, 5])], recorded))
    for change in ({"snr": [1, 3]}, {"sdr": [2.5, 2.5]}, {"failure": "no"}, {"kind": "new"}):
        assert list(guard.regressions([replace(result, **change)], recorded))


def test_the_slice_exits_with_1_for_a_program_that_fails(pieces, tmp_path):
    script = (
        "from eval.quality import __main__, guard, multitracks; import pathlib;"
        f"songs = pathlib.Path({str(tmp_path / 'songs')!r});"
        "guard.slice_pieces = lambda: multitracks.pieces(songs);"
        "__main__.main()"
    )
    program, saved = stand_in(tmp_path, "sys.exit(3)"), tmp_path / "results.json"
    options = ["--slice", "--only", "ideal", "--program", program, "--json", saved]
    command = [sys.executable, "-c", script, *options]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert done.returncode == 1
    assert "ideal: failed was 0 and is 2" in done.stderr
    assert [result["case"] for result in json.loads(saved.read_text())] == ["ideal-0", "ideal-1"]


def trade_off(values):
    """The mean peaks at a step of 10, but the worst case falls below -1 past a step of 4."""
    step = values.get("step", 1)
    mean = -abs(np.log(step / 10))
    return Summary(mean, mean, -step / 4, 0)


STEP = tune.Constant("step", 1, 0.1, 100, False)


def test_the_tuner_stops_at_the_bound():
    assert 3.7 < tune.search([STEP], trade_off, -1, 25, 1)["step"] <= 4
    assert tune.search([STEP], trade_off, -100, 25, 1)["step"] == pytest.approx(10, rel=0.1)


def test_effects_are_changes_from_the_present_value():
    assert list(tune.effects([STEP], trade_off, {"step": 10})) == [
        ["step", "1", "10", "+2.303", "-2.250", 0]
    ]
    assert [row[2] for row in tune.effects([STEP], trade_off, {})] == ["0.1", "100"]
