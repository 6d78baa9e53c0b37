#include "restore/repair/declip.h"

#include <array>
#include <limits>

#include "restore/repair/declip_kernel.h"
#include "stemfill/core/parallel.h"
#include "stemfill/factor/nmf.h"
#include "stemfill/spectral/stft.h"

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
/// Of NMF, in the first round and in each later one, which need only keep up with the waveform.
constexpr int kFirstIterations = 8;
constexpr int kLaterIterations = 2;
/// Between Nesterov's method (1 and 1) and Polyak's heavy ball (no lead), whose long stride halves
/// the steps; a little lead damps its ringing. Stable while stride * (1 + 2 * lead * momentum) is
/// below 2 * (1 + momentum).
constexpr float kStride = 2.8F;
constexpr float kLead = 0.12F;

/// What is known of each sample, on a scale where the peak is 1.
struct Bounds {
  Signal observed;
  Signal lower;
  Signal upper;
};

/// How the threshold falls. Thresholds are in dB relative to the strongest bin.
struct Schedule {
  double share;  ///< of the samples that are unknown, in the worst tenth of a second
  double first_threshold;
  double last_threshold;
  int rounds;  ///< each with a new model
  int steps;   ///< per round
  float momentum;
};

/// The more is missing, the higher the distortion starts and the slower the iteration settles.
constexpr std::array<Schedule, 3> kSchedules{{{0.02, -43, -94, 12, 2, 0.72F},
                                              {0.5, -23, -96, 20, 6, 0.91F},
                                              {0.75, -20, -98, 30, 9, 0.94F}}};

/// Sound that is sparsest in a short window, such as speech, settles in fewer rounds.
constexpr double kShortWindow = 0.07;  // seconds
constexpr double kShortWindowRounds = 0.7;

Schedule schedule_for(const Bounds& bounds, Index window, int rate) {
  const Index length = bounds.lower.size();
  const Index stride = std::clamp<Index>(samples_in(0.1, rate), 1, length);
  Index most = 0;
  for (Index start = 0; start + stride <= length; start += stride) {
    const Interval part{start, start + stride};
    most = std::max(most, (part.of(bounds.lower) < part.of(bounds.upper)).count());
  }
  const double share = static_cast<double>(most) / static_cast<double>(stride);
  const bool is_heavy = share > kSchedules[1].share;
  const Schedule& lighter = kSchedules[is_heavy ? 1 : 0];
  const Schedule& heavier = kSchedules[is_heavy ? 2 : 1];
  const double severity = std::clamp(
      std::log(share / lighter.share) / std::log(heavier.share / lighter.share), 0.0, 1.0);
  const auto between = [&](auto field) {
    return std::lerp(static_cast<double>(lighter.*field), static_cast<double>(heavier.*field),
                     severity);
  };
  const double effort = window < samples_in(kShortWindow, rate) ? kShortWindowRounds : 1;
  const auto rounds = static_cast<int>(std::lround(effort * between(&Schedule::rounds)));
  return {share,
          between(&Schedule::first_threshold),
          between(&Schedule::last_threshold),
          std::max(rounds, kSchedules.front().rounds),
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

  void record(Index frame, const Stft::Bins& bins) {
    energies_[column(frame)] =
        take_magnitudes(bins.data(), bins.size(), &values_(0, column(frame)));
  }

  void measure(const Signal& signal) {
    stft_.analyse(signal, [&](Index frame, const Stft::Bins& bins) { record(frame, bins); });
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
  Index best = 0;
  double least = std::numeric_limits<double>::infinity();
  for (int doublings = 0; doublings < kWindowChoices; ++doublings) {
    const Index size = window_size_near(kShortestWindow * (1 << doublings), rate);
    Magnitudes magnitudes({{Window::kHann, size, size / 2}, signal.size()});
    magnitudes.measure(signal);
    // The L1 norm, on a scale where every size has the same L2 norm.
    const double spread = magnitudes.values().sum() / std::sqrt(size);
    if (spread >= kLongerWindowAllowance * least) break;
    least = spread;
    best = size;
  }
  return {{Window::kHann, best, best / 4}, signal.size()};
}

/// The denoiser. It works only on the frames that hold an unknown sample.
class Shrinkage {
 public:
  Shrinkage(const Bounds& bounds, const Stft& stft, int rate)
      : magnitudes_(stft.only_over(bounds.lower < bounds.upper)),
        scale_(magnitudes_.stft().coverage().inverse()) {
    // Distortion is brighter than most sound, so the threshold rises by 0.75 dB an octave.
    constexpr float kFlatBelow = 300;  // Hz
    constexpr float kPivot = 1000;
    const Signal hertz =
        Signal::LinSpaced(magnitudes_.stft().bins(), 0, static_cast<float>(rate) / 2);
    tilt_ = ((hertz + kFlatBelow) / kPivot).sqrt().sqrt();
    magnitudes_.measure(bounds.observed);
    strongest_ = magnitudes_.values().maxCoeff();
  }

  /// Fits the model to the magnitudes that were last measured.
  void fit() {
    const Grid& values = magnitudes_.values();
    NmfOptions options;
    options.rank = static_cast<int>(std::clamp<Index>(values.cols() / kFramesPerBasis, 1, kRank));
    options.iterations = model_.size() == 0 ? kFirstIterations : kLaterIterations;
    options.keep_history = false;
    factors_ = factorize(values, {}, options, factors_).factors;
    model_ = factors_.product();

    // Quiet frames have less distortion, too.
    constexpr float kQuietest = 1e-6F;
    constexpr float kReliefExponent = 0.3F;
    const Signal& energies = magnitudes_.energies();
    relief_ = (energies / energies.maxCoeff()).max(kQuietest).pow(kReliefExponent);
  }

  /// The denoised `signal`, still to be multiplied by scale(). If it `measures`, the magnitudes
  /// become those of `signal`, which saves a transform of their own.
  [[nodiscard]] Signal denoise(const Signal& signal, double decibels, bool measures) {
    const auto threshold =
        static_cast<float>(strongest_ * strongest_ * std::pow(10, decibels / 10));
    return magnitudes_.stft().modify(signal, [&](Index frame, Stft::Bins bins) {
      if (measures) magnitudes_.record(frame, bins);
      const Index n = magnitudes_.column(frame);
      shrink(&magnitudes_.values()(0, n), &model_(0, n), tilt_.data(), threshold * relief_[n],
             bins.size(), bins.data());
    });
  }

  [[nodiscard]] const Signal& scale() const { return scale_; }

 private:
  Magnitudes magnitudes_;
  Signal scale_;
  Signal tilt_;
  double strongest_ = 0;
  Factors factors_;
  Grid model_;
  Signal relief_;  ///< of each frame's threshold
};

Signal restore_within(const Bounds& bounds, int rate, const Progress& progress) {
  constexpr Index kSamplesPerTask = 1 << 15;
  const Stft stft = sparsest_stft(bounds.observed, rate);
  const Schedule schedule = schedule_for(bounds, stft.settings().size, rate);
  Shrinkage shrinkage(bounds, stft, rate);
  Signal estimate = bounds.observed;
  Signal ahead = estimate;
  for (int round = 0; round < schedule.rounds; ++round) {
    shrinkage.fit();
    for (int step = 0; step < schedule.steps; ++step) {
      const double done =
          (round * schedule.steps + step) / (schedule.rounds * schedule.steps - 1.0);
      const double decibels = std::lerp(schedule.first_threshold, schedule.last_threshold, done);
      const Signal filtered = shrinkage.denoise(ahead, decibels, step + 1 == schedule.steps);
      parallel_chunks(filtered.size(), kSamplesPerTask, [&](Index first, Index count) {
        project({&filtered[first], &shrinkage.scale()[first], &bounds.lower[first],
                 &bounds.upper[first], &estimate[first], &ahead[first]},
                count, {kStride, schedule.momentum, kLead});
      });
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
