#include "separate/noise_filter.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/tunable.h"
#include "separate/bands.h"
#include "spectral/smoothing.h"
#include "spectral/stft_kernel.h"
#include "stemfill/core/parallel.h"
#include "stemfill/factor/nmf.h"

namespace stemfill {
namespace {

struct DenoiseTuning {
  /// In the first round xi = max(p - `oversubtraction`, 0), with p = |x|^2 / n under a Gaussian
  /// with these deviations in bins and frames.
  float oversubtraction = tunable("separate.noise.oversubtraction", 2.0F, 1, 3);
  float smoothing_bins = tunable("separate.noise.smoothing_bins", 0.8F, 0, 3);
  float smoothing_frames = tunable("separate.noise.smoothing_frames", 2.0F, 0, 6);
  /// The rounds after it, and the rank and iterations of the NMF in each.
  int rounds = tunable("separate.noise.rounds", 3, 0, 5);
  int rank = tunable("separate.noise.rank", 32, 8, 96);
  int iterations = tunable("separate.noise.iterations", 8, 4, 40);
  /// c.
  float scale = tunable("separate.noise.scale", 1.05F, 0.5, 3);
  /// Added to q and z. The noise that it lets through is steady, and hides what is left of peaks.
  float floor = tunable("separate.noise.floor", 0.08F, 0.002, 0.2);
  /// A window counts by its posterior variance, averaged over about so many seconds, to the
  /// power -4.
  double averaging_time = tunable("separate.noise.averaging_time", 0.1, 0.02, 1);
  /// The seconds in which the noise is sought where a block's floor is below the example's.
  double stretch = tunable("separate.noise.stretch", 1.5, 1, 4);
};
const DenoiseTuning kDenoise;

// The Wiener filter on one window.
class NoiseFilter {
 public:
  NoiseFilter(const Signal& noisy, const StftSettings& settings, int rate)
      : stft_(settings, noisy.size()),
        bands_(settings, rate),
        rate_(rate),
        spectrum_(stft_.forward(noisy)),
        ratios_(spectrum_.abs2()) {}

  // |x|^2, until start().
  [[nodiscard]] const Grid& powers() const { return ratios_; }

  // The first round. The noise has these `variances`, times `levels` in equal bands and stretches.
  void start(const Eigen::ArrayXf& variances, const Grid& levels) {
    variances_.resize(variances.size(), levels.cols());
    for (Index band = 0; band < levels.rows(); ++band) {
      const Interval bins = part_of({0, variances.size()}, band, levels.rows());
      variances_.middleRows(bins.start, bins.size()) =
          bins.of(variances).matrix() * levels.row(band).matrix();
    }
    variances_ += 1e-14F;  // the bins' mean power is about 1
    for (Index frame = 0; frame < stft_.frames(); ++frame) {
      ratios_.col(frame) /= variances_in(frame);
    }
    const Grid ratios =
        gaussian_smoothed(ratios_, kDenoise.smoothing_bins, kDenoise.smoothing_frames);
    apply([&](Index frame) -> Signal {
      return (ratios.col(frame) - kDenoise.oversubtraction).max(0) + kDenoise.floor;
    });
  }

  // A later round, from the wanted sound of the one before.
  void refine(const Signal& wanted) {
    Grid roots(bands_.count(), stft_.frames());
    stft_.analyse(wanted, [&](Index frame, const Stft::Bins& bins) {
      // Eigen vectorises no expression that has abs2() in it.
      ratios_.col(frame) = bins.abs2();
      ratios_.col(frame) /= variances_in(frame);
      roots.col(frame) = bands_.sums((ratios_.col(frame) + 1e-6F).sqrt());
    });
    NmfOptions options;
    options.rank = kDenoise.rank;
    options.iterations = kDenoise.iterations;
    options.keep_history = false;
    factors_ = factorize(roots, {}, options, factors_).factors;
    const Grid model =
        Factors{factors_.bases.colwise() / bands_.widths(), factors_.activations}.product();
    apply([&](Index frame) -> Signal {
      return kDenoise.scale * ((ratios_.col(frame) + kDenoise.floor) *
                               bands_.spread(model.col(frame).square() + kDenoise.floor))
                                  .sqrt();
    });
  }

  [[nodiscard]] const Signal& noise() const { return noise_; }
  // Of each sample.
  [[nodiscard]] const Signal& posterior_variance() const { return posterior_variance_; }

 private:
  // Linear between the middles of the stretches.
  [[nodiscard]] Signal variances_in(Index frame) const {
    const Index last = variances_.cols() - 1;
    const double share = (static_cast<double>(frame) + 0.5) / static_cast<double>(stft_.frames());
    const double place = std::max(share * static_cast<double>(last + 1) - 0.5, 0.0);
    const auto before = static_cast<Index>(place);
    if (before == last) return variances_.col(last);
    const auto weight = static_cast<float>(place - std::floor(place));
    return (1 - weight) * variances_.col(before) + weight * variances_.col(before + 1);
  }

  void apply(const auto& prior_snr) {
    Signal errors(stft_.frames());
    noise_ = stft_.synthesise([&](Index frame, Stft::Bins bins) {
      const Signal snr = prior_snr(frame);
      const Signal shares = (1 + snr).inverse();
      bins = spectrum_.col(frame);
      scale_bins(shares.data(), shares.size(), bins.data());
      errors[frame] = (snr * shares * variances_in(frame)).mean();
    }) / stft_.coverage();

    const Index hop = stft_.settings().hop;
    const double deviation = kDenoise.averaging_time * rate_ / static_cast<double>(hop);
    errors =
        gaussian_smoothed(errors, static_cast<float>(deviation), 0) / stft_.window().square().sum();
    const Signal ramp = Signal::LinSpaced(hop + 1, 0, 1).head(hop);
    Grid between(hop, errors.size() - 1);
    for (Index frame = 0; frame < between.cols(); ++frame) {
      between.col(frame) = errors[frame] + ramp * (errors[frame + 1] - errors[frame]);
    }
    posterior_variance_ = between.reshaped().segment(-stft_.settings().offset, stft_.length());
  }

  Stft stft_;
  Bands bands_;
  int rate_;
  Spectrogram spectrum_;
  Grid variances_;  // bins x stretches
  Grid ratios_;     // q
  Factors factors_;
  Signal noise_;
  Signal posterior_variance_;
};

Signal averaged_noise(const std::vector<std::optional<NoiseFilter>>& filters) {
  const NoiseFilter& first = *filters.front();
  const NoiseFilter& last = *filters.back();
  const Signal weights =
      (1 + (last.posterior_variance() / first.posterior_variance()).square().square()).inverse();
  return first.noise() + weights * (last.noise() - first.noise());
}

}  // namespace

Signal wiener_noise(const Signal& noisy, const std::vector<StftSettings>& windows,
                    const std::vector<NoiseSpectrum>& spectra, int rate, const Progress& progress) {
  const Index count = std::ssize(windows);
  std::vector<std::optional<NoiseFilter>> filters(count);
  parallel_for(count, [&](Index n) { filters[n].emplace(noisy, windows[n], rate); });
  const Grid& powers = filters.back()->powers();
  const Index stretches = noisy.size() / samples_in(kDenoise.stretch, rate);
  const Grid levels =
      spectra.back().levels_in(powers, std::clamp<Index>(stretches, 1, powers.cols()));
  parallel_for(count, [&](Index n) { filters[n]->start(spectra[n].variances(), levels); });
  for (int round = 0; round < kDenoise.rounds; ++round) {
    progress(round + 1, kDenoise.rounds + 1);
    const Signal wanted = noisy - averaged_noise(filters);
    parallel_for(count, [&](Index n) { filters[n]->refine(wanted); });
  }
  return averaged_noise(filters);
}

}  // namespace stemfill
