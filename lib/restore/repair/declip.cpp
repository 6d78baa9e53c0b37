#include "restore/repair/declip.h"

#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "core/tunable.h"
#include "restore/repair/declip_kernel.h"
#include "restore/repair/rails.h"
#include "restore/repair/saturation.h"
#include "stemfill/core/parallel.h"
#include "stemfill/factor/nmf.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {
namespace {

constexpr float kUnbounded = std::numeric_limits<float>::max();

/// What is known of each sample, on a scale where the peak is 1.
struct Bounds {
  Signal observed;
  Signal lower;
  Signal upper;
};

/// How the threshold falls. Thresholds are in dB relative to the strongest bin.
struct Schedule {
  double share;  ///< of the samples that are unknown
  double first_threshold;
  double last_threshold;
  int rounds;  ///< each with a new model
  int steps;   ///< per round
  float momentum;
};

/// `schedule`, with each of its settings tunable as repair.declip.NAME_SETTING.
Schedule tunable_schedule(std::string_view name, Schedule schedule) {
  const auto tune = [&](std::string_view setting, auto& value, double low, double high) {
    value = tunable(fmt::format("repair.declip.{}_{}", name, setting), value, low, high);
  };
  tune("first_threshold", schedule.first_threshold, -60, -10);
  tune("last_threshold", schedule.last_threshold, -120, -70);
  tune("rounds", schedule.rounds, 4, 50);
  tune("steps", schedule.steps, 1, 16);
  tune("momentum", schedule.momentum, 0.5, 0.97);
  return schedule;
}

struct DeclipTuning {
  /// A passage's schedule is interpolated between these. The more is missing, the higher the
  /// distortion starts and the slower the iteration converges.
  std::array<Schedule, 3> schedules{tunable_schedule("light", {0.02, -43, -94, 8, 3, 0.72F}),
                                    tunable_schedule("medium", {0.5, -23, -96, 20, 6, 0.91F}),
                                    tunable_schedule("heavy", {0.75, -20, -98, 30, 9, 0.94F})};
  /// The share of unknown samples is that of the worst stretch of this length.
  double share_seconds = tunable("repair.declip.share_seconds", 0.1, 0.02, 0.5);
  /// eta and gamma. Nesterov's method has 1 and 1. Polyak's heavy ball has gamma = 0 and allows a
  /// long step, which halves their number; a small gamma damps its ringing. The iteration is stable
  /// while eta (1 + 2 gamma beta) < 2 (1 + beta).
  float step_size = tunable("repair.declip.step_size", 2.8F, 1, 3.2);
  float look_ahead = tunable("repair.declip.look_ahead", 0.12F, 0.02, 0.5);
  /// The seconds of good sound that are used on each side of the clipping.
  double context = tunable("repair.declip.context", 0.2, 0.05, 0.5);

  /// The windows to choose from are the power of two near this many seconds, and its doublings.
  double shortest_window = tunable("repair.declip.shortest_window", 0.046, 0.012, 0.1);
  int window_choices = tunable("repair.declip.window_choices", 3, 1, 5);
  /// A longer window wins up to this ratio of L1 norms, since distortion blurs what it resolves.
  double longer_window_allowance =
      tunable("repair.declip.longer_window_allowance", 1.04, 0.95, 1.15);
  /// Sound whose window is below this many seconds, such as speech, gets this share of the rounds.
  double short_window = tunable("repair.declip.short_window", 0.07, 0.03, 0.2);
  double short_window_rounds = tunable("repair.declip.short_window_rounds", 0.7, 0.3, 1);

  /// Of NMF, but at most one basis for so many frames.
  Index rank = tunable("repair.declip.rank", Index{32}, 4, 64);
  Index frames_per_basis = tunable("repair.declip.frames_per_basis", Index{3}, 1, 10);
  /// Of NMF, in the first round and in each later one.
  int first_iterations = tunable("repair.declip.first_iterations", 8, 2, 30);
  int later_iterations = tunable("repair.declip.later_iterations", 2, 1, 8);
  /// Distortion is brighter than most sound, so the threshold follows (f + corner)^tilt, f in Hz.
  float tilt = tunable("repair.declip.tilt", 0.25F, 0, 1);
  float tilt_corner = tunable("repair.declip.tilt_corner", 300.0F, 30, 3000);
  /// Quiet frames have less distortion, so the threshold follows a frame's energy to this power.
  float energy_exponent = tunable("repair.declip.energy_exponent", 0.3F, 0, 1);
};
const DeclipTuning kDeclip;

Schedule schedule_for(const Bounds& bounds, Index window, int rate) {
  const Index length = bounds.lower.size();
  const Index stride = std::clamp<Index>(samples_in(kDeclip.share_seconds, rate), 1, length);
  Index most = 0;
  for (Index start = 0; start + stride <= length; start += stride) {
    const Interval part{start, start + stride};
    most = std::max(most, (part.of(bounds.lower) < part.of(bounds.upper)).count());
  }
  const double share = static_cast<double>(most) / static_cast<double>(stride);
  const bool is_heavy = share > kDeclip.schedules[1].share;
  const Schedule& lighter = kDeclip.schedules[is_heavy ? 1 : 0];
  const Schedule& heavier = kDeclip.schedules[is_heavy ? 2 : 1];
  const double severity = std::clamp(
      std::log(share / lighter.share) / std::log(heavier.share / lighter.share), 0.0, 1.0);
  const auto between = [&](auto field) {
    return std::lerp(static_cast<double>(lighter.*field), static_cast<double>(heavier.*field),
                     severity);
  };
  const double effort =
      window < samples_in(kDeclip.short_window, rate) ? kDeclip.short_window_rounds : 1;
  const auto rounds = static_cast<int>(std::lround(effort * between(&Schedule::rounds)));
  return {share,
          between(&Schedule::first_threshold),
          between(&Schedule::last_threshold),
          std::max(rounds, kDeclip.schedules.front().rounds),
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
  for (int doublings = 0; doublings < kDeclip.window_choices; ++doublings) {
    const Index size = window_size_near(kDeclip.shortest_window * (1 << doublings), rate);
    Magnitudes magnitudes({{Window::kHann, size, size / 2}, signal.size()});
    magnitudes.measure(signal);
    // The L1 norm, on a scale where every size has the same L2 norm.
    const double spread = magnitudes.values().sum() / std::sqrt(size);
    if (spread >= kDeclip.longer_window_allowance * least) break;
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
    constexpr float kPivot = 1000;  // Hz, where the tilt is about 1
    const Signal hertz =
        Signal::LinSpaced(magnitudes_.stft().bins(), 0, static_cast<float>(rate) / 2);
    tilt_ = ((hertz + kDeclip.tilt_corner) / kPivot).pow(kDeclip.tilt);
    magnitudes_.measure(bounds.observed);
    strongest_ = magnitudes_.values().maxCoeff();
  }

  /// Fits the model to the magnitudes that were last measured.
  void fit() {
    const Grid& values = magnitudes_.values();
    NmfOptions options;
    options.rank = static_cast<int>(
        std::clamp<Index>(values.cols() / kDeclip.frames_per_basis, 1, kDeclip.rank));
    options.iterations = model_.size() == 0 ? kDeclip.first_iterations : kDeclip.later_iterations;
    options.keep_history = false;
    factors_ = factorize(values, {}, options, factors_).factors;
    model_ = factors_.product();

    constexpr float kQuietest = 1e-6F;
    const Signal& energies = magnitudes_.energies();
    frame_scales_ = (energies / energies.maxCoeff()).max(kQuietest).pow(kDeclip.energy_exponent);
  }

  /// The denoised `signal`, still to be multiplied by scale(). If it `measures`, the magnitudes
  /// become those of `signal`, which saves a transform of their own.
  [[nodiscard]] Signal denoise(const Signal& signal, double decibels, bool measures) {
    const auto threshold =
        static_cast<float>(strongest_ * strongest_ * std::pow(10, decibels / 10));
    return magnitudes_.stft().modify(signal, [&](Index frame, Stft::Bins bins) {
      if (measures) magnitudes_.record(frame, bins);
      const Index n = magnitudes_.column(frame);
      shrink(&magnitudes_.values()(0, n), &model_(0, n), tilt_.data(), threshold * frame_scales_[n],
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
  Signal frame_scales_;  ///< of each frame's threshold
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
                count, {kDeclip.step_size, schedule.momentum, kDeclip.look_ahead});
      });
    }
    progress(round + 1, schedule.rounds);
  }
  return estimate;
}

/// The runs of clipped samples in `range`.
Intervals plateaus_of(const Waveform& samples, const std::vector<ClippedPassage>& passages,
                      Interval range) {
  Intervals plateaus;
  for (const auto& [span, rail, count] : passages) {
    const Interval part = span.within(range);
    for (Index n = part.start; n < part.end; ++n) {
      const Index start = n;
      while (n < part.end && rail.holds(samples[n])) ++n;
      if (n > start) plateaus.push_back({start, n});
    }
  }
  return plateaus;
}

/// Declips the samples of `range`.
void declip_range(Waveform& samples, Interval range, const std::vector<ClippedPassage>& passages,
                  const Intervals& gaps, const Saturation& saturation, int rate,
                  const Progress& progress) {
  const Waveform unbent = saturation.undone(range.of(samples));
  const double peak = unbent.abs().maxCoeff();
  if (peak == 0) return;
  const Signal observed = (unbent / peak).cast<float>();
  Bounds bounds{observed, observed, observed};
  const auto for_each_clipped = [&](const auto& use) {
    for (const auto& [span, rail, count] : passages) {
      for (Index n = span.within(range).start; n < span.within(range).end; ++n) {
        if (rail.holds(samples[n])) use(n, rail);
      }
    }
  };
  for_each_clipped([&](Index n, const Rail& rail) {
    if (rail.is_upper()) {
      bounds.upper[n - range.start] = kUnbounded;
    } else {
      bounds.lower[n - range.start] = -kUnbounded;
    }
  });
  if ((bounds.lower == bounds.upper).all()) return;
  Intervals unknown = held_values(samples, plateaus_of(samples, passages, range), rate);
  std::ranges::copy(overlapping(gaps, range), std::back_inserter(unknown));
  for (const Interval& gap : unknown) {
    gap.within(range).shifted(-range.start).of(bounds.lower) = -kUnbounded;
    gap.within(range).shifted(-range.start).of(bounds.upper) = kUnbounded;
  }

  const Waveform restored =
      saturation.applied(peak * restore_within(bounds, rate, progress).cast<double>());
  for_each_clipped([&](Index n, const Rail& rail) {
    // Where it is even odds that a crest was clipped, half the correction is the best guess. It
    // gains if a quarter of it is right.
    const double value =
        std::lerp(samples[n], restored[n - range.start], rail.is_assumed ? 0.5 : 1);
    samples[n] = rail.is_upper() ? std::max(value, samples[n]) : std::min(value, samples[n]);
  });
}

}  // namespace

void declip(Waveform& samples, const std::vector<ClippedPassage>& passages, const Intervals& gaps,
            Interval limits, int rate, const Progress& progress) {
  const Index context = samples_in(kDeclip.context, rate);
  Intervals ranges;
  double blur = 0;
  for (const auto& [span, rail, count] : passages) {
    if (!span.overlaps(limits)) continue;
    ranges.push_back(span.widened(context).within(limits));
    blur = std::max(blur, rail.high - rail.low);
  }
  if (ranges.empty()) return;
  ranges = merged(std::move(ranges));
  const Intervals plateaus = merged(plateaus_of(samples, passages, limits));
  const Saturation saturation(samples, limits, plateaus, gaps, blur, rate);
  parallel_for(std::ssize(ranges), [&](Index n) {
    declip_range(samples, ranges[n], passages, gaps, saturation, rate,
                 progress.step(n, std::ssize(ranges)));
  });
}

}  // namespace stemfill
