#include "restore/repair/flats.h"

#include <limits>

namespace stemfill {

double bits_per_sample(double distance, double step) {
  return std::log2(std::max(distance / (kFlats.natural_steps * step), 1.0));
}

double rounding_error(const WaveformView& samples) {
  constexpr double kFewFloatSteps = 0x1p-21;
  return kFewFloatSteps * samples.abs().maxCoeff();
}

double quantum_near(const WaveformView& samples, double level) {
  // Among many values, two are likely to be neighbours even where samples are sparse.
  constexpr std::size_t kValues = 32;

  const auto nearer = [](double a, double b) {
    return std::pair(std::abs(a), a) < std::pair(std::abs(b), b);
  };
  std::vector<double> offsets{0};
  for (const double sample : samples) {
    if (std::abs(sample) < std::abs(level) / 2) continue;  // its steps may be finer
    const double offset = sample - level;
    if (offsets.size() == kValues && !nearer(offset, offsets.back())) continue;
    const auto place = std::ranges::lower_bound(offsets, offset, nearer);
    if (place == offsets.end() || *place != offset) offsets.insert(place, offset);
    if (offsets.size() > kValues) offsets.pop_back();
  }

  std::ranges::sort(offsets);
  const double rounding = rounding_error(samples);
  double quantum = std::numeric_limits<double>::max();
  for (std::size_t n = 1; n < offsets.size(); ++n) {
    const double step = offsets[n] - offsets[n - 1];
    if (step > rounding) quantum = std::min(quantum, step);
  }
  return quantum;
}

double farthest_from(double level, const WaveformView& samples, Index from, Index direction,
                     Index reach) {
  double farthest = 0;
  for (Index n = from; n >= 0 && n < samples.size() && reach > 0; n += direction, --reach) {
    farthest = std::max(farthest, std::abs(samples[n] - level));
  }
  return farthest;
}

bool could_be_crest(const WaveformView& samples, Interval flat) {
  const double level = samples[flat.start];
  const double slope = std::max(farthest_from(level, samples, flat.start - 1, -1, 2),
                                farthest_from(level, samples, flat.end, 1, 2)) /
                       2;
  return slope * static_cast<double>(flat.size()) / 4 < std::abs(level);
}

}  // namespace stemfill
