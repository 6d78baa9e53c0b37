#include "separate/noise_floor.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/tunable.h"
#include "spectral/fft.h"
#include "spectral/smoothing.h"
#include "stemfill/core/names.h"

namespace stemfill {
namespace {

struct NoiseFloorTuning {
  /// The deviation, in bins, of the smoothing of an example's spectrum, times its number of
  /// independent frames.
  float smoothing = tunable("separate.floor.smoothing", 100.0F, 10, 400);
  /// A band's floor is this quantile over time.
  double quantile = tunable("separate.floor.quantile", 0.2, 0.05, 0.5);
  /// Other sound raises a floor by about this factor even where the noise shows.
  float bias = tunable("separate.floor.bias", 1.25F, 1, 2);
  /// The example's own level stands unless the floor differs from it by more than this factor.
  float tolerance = tunable("separate.floor.tolerance", 2.0F, 1, 4);
  /// The floor has the example's shape if this share of the bands agree on a level.
  double agreement = tunable("separate.floor.agreement", 0.4, 0.2, 0.8);
  /// The share that must agree on a level above the example's, lest another noise be taken for it.
  double strong_agreement = tunable("separate.floor.strong_agreement", 0.75, 0.4, 1);

  /// Limits of fluctuation(), in dB. Up to the first an example is steady. Up to the second, as
  /// with running water or a crowd, it is if the mixture's floor has its shape and it has less than
  /// `most_share` of the mixture's power.
  float steady = tunable("separate.floor.steady", 0.3F, 0.05, 1);
  float nearly_steady = tunable("separate.floor.nearly_steady", 3.0F, 1, 6);
  float most_share = tunable("separate.floor.most_share", 0.8F, 0.3, 1);
  /// The steady part of an example stays within this factor of one level.
  float steady_range = tunable("separate.floor.steady_range", 2.0F, 1.3, 4);
};
const NoiseFloorTuning kNoiseFloor;

constexpr Index kFloorBand = 16;  // bins
constexpr float kNoPower = 1e-20F;

// Frames that overlap by half are nearly independent.
float independent_frames(const Grid& powers, const StftSettings& settings) {
  const double steps =
      static_cast<double>(powers.cols() - 1) / std::max(settings.redundancy() / 2, 1.0);
  return static_cast<float>(1 + steps);
}

// The floor of each row. Digital silence is left out: it says nothing of the noise elsewhere.
Eigen::ArrayXf floors_of(const Grid& powers, double quantile = kNoiseFloor.quantile) {
  Eigen::ArrayXf floors(powers.rows());
  for (Index row = 0; row < powers.rows(); ++row) {
    const Eigen::ArrayXf values = powers.row(row);
    const double silent = (values == 0).cast<double>().mean();
    floors[row] = quantile_of(values, std::lerp(silent, 1.0, quantile));
  }
  return floors;
}

Grid band_ratios(const Grid& powers, const Eigen::ArrayXf& variances) {
  const Index bins = powers.rows();
  Grid ratios(std::max<Index>(bins / kFloorBand, 1), powers.cols());
  Eigen::ArrayXf column(bins);
  for (Index frame = 0; frame < powers.cols(); ++frame) {
    column = powers.col(frame) / variances;
    for (Index band = 0; band < ratios.rows(); ++band) {
      ratios(band, frame) = part_of({0, bins}, band, ratios.rows()).of(column).mean();
    }
  }
  return ratios;
}

Eigen::ArrayXf band_floors(const Grid& powers, const Eigen::ArrayXf& variances) {
  return floors_of(band_ratios(powers, variances));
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

// The noise's power over the example's, from the bands' floor `ratios`. Where other sound hides the
// floor's shape, the floor is only an upper bound.
float level_from(const Eigen::ArrayXf& ratios) {
  constexpr double kLowestBands = 0.1;
  const std::optional<float> common = common_ratio(ratios, kNoiseFloor.agreement);
  const float level =
      common ? *common / kNoiseFloor.bias : std::min(quantile_of(ratios, kLowestBands), 1.0F);
  if (level > 1 && !common_ratio(ratios, kNoiseFloor.strong_agreement)) return 1;
  return std::abs(std::log(level)) < std::log(kNoiseFloor.tolerance) ? 1 : level;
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

}  // namespace

float quantile_of(Eigen::ArrayXf values, double share) {
  const auto rank = static_cast<Index>(share * static_cast<double>(values.size()));
  const auto nth = values.begin() + std::min(rank, values.size() - 1);
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

std::optional<float> common_ratio(Eigen::ArrayXf ratios, double share) {
  const Index count = std::max<Index>(std::lround(share * static_cast<double>(ratios.size())), 3);
  if (count > ratios.size()) return std::nullopt;
  std::sort(ratios.begin(), ratios.end());
  ratios += kNoPower;
  const Index runs = ratios.size() - count + 1;
  Index first = 0;
  if ((ratios.tail(runs) / ratios.head(runs)).minCoeff(&first) > 2) return std::nullopt;
  return ratios[first + count / 2];
}

Grid whole_frame_powers(const Signal& signal, const StftSettings& settings) {
  const Index first = ceil_div(settings.size / 2 - settings.offset, settings.hop);
  const Index end = (signal.size() - settings.size / 2 - settings.offset) / settings.hop + 1;
  if (first < end) {
    return Stft(settings, signal.size()).forward(signal).middleCols(first, end - first).abs2();
  }
  const Index length = std::min(signal.size(), settings.size);
  const Signal window = make_window(Window::kHann, length);
  RealFft<float> fft(settings.size);
  fft.time().setZero();
  fft.time().head(length) = signal.head(length) * window;
  fft.forward();
  const float energy =
      make_window(settings.window, settings.size, settings.symmetric).square().sum();
  return fft.bins().abs2() * energy / window.square().sum();
}

// Neighbouring bins are averaged, except where one differs from that by over three standard errors.
NoiseSpectrum::NoiseSpectrum(const Grid& powers, const StftSettings& settings, Index known) {
  constexpr float kWidest = 12;
  const float frames = independent_frames(powers, settings);
  const float margin = std::exp(3 / std::sqrt(frames));
  const Eigen::ArrayXf means = powers.topRows(known).rowwise().mean();
  const Eigen::ArrayXf smooth =
      gaussian_smoothed(means, std::min(kNoiseFloor.smoothing / frames, kWidest), 0);
  variances_.setConstant(powers.rows(), smooth[known - 1]);
  variances_.head(known) = smooth.max(means / margin).min(means * margin);
  variances_ += 1e-12F * variances_.mean() + kNoPower;
  own_floor_ =
      quantile_of(band_floors(powers.topRows(known), variances_.head(known)), 0.5) + kNoPower;
}

Eigen::ArrayXf NoiseSpectrum::floor_ratios(const Grid& powers) const {
  return band_floors(powers, variances_) / own_floor_;
}

std::optional<float> NoiseSpectrum::common_ratio_in(const Grid& powers) const {
  return common_ratio(floor_ratios(powers), kNoiseFloor.agreement);
}

// A fade or a cleaner take lowers the floor of the whole. Stretches whose own floors have the
// example's shape then keep their own levels, but only if one of those is the example's: otherwise
// they may be applause or cymbals.
Grid NoiseSpectrum::levels_in(const Grid& powers, Index stretches) const {
  const Eigen::ArrayXf ratios = floor_ratios(powers);
  const float level = level_from(ratios);
  Grid whole = (kNoiseFloor.tolerance * ratios).min(level);
  if (level >= 1) return whole;

  Grid levels = whole.replicate(1, stretches);
  bool is_confirmed = false;
  for (Index stretch = 0; stretch < stretches; ++stretch) {
    const Interval frames = part_of({0, powers.cols()}, stretch, stretches);
    const Eigen::ArrayXf own = floor_ratios(powers.middleCols(frames.start, frames.size()));
    const float own_level = level_from(own);
    if (own_level > 1 || !common_ratio(own, kNoiseFloor.strong_agreement)) continue;
    levels.col(stretch) = (kNoiseFloor.tolerance * own).min(own_level);
    is_confirmed = is_confirmed || own_level == 1;
  }
  return is_confirmed ? levels : whole;
}

bool names_noise(std::string_view name) {
  constexpr std::array kWords{" noise ",  " hiss ",      " hum ",     " buzz ",
                              " rumble ", " room tone ", " roomtone "};
  std::string words = ' ' + lower_case(name) + ' ';
  std::ranges::replace_if(
      words, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
  return std::ranges::any_of(
      kWords, [&](const char* word) { return words.find(word) != std::string::npos; });
}

// A frame's level is the mean over the bands of its power over a quantile of that band's.
Interval steady_frames(const Grid& powers) {
  const Grid bands = band_ratios(powers, Eigen::ArrayXf::Ones(powers.rows()));
  Interval longest;
  for (const double quantile : {kNoiseFloor.quantile, 0.5}) {
    Grid levels = (bands.colwise() / (floors_of(bands, quantile) + kNoPower)).colwise().mean();
    levels /= floors_of(levels, quantile)[0] + kNoPower;
    for (Interval run; run.end < levels.size();) {
      const float level = levels(0, run.end++);
      if (level > kNoiseFloor.steady_range || level < 1 / kNoiseFloor.steady_range)
        run.start = run.end;
      if (run.size() > longest.size()) longest = run;
    }
  }
  return longest;
}

bool is_steady_noise(const Grid& example, const Grid& mixture, const StftSettings& settings,
                     int rate, Index known, bool is_named) {
  constexpr float kFewestFrames = 4;
  constexpr Index kPeakReach = 100;  // Hz
  const float frames = independent_frames(example, settings);
  if (frames < kFewestFrames && !is_named) return false;
  const float fluctuates = fluctuation(example.topRows(known), frames);
  if (fluctuates > kNoiseFloor.nearly_steady) return false;

  const NoiseSpectrum noise(example, settings, known);
  const std::optional<float> level = noise.common_ratio_in(mixture);
  const Eigen::ArrayXf powers = level.value_or(1) * noise.variances();
  // One held note is as steady as hum, but it is not there all the time.
  if (is_tonal(powers.sqrt(), ceil_div(kPeakReach * settings.size, rate)) &&
      powers.min(floors_of(mixture)).sum() < powers.sum() / 10) {
    return false;
  }
  return is_named || fluctuates <= kNoiseFloor.steady ||
         (level && powers.mean() < kNoiseFloor.most_share * mixture.mean());
}

}  // namespace stemfill
