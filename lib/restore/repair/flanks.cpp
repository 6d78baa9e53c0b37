#include "restore/repair/flanks.h"

#include "core/tunable.h"
#include "restore/repair/rails.h"

namespace stemfill {
namespace {

struct FlankTuning {
  /// The length of a frame, in seconds.
  double seconds = tunable("repair.flanks.seconds", 0.02, 0.01, 0.1);
  /// A sample is high above this share of the peak.
  double high = tunable("repair.flanks.high", 0.85, 0.5, 0.95);
  /// The samples that are kept of one excerpt, and of several.
  Index samples = tunable("repair.flanks.samples", Index{24000}, 4000, 80000);
  Index pooled = tunable("repair.flanks.pooled", Index{96000}, 24000, 400000);
};
const FlankTuning kFlanks;

/// Keeps those of `frames`, which have one length, with the most high samples: `samples` in all.
void keep_highest(std::vector<FlankFrame>& frames, Index samples) {
  if (frames.empty()) return;
  std::ranges::stable_sort(frames, {}, &FlankFrame::high);
  std::ranges::reverse(frames);
  frames.resize(std::min(std::ssize(frames), ceil_div(samples, frames.front().samples.size())));
}

}  // namespace

FlankFrame FlankFrame::reversed() const {
  FlankFrame frame{samples.reverse(), {flanks.rbegin(), flanks.rend()}, high};
  for (Interval& flank : frame.flanks)
    flank = {samples.size() - flank.end, samples.size() - flank.start};
  return frame;
}

Flanks find_flanks(const Waveform& samples, Interval range,
                   const std::vector<ClippedPassage>& passages, const Intervals& gaps, int rate) {
  Intervals plateaus = plateaus_of(samples, passages, range);
  if (plateaus.empty()) return {};
  Flanks found{.frames = {}, .peak = range.of(samples).abs().maxCoeff()};
  for (const auto& [span, rail, count] : passages) {
    if (span.overlaps(range)) found.blur = std::max(found.blur, rail.high - rail.low);
  }
  // A sample at the peak, or within the dither of it, may be on a rail that too few touch, and
  // would make any flat end likely. The rarest values of dither lie outside its rail. Other blurred
  // rails have no outer end.
  const double top = found.peak - (found.blur < found.peak ? 2 * found.blur : 0);
  for (Index n = range.start; n < range.end; ++n) {
    if (std::abs(samples[n]) >= top) plateaus.push_back({n, n + 1});
  }
  plateaus = merged(std::move(plateaus));

  constexpr Index kFewest = 4 * kFlankOrder;  // predicted samples
  const Index size = samples_in(kFlanks.seconds, rate) + kFlankOrder;
  for (Interval span{range.start, range.start + size}; span.end <= range.end;
       span = span.shifted(size)) {
    Intervals flanks;
    Index predicted = 0;
    Index high = 0;
    for (const Interval& flank : outside(plateaus, span)) {
      if (predicted_of(flank).empty()) continue;
      flanks.push_back(flank.shifted(-span.start));
      predicted += predicted_of(flank).size();
      high += (flank.of(samples).abs() > kFlanks.high * found.peak).count();
    }
    if (high > 0 && predicted >= kFewest && overlapping(gaps, span).empty())
      found.frames.push_back({span.of(samples), std::move(flanks), high});
  }
  keep_highest(found.frames, kFlanks.samples);
  return found;
}

Flanks pooled(std::vector<Flanks> excerpts) {
  Flanks all;
  for (Flanks& excerpt : excerpts) {
    std::ranges::move(excerpt.frames, std::back_inserter(all.frames));
    all.peak = std::max(all.peak, excerpt.peak);
    all.blur = std::max(all.blur, excerpt.blur);
  }
  keep_highest(all.frames, kFlanks.pooled);
  return all;
}

}  // namespace stemfill
