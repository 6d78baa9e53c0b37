// The values come from peer_scores.py, with mir_eval 0.8.2, museval 0.4.1 and fast_bss_eval 0.1.4.

#include "fixtures.h"

namespace stemfill::test {
namespace {

/// `pinned` runs over metrics, then stems, then windows if there are any.
void check_pinned(const ScoreSummary& summary, const std::vector<Metric>& metrics,
                  const std::vector<double>& pinned) {
  std::vector<double> found;
  for (const Metric metric : metrics) {
    for (const StemScores& stem : summary.stems) {
      for (const Scores& window : stem.estimate.windows) found.push_back(window[metric]);
      if (summary.windows.empty()) found.push_back(stem.estimate.scores[metric]);
    }
  }
  REQUIRE(found.size() == pinned.size());
  for (std::size_t index = 0; index < found.size(); ++index) {
    INFO("value ", index, " is ", found[index]);
    CHECK(std::abs(found[index] - pinned[index]) < 1e-5);
  }
}

ScoreOptions framewise() {
  ScoreOptions options;
  options.refit = true;
  options.window = Duration::samples(5000);
  options.hop = Duration::samples(3000);
  return options;
}

TEST_CASE("the variant sources gives mir_eval's scores, whole and framewise") {
  using enum Metric;
  const Band band(3, 9000, 1);
  on_every_vector_target([&] {
    const ScoreSummary summary = score_arrays(band.references, band.estimates);
    check_pinned(summary, {kSdr, kSir, kSar},
                 {14.742754, 15.361597, 15.190308, 15.922088, 16.601723, 16.428714, 21.090227,
                  21.504051, 21.341748});
    check_pinned(summary, {kSiSdr}, {13.359169, 13.506278, 13.371454});
  });
  check_pinned(score_arrays(band.references, band.estimates, framewise()), {kSdr, kSir, kSar},
               {14.653466, 14.937986, 15.743912, 15.736196, 15.346239, 15.352587, 15.662044,
                15.995612, 16.836354, 16.898984, 16.486649, 16.434228, 21.605092, 21.698446,
                22.361610, 22.115260, 21.807653, 22.016804});
}

TEST_CASE("the variant images gives mir_eval's scores, whole and framewise") {
  using enum Metric;
  const Band band(2, 9000, 2);
  check_pinned(
      score_arrays(band.references, band.estimates), {kSdr, kIsr, kSir, kSar},
      {14.253487, 14.251119, 16.730183, 16.413123, 19.032106, 19.605755, 21.371261, 21.592215});
  check_pinned(
      score_arrays(band.references, band.estimates, framewise()), {kSdr, kIsr, kSir, kSar},
      {14.100725, 14.506508, 14.436059, 14.103202, 16.090630, 16.739695, 16.441362, 16.011670,
       19.261698, 19.464589, 19.609238, 19.598470, 22.468730, 22.387872, 22.885151, 22.478120});
}

TEST_CASE("the variant museval gives museval's scores") {
  using enum Metric;
  const Band band(2, 9000, 2);
  ScoreOptions options;
  options.variant = ScoreVariant::kMuseval;
  on_every_vector_target([&] {
    check_pinned(
        score_arrays(band.references, band.estimates, options), {kSdr, kIsr, kSir, kSar},
        {14.091466, 14.512615, 14.615466, 13.881632, 16.638448, 16.801346, 16.526926, 16.255430,
         18.836471, 19.232541, 19.814519, 19.227253, 21.297275, 21.131764, 21.912852, 20.987198});
  });
}

}  // namespace
}  // namespace stemfill::test
