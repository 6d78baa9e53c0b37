#include "restore/complete/stft_probe.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "spectral/fft.h"

namespace stemfill {
namespace {

// Cutting out a band disturbs about a main lobe at each end.
constexpr Index kBandEdge = 4;

// A small, fast size of FFT at which the hop is nearest to a whole number of samples.
Index band_fft_size(const StftSettings& grid) {
  constexpr std::array<Index, 10> kSizes{256, 240, 288, 200, 320, 224, 216, 280, 300, 192};
  return std::ranges::min(kSizes, {}, [&](Index size) {
    const Index rest = size * grid.hop % grid.fft_size();
    return std::min(rest, grid.fft_size() - rest);
  });
}

Eigen::ArrayXcf whole_spectrum(const Signal& signal, Index length) {
  RealFft<float> fft(length);
  fft.time().setZero();
  fft.time().head(signal.size()) = signal;
  fft.forward();
  return fft.bins() / static_cast<float>(length);
}

}  // namespace

StftProbe::StftProbe(const StemExcerpt& excerpt, const StftSettings& grid, Index windows)
    : excerpt_(excerpt.most_contested(windows * grid.size)) {
  const Index size = grid.fft_size();
  const Index bins = band_fft_size(grid) / 2;
  if (3 * bins > size || windows > kWindowsToSearch) return;
  scale_ = static_cast<double>(2 * bins) / static_cast<double>(size);

  // With a whole number of windows, each bin of the STFT is a whole number of these lines.
  const Index lines_per_bin = ceil_div(excerpt_.stem.size(), size);
  const Eigen::ArrayXcf stem = whole_spectrum(excerpt_.stem, lines_per_bin * size);
  const Eigen::ArrayXcf mixture = whole_spectrum(excerpt_.mixture, lines_per_bin * size);
  const Eigen::ArrayXf shared = stem.abs2().min((mixture - stem).abs2()).sqrt();
  Index best = 0;
  float most = -1;
  for (Index first = 0; first + bins <= size / 2; first += bins / 4) {
    const Index edge = first == 0 ? 0 : kBandEdge;
    const float sum =
        shared.segment((first + edge) * lines_per_bin, (bins - edge - kBandEdge) * lines_per_bin)
            .sum();
    if (sum > most) std::tie(most, best) = std::pair(sum, first);
  }
  starts_at_zero_ = best == 0;
  stem_band_ = stem.segment(best * lines_per_bin, bins * lines_per_bin + 1);
  mixture_band_ = mixture.segment(best * lines_per_bin, bins * lines_per_bin + 1);
}

Misfit StftProbe::misfit(const StftSettings& settings, int steps) const {
  const Stft stft(excerpt_.local(settings), excerpt_.stem.size());
  return recover_mask(stft, stft.forward(excerpt_.mixture), excerpt_.stem, steps).misfit;
}

double StftProbe::softness(const StftSettings& settings) const {
  const Stft stft(excerpt_.local(settings), excerpt_.stem.size());
  const Spectrogram mixture = stft.forward(excerpt_.mixture);
  const RecoveredMask found = recover_mask(stft, mixture, excerpt_.stem, recovery_steps(settings));
  const Grid mask = (found.gains > 0.5F).cast<float>();
  const Spectrogram error = stft.forward(excerpt_.stem - stft.inverse(mask * mixture));
  const Grid inward =
      ((1 - 2 * mask) * (error * mixture.conjugate()).real() / (mixture.abs() + 1e-12F)).rowwise() *
      (found.misfit.shared > 0).cast<float>().transpose();
  return inward.sum() / (inward.abs().sum() + 1e-20);
}

// The band as a signal at the low rate, starting `advance` of its samples later.
Signal StftProbe::band_signal(const Eigen::ArrayXcf& band, double advance) const {
  const Index length = 2 * (band.size() - 1);
  const std::complex<double> turn =
      std::polar(1.0, 2 * std::numbers::pi * advance / static_cast<double>(length));
  RealFft<float> fft(length);
  std::complex<double> phase = 1;
  for (Index line = 0; line < band.size(); ++line, phase *= turn) {
    fft.bins()[line] = band[line] * Complex(phase);
  }
  fft.backward();
  return fft.time().head(std::lround(scale_ * static_cast<double>(excerpt_.stem.size())));
}

double StftProbe::band_misfit(const StftSettings& settings, int steps) const {
  if (scale_ == 1) return misfit(settings, steps).decibels();
  const auto scaled = [&](Index samples) {
    return std::lround(scale_ * static_cast<double>(samples));
  };
  const Index offset = excerpt_.local(settings).offset;
  // A window of an odd size is centred half a sample after its frame.
  const auto centre = [](Index size) { return static_cast<double>(size % 2) / 2; };
  const Index size = scaled(settings.size);
  const double advance = scale_ * (static_cast<double>(offset) + centre(settings.size)) -
                         static_cast<double>(scaled(offset)) - centre(size);
  const StftSettings low =
      StftSettings{
          settings.window, size, scaled(settings.hop), 0, false, scaled(settings.fft_size()) - size}
          .shifted(scaled(offset));
  const Signal stem = band_signal(stem_band_, advance);
  const Stft stft(low, stem.size());
  return recover_mask(stft, stft.forward(band_signal(mixture_band_, advance)), stem, steps,
                      {starts_at_zero_ ? 0 : kBandEdge, kBandEdge})
      .misfit.decibels();
}

}  // namespace stemfill
