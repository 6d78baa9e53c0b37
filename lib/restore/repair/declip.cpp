#include "stemfill/restore/repair/declip.h"

#include <limits>

#include "stemfill/core/parallel.h"
#include "stemfill/factor/nmf.h"
#include "stemfill/restore/repair/declip_kernel.h"
#include "stemfill/spectral/stft.h"
#include "stemfill/spectral/stft_kernel.h"

namespace stemfill {
namespace {

constexpr float kUnbounded = std::numeric_limits<float>::max();
/// The windows to choose from are the powers of two near this and its next few doublings.
constexpr double kShortestWindow = 0.046;
constexpr int kWindowChoices = 4;
/// Distortion blurs what a long window would resolve, so it wins even if slightly less sparse.
constexpr double kLongerWindowAllowance = 1.04;
/// Good sound that is looked at on either side of the clipping.
constexpr double kSurroundSeconds = 0.2;
constexpr Index kRank = 32;
constexpr Index kFramesPerBasis = 3;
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
constexpr Schedule kHeavySchedule{-20, -96, 28, 10, 0.955F};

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

/// The magnitudes of the frames that `stft` does not skip, one column each.
class Magnitudes {
 public:
  explicit Magnitudes(Stft stft) : stft_(std::move(stft)), columns_(stft_.frames()) {
    Index count = 0;
    for (Index frame = 0; frame < stft_.frames(); ++frame) {
      if (!stft_.skips(frame)) columns_[frame] = count++;
    }
    values_.resize(stft_.bins(), count);
    energies_.resize(count);
  }

  void measure(const Signal& signal) {
    stft_.analyse(signal, [&](Index frame, const Stft::Bins& bins) {
      energies_[column(frame)] =
          take_magnitudes(bins.data(), bins.size(), &values_(0, column(frame)));
    });
  }

  [[nodiscard]] const Stft& stft() const { return stft_; }
  [[nodiscard]] Index column(Index frame) const { return columns_[frame]; }
  [[nodiscard]] const Grid& values() const { return values_; }
  [[nodiscard]] const Signal& energies() const { return energies_; }

 private:
  Stft stft_;
  std::vector<Index> columns_;
  Grid values_;
  Signal energies_;
};

/// Speech and drums are sparsest in short windows, and held notes in long ones.
Stft sparsest_stft(const Signal& signal, int rate) {
  std::optional<Stft> best;
  double least = std::numeric_limits<double>::infinity();
  for (int doublings = 0; doublings < kWindowChoices; ++doublings) {
    const Index size = window_size_near(kShortestWindow * (1 << doublings), rate);
    Magnitudes magnitudes({{Window::kHann, size, size / 4}, signal.size()});
    magnitudes.measure(signal);
    // The L1 norm, on a scale where every size has the same L2 norm.
    const double spread = magnitudes.values().sum() / std::sqrt(size);
    if (spread >= kLongerWindowAllowance * least) break;
    least = spread;
    best = magnitudes.stft();
  }
  return best.value();
}

/// The denoiser. It works only on the frames that hold an unknown sample.
class Shrinkage {
 public:
  Shrinkage(const Bounds& bounds, int rate)
      : magnitudes_(sparsest_stft(bounds.observed, rate).only_over(bounds.lower < bounds.upper)),
        scale_(magnitudes_.stft().coverage().inverse()) {
    // Distortion is brighter than most sound, so the threshold rises by 0.75 dB an octave.
    constexpr float kFlatBelow = 300;  // Hz
    constexpr float kPivot = 1000;
    const Signal hertz =
        Signal::LinSpaced(magnitudes_.stft().bins(), 0, static_cast<float>(rate) / 2);
    tilt_ = ((hertz + kFlatBelow) / kPivot).sqrt().sqrt();
  }

  /// Fits the gains to `signal`. The threshold is relative to the first signal's strongest bin.
  void set_threshold(const Signal& signal, double decibels) {
    magnitudes_.measure(signal);
    const Grid& values = magnitudes_.values();
    const bool is_first = gains_.size() == 0;
    if (is_first) strongest_ = values.maxCoeff();
    NmfOptions options;
    options.rank = static_cast<int>(std::clamp<Index>(values.cols() / kFramesPerBasis, 1, kRank));
    options.iterations = is_first ? kFirstIterations : 1;
    options.keep_history = false;
    factors_ = factorize(values, {}, options, factors_).factors;
    gains_ = factors_.product();

    // Quiet frames have less distortion, too.
    constexpr float kQuietest = 1e-6F;
    constexpr float kReliefExponent = 0.3F;
    const Signal& energies = magnitudes_.energies();
    const Signal thresholds =
        static_cast<float>(strongest_ * strongest_ * std::pow(10, decibels / 10)) *
        (energies / energies.maxCoeff()).max(kQuietest).pow(kReliefExponent);
    parallel_chunks(values.cols(), kFramesPerTask, [&](Index first, Index count) {
      for (Index n = first; n < first + count; ++n) {
        shrinkage_gains(&values(0, n), tilt_.data(), thresholds[n], values.rows(), &gains_(0, n));
      }
    });
  }

  void step(const Bounds& bounds, float momentum, Signal& estimate, Signal& ahead) const {
    const Signal filtered = magnitudes_.stft().modify(ahead, [&](Index frame, Stft::Bins bins) {
      scale_bins(&gains_(0, magnitudes_.column(frame)), bins.size(), bins.data());
    });
    parallel_chunks(filtered.size(), kSamplesPerTask, [&](Index first, Index count) {
      project({&filtered[first], &scale_[first], &bounds.lower[first], &bounds.upper[first],
               &estimate[first], &ahead[first]},
              count, momentum);
    });
  }

 private:
  static constexpr Index kFramesPerTask = 8;
  static constexpr Index kSamplesPerTask = 1 << 15;

  Magnitudes magnitudes_;
  Signal scale_;
  Signal tilt_;
  double strongest_ = 0;
  Factors factors_;
  Grid gains_;
};

Signal restore_within(const Bounds& bounds, int rate, const Progress& progress) {
  const Schedule schedule = schedule_for(bounds, rate);
  Shrinkage shrinkage(bounds, rate);
  Signal estimate = bounds.observed;
  Signal ahead = estimate;
  for (int round = 0; round < schedule.rounds; ++round) {
    const double decibels = std::lerp(schedule.first_threshold, schedule.last_threshold,
                                      round / (schedule.rounds - 1.0));
    shrinkage.set_threshold(estimate, decibels);
    for (int step = 0; step < schedule.steps; ++step) {
      shrinkage.step(bounds, schedule.momentum, estimate, ahead);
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
