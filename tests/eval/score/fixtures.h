#pragma once

#include <deque>

#include "stemfill/eval/score/score.h"
#include "support/support.h"

namespace stemfill::test {

using Recordings = std::vector<Samples>;

constexpr int kScoreRate = 4000;

/// Low-passed noises, and leaky, echoing, noisy estimates of them. peer_scores.py makes the same.
struct Band {
  Band(int stems, Index length, Index channels) {
    Samples mixture = Samples::Zero(length, channels);
    for (int stem = 0; stem < stems; ++stem) {
      Samples samples = noise(length, channels, stem + 1);
      for (Index n = 1; n < length; ++n) samples.row(n) += 0.9 * samples.row(n - 1);
      references.push_back(samples);
      mixture += samples;
    }
    for (int stem = 0; stem < stems; ++stem) {
      Samples estimate =
          0.8 * references[stem] + 0.1 * mixture + 0.2 * noise(length, channels, stem + 101);
      estimate.bottomRows(length - 40) += 0.1 * references[stem].topRows(length - 40);
      estimates.push_back(estimate);
    }
  }

  Recordings references;
  Recordings estimates;
};

/// Sources with these names, or else "0", "1" and so on.
class Stems {
 public:
  explicit Stems(const Recordings& recordings, const std::vector<std::string>& names = {}) {
    for (const Samples& samples : recordings) {
      sources_.emplace_back(
          samples, kScoreRate,
          names.empty() ? std::to_string(sources_.size()) : names[sources_.size()]);
    }
  }
  [[nodiscard]] AudioSources sources() const { return sources_of(sources_); }

 private:
  std::deque<MemorySource> sources_;
};

inline ScoreSummary score_arrays(const Recordings& references, const Recordings& estimates,
                                 const ScoreOptions& options = {}) {
  return score({Stems(references).sources(), Stems(estimates).sources()}, options);
}

/// With short filters, which keep tests quick.
inline ScoreOptions quick(std::optional<ScoreVariant> variant = {}) {
  ScoreOptions options;
  options.variant = variant;
  options.filter_length = 64;
  return options;
}

inline bool has_note(const ScoreSummary& summary, std::string_view part) {
  return std::ranges::any_of(summary.notes, [&](const auto& note) { return contains(note, part); });
}

inline void check_close(const Scores& found, const Scores& wanted, double tolerance = 1e-6) {
  for (const auto& row : kMetricNames) {
    INFO(row.name, ": ", found[row.value], " against ", wanted[row.value]);
    if (std::isnan(wanted[row.value])) {
      CHECK(std::isnan(found[row.value]));
    } else {
      CHECK(std::abs(found[row.value] - wanted[row.value]) <= tolerance);
    }
  }
}

}  // namespace stemfill::test
