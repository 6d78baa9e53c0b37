#include "spatial/arrival_times.h"

#include <algorithm>
#include <deque>
#include <numbers>
#include <vector>

#include "core/quantile.h"
#include "spectral/fft.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr Index kStretch = 4;  // frames
constexpr Index kMostStretches = 256;
constexpr double kTopFrequency = 8000;   // Hz
constexpr double kLongestDelay = 0.01;   // seconds, or 3.4 m
constexpr double kLongestSkew = 0.0005;  // seconds
constexpr double kBand = 125;            // Hz
constexpr Index kBassBands = 2;
constexpr Index kOversampling = 8;

// The weights of a stretch's bins.
Grid stretch_weights(std::span<const SpectrogramView> spectra, Index first, Index bins,
                     float floor) {
  Grid power = Grid::Zero(bins, kStretch + 2);
  for (const SpectrogramView& channel : spectra) {
    power += channel.block(0, first - 2, bins, kStretch + 2).abs2();
  }
  return onset_weights(power.rightCols(kStretch), power.leftCols(kStretch) + floor);
}

// Exchanges one choice at a time for the column that adds most to the sum of the rows' maxima.
std::deque<Index> best_columns(const Grid& scores, Index count) {
  std::deque<Index> chosen;
  for (Index step = 0; step < 3 * count; ++step) {
    if (std::ssize(chosen) == count) chosen.pop_front();
    Signal best = Signal::Zero(scores.rows());
    for (const Index column : chosen) best = best.max(scores.col(column));
    scores.max(best.replicate(1, scores.cols())).colwise().sum().maxCoeff(&chosen.emplace_back());
  }
  return chosen;
}

// Stokes's parameters (|a|^2 - |b|^2) / p and 2 Im(a b*) / p, with p = |a|^2 + |b|^2, measure the
// differences in level and in phase on one scale. They are taken in one frame of each stretch,
// less their means and times their weights, once a is advanced by `turn` radians for each bin.
struct StokesParameters {
  StokesParameters(const SpectrogramView& a, const SpectrogramView& b, float turn) {
    const auto frames = Eigen::seq(0, Eigen::indexing::last, kStretch);
    const Eigen::ArrayXcf advance =
        (Complex(0, turn) * Signal::LinSpaced(a.rows(), 0, static_cast<float>(a.rows() - 1))).exp();
    const Spectrogram first = a(Eigen::indexing::all, frames).colwise() *
                              Eigen::ArrayXcf(advance / std::sqrt(a.abs2().mean() + 1e-30F));
    const Spectrogram second =
        b(Eigen::indexing::all, frames) / std::sqrt(b.abs2().mean() + 1e-30F);
    // The weight is (p - hiss) / (p + floor): steady noise differs between any two channels.
    constexpr float kFloor = 2e-4F;
    const Grid power = first.abs2() + second.abs2() + 1e-12F;
    const Signal hiss = Signal::NullaryExpr(
        power.rows(), [&](Index bin) { return 8 * quantile_of(power.row(bin), 0.2); });
    weights = (power.colwise() - hiss).max(1e-3F * power) / (power + kFloor);
    const Grid inverse = weights / power;
    levels = centred((first.abs2() - second.abs2()) * inverse, weights);
    phases = centred(2 * (first * second.conjugate()).imag() * inverse, weights);
  }

  // Over the lowest `bins`.
  [[nodiscard]] float variance(Index bins) const {
    return ((levels.square() + phases.square()) / weights).topRows(bins).sum() /
           weights.topRows(bins).sum();
  }

  // The mean product of the levels two to four bands of `width` bins apart. Reverberation and
  // single partials have no part in it.
  [[nodiscard]] float shared_level(Index width) const {
    const Index bands = levels.rows() / width;
    const auto products = [&](const Grid& bins) {
      const Grid sums = Grid(bins.topRows(bands * width))
                            .reshaped(width, Eigen::AutoSize)
                            .colwise()
                            .sum()
                            .reshaped(bands, bins.cols());
      float sum = 0;
      for (Index step = 2; step <= std::min<Index>(4, bands); ++step) {
        sum += (sums.topRows(bands - step) * sums.bottomRows(bands - step)).sum();
      }
      return sum;
    };
    return products(levels) / (products(weights) + 1e-30F);
  }

  Grid weights;
  Grid levels;
  Grid phases;

 private:
  static Grid centred(const Grid& values, const Grid& by) {
    return values - by * (values.sum() / by.sum());
  }
};

}  // namespace

ArrivalTimes arrival_times(std::span<const SpectrogramView> spectra, double spacing,
                           Index sources) {
  const Index channels = std::ssize(spectra);
  ArrivalTimes found{Grid::Zero(channels, sources), Signal::Ones(channels)};
  const Index available = (spectra[0].cols() - 2) / kStretch;
  const Index count = std::min(available, kMostStretches);
  const Index bins = std::min<Index>(spectra[0].rows(), std::lround(kTopFrequency / spacing) + 1);
  const Signal powers = Signal::NullaryExpr(
      channels, [&](Index m) { return spectra[m].topRows(bins).abs2().mean(); });
  Index loudest = 0;
  if (count < 1 || !(powers.maxCoeff(&loudest) > 0)) return found;
  const auto size = power_of_two_from(2 * kOversampling * bins) / 2;
  const double rate = spacing * static_cast<double>(size);
  const Index reach = std::min<Index>(std::lround(kLongestDelay * rate), size / 2 - 1);

  // For each channel, lags x stretches.
  std::vector<Grid> correlations(channels, Grid::Zero(2 * reach + 1, count));
  parallel_for(count, [&](Index stretch) {
    const Index first = 2 + stretch * available / count * kStretch;
    const Grid weights = stretch_weights(spectra, first, bins, 1e-6F * powers.sum());
    const Spectrogram reference = spectra[loudest].block(0, first, bins, kStretch).conjugate();
    RealFft<float> fft(size);
    for (Index m = 0; m < channels; ++m) {
      if (m == loudest) continue;
      const Spectrogram cross = spectra[m].block(0, first, bins, kStretch) * reference;
      fft.bins().setZero();
      fft.bins().head(bins) = (cross * (weights / (cross.abs2() + 1e-30F).sqrt())).rowwise().sum();
      fft.backward();
      correlations[m].col(stretch) << fft.time().tail(reach), fft.time().head(reach + 1);
    }
  });

  Eigen::ArrayXX<Index> peaks = Eigen::ArrayXX<Index>::Constant(channels, count, reach);
  Grid scores = Grid::Zero(count, count);  // of each stretch, for each proposal
  const Index skew = std::min<Index>(std::lround(kLongestSkew * rate), reach);
  const Index width = std::clamp<Index>(std::lround(kBand / spacing), 1, bins);
  const auto pairs = static_cast<float>(channels - 1);
  float with_one_delay = 0;
  for (Index m = 0; m < channels; ++m) {
    if (m == loudest) continue;
    if (-correlations[m].colwise().minCoeff().sum() > correlations[m].colwise().maxCoeff().sum()) {
      found.polarities[m] = -1;
      correlations[m] *= -1;
    }
    for (Index stretch = 0; stretch < count; ++stretch) {
      correlations[m].col(stretch).maxCoeff(&peaks(m, stretch));
      scores.col(stretch) += correlations[m].row(peaks(m, stretch)).transpose();
    }
    const Signal sums = correlations[m].rowwise().sum();
    with_one_delay += sums.segment(reach - skew, 2 * skew + 1).maxCoeff();
    Index lag = 0;
    sums.maxCoeff(&lag);
    if (lag != reach) found.is_coincident = false;
    const float turn =
        2 * std::numbers::pi_v<float> * static_cast<float>(lag - reach) / static_cast<float>(size);
    const StokesParameters stokes(spectra[m].topRows(bins), spectra[loudest].topRows(bins), turn);
    found.spread += stokes.variance(bins) / pairs;
    found.bass_spread += stokes.variance(std::min(kBassBands * width, bins)) / pairs;
    found.panning += stokes.shared_level(width) / pairs;
  }
  Signal best = Signal::Zero(count);
  for (Index source = 0; const Index stretch : best_columns(scores, sources)) {
    found.delays.col(source++) =
        (peaks.col(stretch) - reach).cast<float>() / static_cast<float>(rate);
    best = best.max(scores.col(stretch));
  }
  found.evidence = std::clamp((best.sum() - with_one_delay) / (best.sum() + 1e-30F), 0.0F, 1.0F);
  return found;
}

std::vector<Grid> nearness_to(const Grid& delays, const MicrophoneSpectra& spectra,
                              double spacing) {
  const Index width = spectra.width();
  const auto channels = static_cast<float>(delays.rows());
  std::vector<Grid> shares(delays.cols(), Grid(spectra.rows(), spectra.frames()));
  parallel_for(spectra.panels(), [&](Index index) {
    const Signal turns = static_cast<float>(2 * std::numbers::pi * spacing) *
                         (Signal::LinSpaced(width, 0, static_cast<float>(width - 1)) +
                          static_cast<float>(index * width));
    std::vector<Spectrogram> beams(delays.cols(), Spectrogram::Zero(width, spectra.frames()));
    for (Index m = 0; m < delays.rows(); ++m) {
      const auto heard = spectra.panel(index, m);
      const Spectrogram phasors = heard * Grid((heard.abs2() + 1e-30F).sqrt().inverse());
      for (Index n = 0; n < delays.cols(); ++n) {
        beams[n] += phasors.colwise() * Eigen::ArrayXcf((Complex(0, delays(m, n)) * turns).exp());
      }
    }
    const auto own = [&](Index n) { return shares[n].middleRows(index * width, width); };
    Grid mean = Grid::Zero(width, spectra.frames());
    for (Index n = 0; n < delays.cols(); ++n) {
      mean += (own(n) = (1 - beams[n].abs2() / (channels * channels)).max(1e-6F)) / delays.cols();
    }
    Grid sum = Grid::Zero(width, spectra.frames());
    for (Index n = 0; n < delays.cols(); ++n) sum += own(n) = (own(n) + mean / 30).inverse();
    for (Index n = 0; n < delays.cols(); ++n) own(n) /= sum;
  });
  return shares;
}

}  // namespace stemfill
