#include "separate/noise/filter.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "core/tunable.h"
#include "factor/product.h"
#include "separate/bands.h"
#include "separate/noise/filter_kernel.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"
#include "stemfill/factor/nmf.h"

namespace stemfill {
namespace {

struct DenoiseTuning {
  /// In the first round xi = max(p - `oversubtraction`, 0), with p = |x|^2 / n under a Gaussian
  /// with these deviations in bins and frames.
  float oversubtraction = tunable("separate.noise.oversubtraction", 2.1F, 1, 3);
  float smoothing_bins = tunable("separate.noise.smoothing_bins", 0.8F, 0, 3);
  float smoothing_frames = tunable("separate.noise.smoothing_frames", 1.2F, 0, 4);
  /// The rounds after it, and the rank and iterations of their NMF, which later rounds resume. One
  /// round gains nearly as much, but leaves musical noise.
  int rounds = tunable("separate.noise.rounds", 2, 0, 5);
  int rank = tunable("separate.noise.rank", 24, 8, 96);
  int iterations = tunable("separate.noise.iterations", 8, 4, 40);
  int later_iterations = tunable("separate.noise.later_iterations", 4, 2, 20);
  /// Its bands grow one bin wider after each so many bins.
  Index bins_per_widening = tunable("separate.noise.bins_per_widening", Index{64}, 16, 512);
  /// c.
  float scale = tunable("separate.noise.scale", 1.0F, 0.5, 3);
  /// Added to q and z. The steady noise that it lets through masks musical noise.
  float floor = tunable("separate.noise.floor", 0.08F, 0.002, 0.2);
  /// A window's weight is v^-4, with v its posterior variance averaged over about so many seconds.
  double averaging_time = tunable("separate.noise.averaging_time", 0.05, 0.02, 1);
  /// The seconds in which the noise is sought where a block's floor is below the example's.
  double stretch = tunable("separate.noise.stretch", 1.5, 1, 4);
};
const DenoiseTuning kDenoise;

// The Wiener filter on one window.
class NoiseFilter {
 public:
  NoiseFilter(const Signal& noisy, const StftSettings& settings, int rate)
      : stft_(settings, noisy.size()),
        bands_(settings, rate, kDenoise.bins_per_widening),
        rate_(rate),
        ramp_(Signal::LinSpaced(settings.hop + 1, 0, 1)),
        spectrum_(stft_.bins(), stft_.frames()),
        ratios_(stft_.bins(), stft_.frames()) {
    stft_.analyse(noisy, [&](Index frame, const Stft::Bins& bins) {
      std::copy_n(bins.data(), bins.size(), &spectrum_(0, frame));
      ratios_.col(frame) = bins.abs2();
    });
  }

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
      const FrameNoise noise = noise_in(frame);
      const auto before = Signal::Map(noise.before, noise.bins);
      ratios_.col(frame) /= before + noise.weight * (Signal::Map(noise.after, noise.bins) - before);
    }
    const Grid ratios =
        gaussian_smoothed(ratios_, kDenoise.smoothing_bins, kDenoise.smoothing_frames);
    apply([&](Index frame, Signal& snr) {
      snr = (ratios.col(frame) - kDenoise.oversubtraction).max(0) + kDenoise.floor;
    });
  }

  // A later round, from the wanted sound of the one before.
  void refine(const Signal& wanted) {
    Grid roots(bands_.count(), stft_.frames());
    stft_.analyse(wanted, [&](Index frame, const Stft::Bins& bins) {
      Signal own(bins.size());
      ratios_to_noise(noise_in(frame), bins.data(), &ratios_(0, frame), own.data());
      bands_.sum_frame(own.data(), &roots(0, frame));
    });
    NmfOptions options;
    options.rank = kDenoise.rank;
    options.iterations =
        factors_.bases.size() == 0 ? kDenoise.iterations : kDenoise.later_iterations;
    options.momentum = true;
    options.keep_history = false;
    factors_ = factorize(roots, {}, options, factors_).factors;
    const Grid model =
        parallel_product(factors_.bases.colwise() / bands_.widths(), factors_.activations);
    apply([&](Index frame, Signal& snr) {
      bands_.spread_frame(&model(0, frame), snr.data());
      prior_snr_from(&ratios_(0, frame), snr.data(), snr.size(), kDenoise.scale, kDenoise.floor,
                     snr.data());
    });
  }

  // The estimate from the `first` sample on. It fills `variance`, which is linear between frames.
  [[nodiscard]] NoiseEstimate estimate(Index first, Eigen::Ref<Signal> variance) const {
    const Index hop = stft_.settings().hop;
    for (Index done = 0; done < variance.size();) {
      const auto [frame, past] = std::div(first + done - stft_.settings().offset, hop);
      const Index count = std::min(hop - past, variance.size() - done);
      variance.segment(done, count) =
          errors_[frame] + ramp_.segment(past, count) * (errors_[frame + 1] - errors_[frame]);
      done += count;
    }
    return {&sums_[first], &stft_.coverage()[first], variance.data()};
  }

 private:
  // Linear between the middles of the stretches.
  [[nodiscard]] FrameNoise noise_in(Index frame) const {
    const Index last = variances_.cols() - 1;
    const double share = (static_cast<double>(frame) + 0.5) / static_cast<double>(stft_.frames());
    const double place = std::max(share * static_cast<double>(last + 1) - 0.5, 0.0);
    const auto before = static_cast<Index>(place);
    return {variances_.rows(), &variances_(0, before), &variances_(0, std::min(before + 1, last)),
            static_cast<float>(place - std::floor(place))};
  }

  // `fill_snr(frame, snr)` gives xi.
  void apply(const auto& fill_snr) {
    errors_.resize(stft_.frames());
    sums_.resize(0);  // makes room for the next
    sums_ = stft_.synthesise([&](Index frame, Stft::Bins bins) {
      Signal snr(bins.size());
      fill_snr(frame, snr);
      errors_[frame] =
          estimate_noise(noise_in(frame), &spectrum_(0, frame), snr.data(), bins.data());
    });
    const double deviation =
        kDenoise.averaging_time * rate_ / static_cast<double>(stft_.settings().hop);
    errors_ = gaussian_smoothed(errors_, static_cast<float>(deviation), 0) /
              stft_.window().square().sum();
  }

  Stft stft_;
  Bands bands_;
  int rate_;
  Signal ramp_;  // from 0 to 1 over a hop
  Spectrogram spectrum_;
  Grid variances_;  // bins x stretches
  Grid ratios_;     // q
  Factors factors_;
  Signal sums_;    // the noise's frames, overlapped and added
  Signal errors_;  // the posterior variance at each frame
};

// Sets `wanted` to what the filters leave of `noisy`, on average.
void subtract_noise(const std::vector<std::optional<NoiseFilter>>& filters, const Signal& noisy,
                    Signal& wanted) {
  constexpr Index kSamplesPerTask = 1 << 12;
  parallel_chunks(noisy.size(), kSamplesPerTask, [&](Index start, Index count) {
    Grid variances(count, 2);
    subtract_mean(&noisy[start], filters.front()->estimate(start, variances.col(0)),
                  filters.back()->estimate(start, variances.col(1)), count, &wanted[start]);
  });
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
  Signal wanted(noisy.size());
  subtract_noise(filters, noisy, wanted);
  for (int round = 0; round < kDenoise.rounds; ++round) {
    progress(round + 1, kDenoise.rounds + 1);
    parallel_for(count, [&](Index n) { filters[n]->refine(wanted); });
    subtract_noise(filters, noisy, wanted);
  }
  wanted = noisy - wanted;
  return wanted;
}

}  // namespace stemfill
