"""Several systems on a data set, with the statistics against SciPy's."""

import json

import numpy as np
import pandas
import pytest
import scipy.stats
from conftest import RATE

import stemfill

NOISE = {"rough": 0.3, "fine": 0.27, "twin": 0.3}


@pytest.fixture
def study(save, tmp_path):
    """Scores so many tracks of two stems, of which the last `alike` repeat the first."""

    def make(tracks, alike=0):
        for track in range(tracks):
            random = np.random.default_rng(track if track < tracks - alike else 0)
            stems = {name: random.normal(size=500) for name in ("bass", "vocals")}
            save(f"references/{track}", stems)
            for system, level in NOISE.items():
                errors = level * random.lognormal(0, 0.2, (2, 1)) * random.normal(size=(2, 500))
                save(
                    f"{system}/{track}",
                    {name: stems[name] + errors[n] for n, name in enumerate(stems)},
                )
        systems = [tmp_path / system for system in NOISE]
        return stemfill.score_data_set(tmp_path / "references", systems, filter_length=8)

    return make


def by_track(result, row, system):
    scores = pandas.DataFrame(result.rows).query("system == @system")
    table = scores.pivot(index="track", columns="stem", values=row["metric"])
    return (table.mean(axis=1) if row["stem"] == "(track mean)" else table[row["stem"]]).to_numpy()


def sample_of(result, row):
    scores = by_track(result, row, row["system"])
    return scores - by_track(result, row, row["versus"]) if "versus" in row else scores


@pytest.mark.parametrize(("tracks", "alike"), [(7, 2), (30, 0), (60, 10)])
def test_p_values_are_scipys_with_holms_correction(study, tracks, alike):
    result = study(tracks, alike)
    rows = [row for row in result.differences if row["metric"] == "sdr"]
    assert len(rows) == 3 * 3
    p = np.array([scipy.stats.wilcoxon(sample_of(result, row)).pvalue for row in rows])
    assert [row["p"] for row in rows] == pytest.approx(p, rel=1e-9)
    holm = np.maximum.accumulate(np.sort(p) * np.arange(9, 0, -1)).clip(max=1)
    assert [rows[place]["p_holm"] for place in np.argsort(p)] == pytest.approx(holm, rel=1e-9)


@pytest.mark.parametrize("tracks", [24, 25])
def test_intervals_are_scipys_but_for_the_draws(study, tracks):
    result = study(tracks)
    for row in result.statistics[:4] + result.differences[:4]:
        sample = sample_of(result, row)
        assert row["tracks"] == tracks
        for name, statistic in (("median", np.median), ("mean", np.mean)):
            assert row[name] == pytest.approx(statistic(sample))
            found = scipy.stats.bootstrap([sample], statistic, method="percentile", rng=1)
            # Either end lies within four standard errors of its percentile in SciPy's resamples.
            for end, share in (("low", 0.025), ("high", 0.975)):
                low, high = np.quantile(
                    found.bootstrap_distribution, [share - 0.009, share + 0.009]
                )
                assert low - 1e-9 <= row[f"{name}_{end}"] <= high + 1e-9


def test_rows_are_the_programs_and_the_arrays(study, program, tmp_path):
    result = study(3)
    words = "references", *NOISE, "--filter-length", 8, "--csv", "s.csv", "--json"
    assert json.loads(program("score", *words))["differences"] == result.differences
    stored = pandas.read_csv(tmp_path / "s.csv", dtype={"track": str})
    pandas.testing.assert_frame_equal(pandas.DataFrame(result.rows), stored, atol=1e-5)
    stems = [stemfill.read_stems(tmp_path / folder / "0")[0] for folder in ("references", "rough")]
    assert result.rows[0]["sir"] == pytest.approx(
        stemfill.score(*stems, RATE, filter_length=8).sir[0]
    )


def test_a_bad_track_is_a_warning_and_a_copy_is_no_better(study, tmp_path):
    study(3)
    (tmp_path / "fine/1/bass.wav").write_text("not audio")
    systems = dict.fromkeys(("one", "copy"), tmp_path / "fine")
    with pytest.warns(stemfill.StemfillWarning, match="1 of (one|copy) is left out"):
        result = stemfill.score_data_set(str(tmp_path / "references"), systems, sdr_only=True)
    assert [row["system"] for row in result.failures] == ["one", "copy"]
    assert {(row["tracks"], row["mean"], row["p"]) for row in result.differences} == {(2, 0, 1)}
    with pytest.raises(stemfill.Error, match="at least one system"):
        stemfill.score_data_set(tmp_path / "references", [])
