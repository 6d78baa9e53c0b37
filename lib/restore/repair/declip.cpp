#include "stemfill/restore/repair/declip.h"

#include <limits>

#include "stemfill/core/parallel.h"
#include "stemfill/factor/nmf.h"
#include "stemfill/restore/repair/declip_kernel.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {
namespace {

constexpr float kUnbounded = std::numeric_limits<float>::max();
/// The windows to choose from are the powers of two near this and its next few doublings.
constexpr double kShortestWindow = 0.046;
constexpr int kWindowChoices = 4;
/// Good sound that is looked at on either side of the clipping.
constexpr double kSurroundSeconds = 0.2;
constexpr Index kRank = 20;
/// Of NMF; afterwards one iteration a round keeps up with the waveform.
constexpr int kFirstIterations = 8;

/// What is known of each sample, on a scale where the peak is 1.
struct Bounds {
  Signal observed;
  Signal lower;
  Signal upper;
};

/// How the threshold falls. Thresholds are in dB relative to the strongest bin.
struct Schedule {
  double first_threshold;
  double last_threshold;
  int rounds;  ///< each with a new threshold and new gains
  int steps;   ///< per round
  float momentum;
};

constexpr Schedule kLightSchedule{-44, -96, 16, 3, 0.85F};
constexpr Schedule kHeavySchedule{-22, -94, 30, 7, 0.95F};

/// The more is missing, the higher the distortion starts and the slower the iteration settles.
Schedule schedule_for(const Bounds& bounds, int rate) {
  constexpr double kLight = 0.02;  // shares of the samples, in the worst tenth of a second
  constexpr double kHeavy = 0.5;
  const Index length = bounds.lower.size();
  const Index stride = std::clamp<Index>(samples_in(0.1, rate), 1, length);
  Index most = 0;
  for (Index start = 0; start + stride <= length; start += stride) {
    const Interval part{start, start + stride};
    most = std::max(most, (part.of(bounds.lower) < part.of(bounds.upper)).count());
  }
  const double share = static_cast<double>(most) / static_cast<double>(stride);
  const double severity =
      std::clamp(std::log(share / kLight) / std::log(kHeavy / kLight), 0.0, 1.0);
  const auto between = [=](auto field) {
    return std::lerp(static_cast<double>(kLightSchedule.*field),
                     static_cast<double>(kHeavySchedule.*field), severity);
  };
  return {between(&Schedule::first_threshold), between(&Schedule::last_threshold),
          static_cast<int>(std::lround(between(&Schedule::rounds))),
          static_cast<int>(std::lround(between(&Schedule::steps))),
          static_cast<float>(between(&Schedule::momentum))};
}

/// The denoiser at one window size.
class Shrinkage {
 public:
  Shrinkage(Index size, const Signal& signal, int rate)
      : stft_({Window::kHann, size, size / 4}, signal.size()),
        magnitudes_(stft_.bins(), stft_.frames()),
        energies_(stft_.frames()) {
    // Distortion is brighter than most sound, so the threshold rises by 0.75 dB an octave.
    tilt_ = ((Signal::LinSpaced(stft_.bins(), 0, static_cast<float>(rate) / 2) + 300) / 1000)
                .sqrt()
                .sqrt();
    analyse(signal);
  }

  /// The first signal's L1 norm in this STFT, on a scale that all sizes share: lower is sparser.
  [[nodiscard]] double spread() const { return magnitudes_.sum() / window_norm(); }
  /// The power of the strongest bin, on the scale of set_threshold().
  [[nodiscard]] double strongest() const {
    return std::pow(magnitudes_.maxCoeff() / window_norm(), 2);
  }

  /// Fits the gains to `signal`.
  void set_threshold(const Signal& signal, double threshold) {
    analyse(signal);
    NmfOptions options;
    options.rank = static_cast<int>(std::clamp<Index>(stft_.frames() / 3, 1, kRank));
    options.iterations = factors_.bases.size() == 0 ? kFirstIterations : 1;
    options.keep_history = false;
    factors_ = factorize(magnitudes_, {}, options, factors_).factors;
    gains_ = factors_.product();

    // Quiet frames have less distortion, too.
    constexpr float kQuietest = 1e-6F;
    const Signal relief = (energies_ / energies_.maxCoeff()).max(kQuietest).pow(0.3F);
    const auto level = static_cast<float>(threshold * std::pow(window_norm(), 2));
    parallel_chunks(stft_.frames(), 8, [&](Index first, Index count) {
      for (Index frame = first; frame < first + count; ++frame) {
        shrinkage_gains(&magnitudes_(0, frame), tilt_.data(), level * relief[frame], stft_.bins(),
                        &gains_(0, frame));
      }
    });
    if (scale_.size() == 0) scale_ = stft_.coverage().inverse();
  }

  void step(const Bounds& bounds, float momentum, Signal& estimate, Signal& ahead) const {
    const Signal filtered = stft_.weigh(ahead, gains_);
    parallel_chunks(filtered.size(), 1 << 15, [&](Index first, Index count) {
      project({&filtered[first], &scale_[first], &bounds.lower[first], &bounds.upper[first],
               &estimate[first], &ahead[first]},
              count, momentum);
    });
  }

 private:
  [[nodiscard]] double window_norm() const { return std::sqrt(stft_.window().square().sum()); }

  void analyse(const Signal& signal) {
    stft_.analyse(signal, [&](Index frame, const Stft::Bins& bins) {
      energies_[frame] = take_magnitudes(bins.data(), bins.size(), &magnitudes_(0, frame));
    });
  }

  Stft stft_;
  Grid magnitudes_;
  Signal energies_;
  Signal tilt_;
  Signal scale_;
  Factors factors_;
  Grid gains_;
};

/// Speech and drums are sparsest in short windows, and held notes in long ones.
Shrinkage sparsest_window(const Signal& signal, int rate) {
  Shrinkage best(window_size_near(kShortestWindow, rate), signal, rate);
  for (int doublings = 1; doublings < kWindowChoices; ++doublings) {
    Shrinkage next(window_size_near(kShortestWindow * (1 << doublings), rate), signal, rate);
    if (next.spread() >= best.spread()) break;
    best = std::move(next);
  }
  return best;
}

Signal restore_within(const Bounds& bounds, int rate, const Progress& progress) {
  const Schedule schedule = schedule_for(bounds, rate);
  Shrinkage window = sparsest_window(bounds.observed, rate);
  const double strongest = window.strongest();
  Signal estimate = bounds.observed;
  Signal ahead = estimate;
  for (int round = 0; round < schedule.rounds; ++round) {
    const double decibels = std::lerp(schedule.first_threshold, schedule.last_threshold,
                                      round / (schedule.rounds - 1.0));

    window.set_threshold(estimate, strongest * std::pow(10, decibels / 10));
    for (int step = 0; step < schedule.steps; ++step) {
      window.step(bounds, schedule.momentum, estimate, ahead);
    }
    progress(round + 1, schedule.rounds);
  }
  return estimate;
}

/// Declips the samples of `range`.
void declip_range(Waveform& samples, Interval range, const std::vector<ClippedPassage>& passages,
                  const Intervals& gaps, int rate, const Progress& progress) {
  const double peak = range.of(samples).abs().maxCoeff();
  if (peak == 0) return;
  const Signal observed = (range.of(samples) / peak).cast<float>();
  Bounds bounds{observed, observed, observed};
  const auto for_each_clipped = [&](const auto& use) {
    for (const auto& [span, rail, count] : passages) {
      for (Index n = span.within(range).start; n < span.within(range).end; ++n) {
        if (rail.holds(samples[n])) use(n, rail);
      }
    }
  };
  for_each_clipped([&](Index n, const Rail& rail) {
    bounds.lower[n - range.start] =
        rail.is_upper() ? static_cast<float>(rail.low / peak) : -kUnbounded;
    bounds.upper[n - range.start] =
        rail.is_upper() ? kUnbounded : static_cast<float>(rail.high / peak);
  });
  if ((bounds.lower == bounds.upper).all()) return;
  for (const Interval& gap : overlapping(gaps, range)) {
    gap.within(range).shifted(-range.start).of(bounds.lower) = -kUnbounded;
    gap.within(range).shifted(-range.start).of(bounds.upper) = kUnbounded;
  }

  const Signal restored = restore_within(bounds, rate, progress);
  for_each_clipped([&](Index n, const Rail& rail) {
    const double value = peak * restored[n - range.start];
    samples[n] = rail.is_upper() ? std::max(value, rail.low) : std::min(value, rail.high);
  });
}

}  // namespace

void declip(Waveform& samples, const std::vector<ClippedPassage>& passages, const Intervals& gaps,
            Interval limits, int rate, const Progress& progress) {
  Intervals ranges;
  for (const ClippedPassage& passage : passages) {
    const Index surround = samples_in(kSurroundSeconds, rate);
    if (passage.span.overlaps(limits))
      ranges.push_back(passage.span.widened(surround).within(limits));
  }
  ranges = merged(std::move(ranges));
  parallel_for(std::ssize(ranges), [&](Index n) {
    declip_range(samples, ranges[n], passages, gaps, rate, progress.step(n, std::ssize(ranges)));
  });
}

}  // namespace stemfill
