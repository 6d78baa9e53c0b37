#include "separate/noise/floor.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/quantile.h"
#include "core/tunable.h"
#include "separate/noise/common_ratio.h"
#include "spectral/fft.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"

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
  /// The share at which that level is the noise's. Fewer may agree on the floor of dense music.
  double level_agreement = tunable("separate.floor.level_agreement", 0.5, 0.2, 0.8);
  /// The share that must agree on a level above the example's, lest another noise be taken for it.
  double strong_agreement = tunable("separate.floor.strong_agreement", 0.75, 0.4, 1);
};
const NoiseFloorTuning kNoiseFloor;

constexpr Index kFloorBand = 16;  // bins

Eigen::ArrayXf band_floors(const Grid& powers, const Eigen::ArrayXf& variances) {
  return floors_of(band_ratios(powers, variances));
}

// The noise's power over the example's, from the bands' floor `ratios`. Where other sound hides the
// floor's shape, the floor is only an upper bound.
float level_from(const Eigen::ArrayXf& ratios) {
  constexpr double kLowestBands = 0.1;
  const std::optional<float> common = common_ratio(ratios, kNoiseFloor.level_agreement);
  const float level =
      common ? *common / kNoiseFloor.bias : std::min(quantile_of(ratios, kLowestBands), 1.0F);
  if (level > 1 && !common_ratio(ratios, kNoiseFloor.strong_agreement)) return 1;
  return std::abs(std::log(level)) < std::log(kNoiseFloor.tolerance) ? 1 : level;
}

}  // namespace

double floor_quantile() { return kNoiseFloor.quantile; }

float independent_frames(const Grid& powers, const StftSettings& settings) {
  const double steps =
      static_cast<double>(powers.cols() - 1) / std::max(settings.redundancy() / 2, 1.0);
  return static_cast<float>(1 + steps);
}

Eigen::ArrayXf floors_of(const Grid& powers, double quantile) {
  Eigen::ArrayXf floors(powers.rows());
  parallel_for(powers.rows(), [&](Index row) {
    const Eigen::ArrayXf values = powers.row(row);
    const double silent = (values == 0).cast<double>().mean();
    floors[row] = quantile_of(values, std::lerp(silent, 1.0, quantile));
  });
  return floors;
}

Grid band_ratios(const Grid& powers, const Eigen::ArrayXf& variances) {
  const Index bins = powers.rows();
  Grid ratios(std::max<Index>(bins / kFloorBand, 1), powers.cols());
  std::vector<Interval> bands;
  Eigen::ArrayXf weights = variances.inverse();
  for (Index band = 0; band < ratios.rows(); ++band) {
    const Interval own = bands.emplace_back(part_of({0, bins}, band, ratios.rows()));
    own.of(weights) /= static_cast<float>(own.size());
  }
  constexpr Index kFramesAtOnce = 16;
  parallel_chunks(powers.cols(), kFramesAtOnce, [&](Index first, Index count) {
    for (Index frame = first; frame < first + count; ++frame) {
      const float* column = &powers(0, frame);
      std::ranges::transform(bands, &ratios(0, frame), [&](Interval band) {
        return std::transform_reduce(column + band.start, column + band.end, &weights[band.start],
                                     0.0F);
      });
    }
  });
  return ratios;
}

Grid whole_frame_powers(const Signal& signal, const StftSettings& settings) {
  const Index first = ceil_div(settings.size / 2 - settings.offset, settings.hop);
  const Index end = (signal.size() - settings.size / 2 - settings.offset) / settings.hop + 1;
  if (first < end) {
    Grid powers(settings.bins(), end - first);
    Stft(settings, signal.size()).analyse(signal, [&](Index frame, const Stft::Bins& bins) {
      if (frame >= first && frame < end) powers.col(frame - first) = bins.abs2();
    });
    return powers;
  }
  const Index length = std::min(signal.size(), settings.size);
  const Signal window = make_window(Window::kHann, length);
  RealFft<float> fft(settings.size);
  fft.time().setZero();
  fft.time().head(length) = signal.head(length) * window;
  fft.forward();
  const float energy = make_window(settings).square().sum();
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

}  // namespace stemfill
