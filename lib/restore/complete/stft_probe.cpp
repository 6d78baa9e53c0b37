#include "restore/complete/stft_probe.h"

#include <numbers>

#include "restore/complete/mask_recovery.h"
#include "spectral/fft.h"

namespace stemfill {
namespace {

constexpr Index kBandWindowSize = 256;
// Cutting out a band disturbs about a main lobe at each end.
constexpr Index kBandEdge = 4;

Eigen::ArrayXcf whole_spectrum(const Signal& signal, Index length) {
  RealFft<float> fft(length);
  fft.time().setZero();
  fft.time().head(signal.size()) = signal;
  fft.forward();
  return fft.bins() / static_cast<float>(length);
}

}  // namespace

StftProbe::StftProbe(const StemExcerpt& excerpt, Index size, Index hop)
    : excerpt_(excerpt.most_contested(kWindowsToSearch * size)) {
  while (size % (4 * decimation_) == 0 && hop % (2 * decimation_) == 0 &&
         size / decimation_ >= 2 * kBandWindowSize) {
    decimation_ *= 2;
  }
  if (decimation_ == 1) return;

  // With a whole number of windows, each bin of the STFT is a whole number of these lines.
  const Index lines_per_bin = ceil_div(excerpt_.stem.size(), size);
  const Eigen::ArrayXcf stem = whole_spectrum(excerpt_.stem, lines_per_bin * size);
  const Eigen::ArrayXcf mixture = whole_spectrum(excerpt_.mixture, lines_per_bin * size);
  const Eigen::ArrayXf shared = stem.abs2().min((mixture - stem).abs2()).sqrt();
  const Index bins = size / 2 / decimation_;
  Index best = 0;
  float most = -1;
  for (Index first = 0; first + bins <= size / 2; first += bins / 4) {
    const float sum =
        shared.segment((first + kBandEdge) * lines_per_bin, (bins - 2 * kBandEdge) * lines_per_bin)
            .sum();
    if (sum > most) std::tie(most, best) = std::pair(sum, first);
  }
  stem_band_ = stem.segment(best * lines_per_bin, bins * lines_per_bin + 1);
  mixture_band_ = mixture.segment(best * lines_per_bin, bins * lines_per_bin + 1);
}

double StftProbe::misfit(const StftSettings& settings, int steps) const {
  const Stft stft(excerpt_.local(settings), excerpt_.stem.size());
  return recover_mask(stft, stft.forward(excerpt_.mixture), excerpt_.stem, steps).misfit.decibels();
}

// The band as a signal at the low rate, starting `advance` samples of the full rate later.
Signal StftProbe::band_signal(const Eigen::ArrayXcf& band, Index advance) const {
  const Index length = 2 * (band.size() - 1);
  const std::complex<double> turn =
      std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(advance) /
                          static_cast<double>(length * decimation_));
  RealFft<float> fft(length);
  std::complex<double> phase = 1;
  for (Index line = 0; line < band.size(); ++line, phase *= turn) {
    fft.bins()[line] = band[line] * Complex(phase);
  }
  fft.backward();
  return fft.time().head(ceil_div(excerpt_.stem.size(), decimation_));
}

double StftProbe::band_misfit(const StftSettings& settings, int steps) const {
  if (decimation_ == 1) return misfit(settings, steps);
  StftSettings low = excerpt_.local(settings);
  const Index advance = low.offset % decimation_;
  low = {low.window, low.size / decimation_, low.hop / decimation_, low.offset / decimation_};
  const Signal stem = band_signal(stem_band_, advance);
  const Stft stft(low, stem.size());
  return recover_mask(stft, stft.forward(band_signal(mixture_band_, advance)), stem, steps,
                      kBandEdge)
      .misfit.decibels();
}

}  // namespace stemfill
