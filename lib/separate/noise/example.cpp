#include "separate/noise/example.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/quantile.h"
#include "core/tunable.h"
#include "separate/noise/floor.h"

namespace stemfill {
namespace {

struct NoiseExampleTuning {
  /// Limits of fluctuation(), in dB. Up to the first an example is steady. Up to the second, as
  /// with running water or a crowd, it is if the mixture's floor has its shape and it has less than
  /// `most_share` of the mixture's power.
  float steady = tunable("separate.noise_example.steady", 0.3F, 0.05, 1);
  float nearly_steady = tunable("separate.noise_example.nearly_steady", 3.0F, 1, 6);
  float most_share = tunable("separate.noise_example.most_share", 0.8F, 0.3, 1);
  /// The steady part of an example stays within this factor of one level.
  float steady_range = tunable("separate.noise_example.steady_range", 2.0F, 1.3, 4);
  /// An example that would pass as steady is still cut if it has this many times its steady part's
  /// power.
  float contamination = tunable("separate.noise_example.contamination", 1.5F, 1.1, 4);
};
const NoiseExampleTuning kNoiseExample;

// The mean over the channels of |STFT|^2, without their offsets.
Grid mean_powers(const Samples& samples, const Level& level, const StftSettings& settings) {
  Grid sum;
  for (const auto& channel : samples.colwise()) {
    const Grid powers = whole_frame_powers(level.normalised(channel - channel.mean()), settings);
    sum = sum.size() == 0 ? powers : sum + powers;
  }
  return sum / static_cast<float>(samples.cols());
}

// How far the bins' mean powers exceed their geometric means, beyond Euler's constant, which is
// that excess for stationary Gaussian noise; over n independent frames it is 1 / 2n less. In dB,
// with bins weighted by their magnitudes.
float fluctuation(const Grid& powers, float frames) {
  const Eigen::ArrayXf means = powers.rowwise().mean() + kNoPower;
  const Eigen::ArrayXf excess = means.log() - (powers + kNoPower).log().rowwise().mean();
  const float nepers = (excess * means.sqrt()).sum() / means.sqrt().sum();
  return 10 * std::numbers::log10e_v<float> *
         (nepers - std::numbers::egamma_v<float> + 0.5F / frames);
}

// Whether much of a magnitude spectrum stands above its median over `reach` bins either way. The
// reach shrinks at both ends, so that a slope is no peak.
bool is_tonal(const Eigen::ArrayXf& magnitudes, Index reach) {
  float peaks = 0;
  for (Index bin = 0; bin < magnitudes.size(); ++bin) {
    const Interval around =
        Interval{bin, bin + 1}.widened(std::min({reach, bin, magnitudes.size() - 1 - bin}));
    peaks += std::max(magnitudes[bin] - 2 * quantile_of(around.of(magnitudes), 0.5), 0.0F);
  }
  return peaks > 0.25F * magnitudes.sum();
}

// The longest run of frames at one level: that of the pauses, or the median. A frame's level is the
// mean over the bands of its power over a quantile of that band's.
Interval steady_frames(const Grid& powers) {
  const Grid bands = band_ratios(powers, Eigen::ArrayXf::Ones(powers.rows()));
  Interval longest;
  for (const double quantile : {floor_quantile(), 0.5}) {
    Grid levels = (bands.colwise() / (floors_of(bands, quantile) + kNoPower)).colwise().mean();
    levels /= floors_of(levels, quantile)[0] + kNoPower;
    for (Interval run; run.end < levels.size();) {
      const float level = levels(0, run.end++);
      if (level > kNoiseExample.steady_range || level < 1 / kNoiseExample.steady_range) {
        run.start = run.end;
      }
      if (run.size() > longest.size()) longest = run;
    }
  }
  return longest;
}

// Whether the `example`'s powers can be treated as a fixed variance. One that `is_named` as noise
// may be shorter, and need not show in the mixture's floor.
bool is_steady_noise(const Grid& example, const MixturePowers& mixture, bool is_named) {
  const auto& [heard, settings, level, rate, known] = mixture;
  constexpr float kFewestFrames = 4;
  constexpr Index kPeakReach = 100;  // Hz
  const float frames = independent_frames(example, settings);
  if (frames < kFewestFrames && !is_named) return false;
  const float fluctuates = fluctuation(example.topRows(known), frames);
  if (fluctuates > kNoiseExample.nearly_steady) return false;

  const NoiseSpectrum noise(example, settings, known);
  const bool needs_floor = !is_named && fluctuates > kNoiseExample.steady;
  const bool has_tones =
      is_tonal(noise.variances().sqrt(), ceil_div(kPeakReach * settings.size, rate));
  if (!needs_floor && !has_tones) return true;

  const std::optional<float> ratio = noise.common_ratio_in(heard);
  const Eigen::ArrayXf powers = ratio.value_or(1) * noise.variances();
  // One held note is as steady as hum, but it is not there all the time.
  if (has_tones && powers.min(floors_of(heard)).sum() < powers.sum() / 10) return false;
  return !needs_floor || (ratio && powers.mean() < kNoiseExample.most_share * heard.mean());
}

}  // namespace

Interval noise_part(const Samples& samples, const MixturePowers& mixture, bool is_named) {
  const StftSettings& settings = mixture.settings;
  const Grid example = mean_powers(samples, mixture.level, settings);
  const Interval all{0, samples.rows()};
  const Interval uncut = is_steady_noise(example, mixture, false) ? all : Interval{};
  if (!is_named) return uncut;

  const Interval frames = steady_frames(example.topRows(mixture.known));
  const auto centre = [&](Index frame) { return settings.size / 2 + frame * settings.hop; };
  const Interval part =
      all.within({frames.start == 0 ? 0 : centre(frames.start),
                  frames.end == example.cols() ? all.end : centre(frames.end - 1)});
  if (part.size() < kMinWindowSize || part == uncut) return uncut;
  const Grid powers =
      mean_powers(samples.middleRows(part.start, part.size()), mixture.level, settings);
  if (!uncut.empty() && example.mean() < kNoiseExample.contamination * powers.mean()) return uncut;
  // A brief pause in a sound from elsewhere is not what the example is of.
  const bool is_pause =
      part.size() < all.size() / 4 &&
      !NoiseSpectrum(powers, settings, mixture.known).common_ratio_in(mixture.powers);
  return !is_pause && is_steady_noise(powers, mixture, true) ? part : uncut;
}

}  // namespace stemfill
