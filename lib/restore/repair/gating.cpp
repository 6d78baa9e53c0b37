#include "restore/repair/gating.h"

#include <cmath>

#include "restore/repair/measures.h"

namespace stemfill {
namespace {

/// Fills in this column of each silence's `quietness`.
void rank_levels(const Waveform& magnitudes, const Intervals& silences, Index context, int rate,
                 Index column, std::vector<Quietness>& quietness) {
  Waveform sound(magnitudes.size());
  Index length = 0;
  Index next = 0;
  const auto keep_until = [&](Index end) {
    sound.segment(length, end - next) = magnitudes.segment(next, end - next);
    length += end - next;
  };
  std::vector<Index> places;
  for (const Interval& silence : silences) {
    keep_until(silence.start);
    places.push_back(length);
    next = silence.end;
  }
  keep_until(magnitudes.size());

  constexpr double kShortestSeconds = 0.001;
  Index size = std::max<Index>(samples_in(kShortestSeconds, rate), 1);
  Waveform peaks = block_peaks(sound.head(length), size);
  for (Index window = 0; window < Quietness::RowsAtCompileTime; ++window, size *= 2) {
    for (std::size_t n = 0; n < places.size(); ++n) {
      if (places[n] < size) continue;
      const double level = sound.segment(places[n] - size, size).maxCoeff();
      const Interval near = Interval{places[n] / size, places[n] / size}.widened(context / size);
      const auto others = near.within({0, peaks.size()}).of(peaks);
      const double below = static_cast<double>((others <= level).count()) + 0.5;
      quietness[n](window, column) = std::log(static_cast<double>(others.size() + 1) / below);
    }
    peaks = block_peaks(peaks, 2);
  }
}

}  // namespace

std::vector<Quietness> SideChain::quietness_before(Index channel, const Intervals& silences,
                                                   Index context, int rate) {
  std::vector<Quietness> quietness(silences.size(), Quietness::Ones());
  rank_levels(excerpt_.col(channel).abs(), silences, context, rate, 0, quietness);
  if (excerpt_.cols() == 1) return quietness;
  if (loudest_.size() == 0) loudest_ = excerpt_.abs().rowwise().maxCoeff();
  rank_levels(loudest_, silences, context, rate, 1, quietness);
  return quietness;
}

double gate_evidence(const Quietness& sum, Index count) {
  const auto cuts = static_cast<double>(count);
  const double mean = std::max(sum.maxCoeff() / cuts, 1.0);  // the likeliest 1 / a
  return cuts * (mean - 1 - std::log(mean));
}

}  // namespace stemfill
