#include "score/verdict.h"

#include <algorithm>
#include <cmath>

namespace stemfill {
namespace {

bool ever(const Evidence& evidence, bool Measurement::*sounds) {
  return evidence.whole ? *evidence.whole.*sounds : std::ranges::any_of(evidence.windows, sounds);
}

std::string why_undefined(const Evidence& evidence, const Scores& scores, Metric metric) {
  if (!ever(evidence, &Measurement::reference_sounds)) return "the reference is silent";
  if (!ever(evidence, &Measurement::estimate_sounds)) return "the estimate is silent";
  if (evidence.lost_windows && std::isnan(scores[Metric::kSdr])) {
    return "some stem is silent in every window; use `keep_windows` to score the others there";
  }
  if (metric == Metric::kSir) return "no other reference sounds, so nothing can interfere";
  return "both energies of the ratio are zero";
}

}  // namespace

Index drop_silent_windows(std::vector<Evidence>& pairs) {
  std::vector<bool> is_silent(pairs.front().windows.size());
  for (const Evidence& pair : pairs) {
    if (!ever(pair, &Measurement::reference_sounds)) continue;
    for (const auto sounds : {&Measurement::reference_sounds, &Measurement::estimate_sounds}) {
      if (!ever(pair, sounds)) continue;
      for (std::size_t window = 0; window < is_silent.size(); ++window) {
        if (!(pair.windows[window].*sounds)) is_silent[window] = true;
      }
    }
  }
  for (std::size_t window = 0; window < is_silent.size(); ++window) {
    if (!is_silent[window]) continue;
    for (Evidence& pair : pairs) {
      pair.windows[window].scores = {};
      pair.lost_windows = true;
    }
  }
  return std::count(is_silent.begin(), is_silent.end(), true);
}

EstimateScores verdict(const Evidence& evidence, const std::vector<Metric>& metrics) {
  EstimateScores result;
  for (const Measurement& window : evidence.windows) result.windows.push_back(window.scores);
  result.scores = evidence.whole ? evidence.whole->scores : median_scores(result.windows);
  result.is_mute = ever(evidence, &Measurement::reference_sounds) &&
                   !ever(evidence, &Measurement::estimate_sounds);
  for (const Metric metric : metrics) {
    if (std::isnan(result.scores[metric])) {
      result.reasons[metric] = why_undefined(evidence, result.scores, metric);
    }
  }
  return result;
}

}  // namespace stemfill
