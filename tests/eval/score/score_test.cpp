#include <numbers>

#include "fixtures.h"
#include "stemfill/core/parallel.h"

namespace stemfill::test {
namespace {

constexpr double kInfinite = std::numeric_limits<double>::infinity();

const Scores& scores_of(const ScoreSummary& summary, std::size_t stem) {
  return summary.stems.at(stem).estimate.scores;
}

TEST_CASE("a file against itself scores infinity in every variant") {
  const Band band(2, 9000, 2);
  for (const auto& variant : kScoreVariantNames) {
    const ScoreSummary summary =
        score_arrays(band.references, band.references, quick(variant.value));
    for (const Metric metric : summary.metrics) CHECK(scores_of(summary, 1)[metric] == kInfinite);
  }
}

TEST_CASE("a nearly perfect estimate scores the level of its noise") {
  const Band band(2, 9000, 1);
  for (const double level : {80, 140}) {
    Recordings estimates = band.references;
    estimates[0] += noise(9000, 1, 7) * 2.3 * std::pow(10, -level / 20);
    const Scores found = scores_of(score_arrays(band.references, estimates, quick()), 0);
    const double wanted = snr(band.references[0], estimates[0]);
    CHECK(std::abs(wanted - level) < 1);
    for (const Metric metric : {Metric::kSdr, Metric::kSar, Metric::kSiSdr}) {
      CHECK(std::abs(found[metric] - wanted) < 0.1);
    }
  }
}

TEST_CASE("scores depend neither on the level nor on the thread count") {
  Band band(3, 9000, 2);
  const auto run = [&](int threads) {
    Scores scores;
    with_threads(threads, [&] {
      scores = scores_of(
          score_arrays(band.references, band.estimates, quick(ScoreVariant::kMuseval)), 2);
    });
    return scores;
  };
  const Scores plain = run(1);
  check_close(run(5), plain, 0);
  for (Samples& samples : band.references) samples *= 1e-9;
  for (Samples& samples : band.estimates) samples *= 1e-9;
  check_close(run(1), plain);
}

TEST_CASE("identical, opposite and panned channels score as mono does") {
  const Band mono(2, 9000, 1);
  const Scores wanted =
      scores_of(score_arrays(mono.references, mono.estimates, quick(ScoreVariant::kMuseval)), 0);
  for (const double gain : {1.0, -1.0, 0.3, 0.0}) {
    const auto widen = [&](Recordings recordings) {
      for (Samples& samples : recordings) {
        samples = samples.replicate(1, 2).eval();
        samples.col(1) *= gain;
      }
      return recordings;
    };
    check_close(scores_of(score_arrays(widen(mono.references), widen(mono.estimates),
                                       quick(ScoreVariant::kMuseval)),
                          0),
                wanted);
  }
}

TEST_CASE("sources on stereo is the mean over the channels") {
  const Band band(2, 5000, 2);
  std::vector<Scores> channels;
  for (const Index c : {0, 1}) {
    channels.push_back(
        scores_of(score_arrays({band.references[0].col(c), band.references[1].col(c)},
                               {band.estimates[0].col(c), band.estimates[1].col(c)}, quick()),
                  1));
  }
  check_close(
      scores_of(score_arrays(band.references, band.estimates, quick(ScoreVariant::kSources)), 1),
      mean_scores(channels));
}

TEST_CASE("band-limited references are scored, and museval's ringing is pointed out") {
  const Eigen::ArrayXd time = Eigen::ArrayXd::LinSpaced(12000, 0, 1);
  const Eigen::ArrayXd fade = (time * std::numbers::pi).sin().pow(4);
  const Recordings references = {fade * (900 * time * time).sin(), fade * (2000 * time).sin()};
  const Recordings estimates = {references[0] + 0.1 * noise(12000, 1, 1),
                                references[1] + 0.1 * noise(12000, 1, 2)};
  const double wanted = snr(references[0], estimates[0]);
  CHECK(std::abs(scores_of(score_arrays(references, estimates, quick()), 0)[Metric::kSdr] -
                 wanted) < 0.1);
  CHECK(
      has_note(score_arrays(references, estimates, quick(ScoreVariant::kMuseval)), "filters ring"));
  ScoreOptions continuous = quick(ScoreVariant::kImages);
  continuous.window = Duration::seconds(1);
  CHECK(score_arrays(references, estimates, continuous).stems[0].estimate.windows[1][Metric::kSar] >
        wanted);
}

TEST_CASE("a lone reference has no SIR, and a silent stem costs the others nothing") {
  const Band band(2, 9000, 1);
  const ScoreSummary alone = score_arrays({band.references[0]}, {band.estimates[0]}, quick());
  CHECK(contains(alone.stems[0].estimate.reasons.at(Metric::kSir), "no other reference"));
  CHECK(scores_of(alone, 0)[Metric::kSar] == scores_of(alone, 0)[Metric::kSdr]);

  const Samples silence = Samples::Zero(9000, 1);
  for (const auto& variant : kScoreVariantNames) {
    const ScoreOptions options = quick(variant.value);
    const ScoreSummary summary =
        score_arrays({band.references[0], band.references[1], silence},
                     {band.estimates[0], silence, band.estimates[1]}, options);
    check_close(scores_of(summary, 0),
                scores_of(score_arrays(band.references, band.estimates, options), 0));
    CHECK(summary.stems[1].estimate.reasons.at(Metric::kSar) == "the estimate is silent");
    CHECK(summary.stems[2].estimate.reasons.at(Metric::kSdr) == "the reference is silent");
    CHECK(has_note(summary, "of 2 undefined: the reference is silent"));
  }
}

TEST_CASE("a window with a silent stem is left out for all, unless it is kept") {
  Band band(2, 13000, 1);
  band.references[1].middleRows(4000, 4000).setZero();
  ScoreOptions options = quick(ScoreVariant::kMuseval);
  const ScoreSummary summary = score_arrays(band.references, band.estimates, options);
  const std::vector<Scores>& windows = summary.stems[0].estimate.windows;
  REQUIRE(windows.size() == 3);
  CHECK(std::isnan(windows[1][Metric::kSdr]));
  check_close(scores_of(summary, 0), mean_scores(std::array{windows[0], windows[2]}));
  CHECK(has_note(summary, "1 of 3 windows"));

  options.keep_windows = true;
  CHECK(score_arrays(band.references, band.estimates, options)
            .stems[0]
            .estimate.windows[1][Metric::kSdr] ==
        doctest::Approx(snr(band.references[0].middleRows(4000, 4000),
                            band.estimates[0].middleRows(4000, 4000))));
}

TEST_CASE("SDR alone equals the SDR of the full computation") {
  const Band band(3, 9000, 2);
  for (const auto& variant : kScoreVariantNames) {
    ScoreOptions options = quick(variant.value);
    const Scores full = scores_of(score_arrays(band.references, band.estimates, options), 1);
    Scores wanted;
    for (const Metric metric : {Metric::kSdr, Metric::kSiSdr}) wanted[metric] = full[metric];
    options.sdr_only = true;
    check_close(scores_of(score_arrays(band.references, band.estimates, options), 1), wanted);
  }
}

TEST_CASE("an improvement is the difference from scoring the baseline alone") {
  const Band band(2, 9000, 2);
  const Samples sum = band.references[0] + band.references[1] + 0.01 * noise(9000, 2, 9);
  const Stems references(band.references);
  const Stems estimates(band.estimates);
  const Stems mixtures({sum, sum});
  for (const auto& variant : kScoreVariantNames) {
    const ScoreOptions options = quick(variant.value);
    const Scores wanted =
        scores_of(score({references.sources(), estimates.sources()}, options), 1) -
        scores_of(score({references.sources(), mixtures.sources()}, options), 1);
    CHECK(wanted[Metric::kSdr] > 10);
    check_close(score({references.sources(), estimates.sources(), mixtures.sources()}, options)
                    .stems[1]
                    .improvement(),
                wanted);
    check_close(
        score({references.sources(), estimates.sources(), {}, mixtures.sources()[0]}, options)
            .stems[1]
            .improvement(),
        wanted);
  }
}

TEST_CASE("a small difference in length is fitted and a gross one refused") {
  const Band band(1, 9000, 1);
  const auto with_length = [&](Index length) {
    return score_arrays(band.references,
                        {MemorySource(band.estimates[0], kScoreRate).read(0, length)}, quick());
  };
  check_close(scores_of(with_length(9100), 0), scores_of(with_length(9000), 0), 0);
  CHECK(has_note(with_length(9100), "100 sample(s) too long"));
  CHECK(has_note(with_length(8997), "3 sample(s) too short"));
  CHECK(contains(error_of([&] { with_length(5000); }), "5000 samples"));
}

TEST_CASE("a lag is found to the sample, told, and undone on request") {
  const Band band(2, 30000, 2);
  const Recordings late = {delayed(band.estimates[0], 1105), delayed(band.estimates[1], -37)};
  ScoreOptions options = quick();
  const ScoreSummary plain = score_arrays(band.references, band.estimates, options);
  CHECK(plain.notes.empty());

  const ScoreSummary told = score_arrays(band.references, late, options);
  CHECK(told.stems[1].estimate.lag == -37);
  CHECK(has_note(told, "1105 sample(s) late"));
  CHECK(scores_of(told, 0)[Metric::kSdr] < 0);

  options.lag = LagPolicy::kAlign;
  CHECK(scores_of(score_arrays(band.references, late, options), 1)[Metric::kSdr] >
        scores_of(plain, 1)[Metric::kSdr] - 0.5);
}

TEST_CASE("neither unrelated noise, a steady tone nor an echo is taken for a lag") {
  const Samples dry = noise(30000, 1, 4);
  const Samples wet = dry + noise(30000, 1, 5);
  CHECK(score_arrays({wet, delayed(dry, 300)}, {dry, delayed(dry, 300)}, quick())
            .stems[0]
            .estimate.lag == 0);
  const Samples tone = Eigen::ArrayXd::LinSpaced(30000, 0, 5000).sin();
  CHECK(score_arrays({tone}, {tone + noise(30000, 1, 1)}, quick()).stems[0].estimate.lag == 0);
  CHECK(score_arrays({noise(30000, 1, 2)}, {noise(30000, 1, 3)}, quick()).stems[0].estimate.lag ==
        0);
}

TEST_CASE("signals shorter than the filters are scored") {
  const ScoreSummary summary =
      score_arrays({noise(1, 1, 1), noise(1, 1, 2)}, {noise(1, 1, 3), noise(1, 1, 4)});
  CHECK(scores_of(summary, 0)[Metric::kSdr] ==
        kInfinite);  // any one sample is a multiple of another
}

}  // namespace
}  // namespace stemfill::test
