#include "separate/noise/hum.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/quantile.h"
#include "core/tunable.h"
#include "factor/product.h"
#include "separate/noise/common_ratio.h"
#include "spectral/fft.h"
#include "spectral/phasors.h"
#include "spectral/smoothing.h"
#include "stemfill/core/interval.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {
namespace {

struct HumTuning {
  /// A line's peak has this many times the power of the noise around it.
  float prominence = tunable("separate.hum.prominence", 20.0F, 10, 200);
  /// The prior deviation of a line's frequency from the example's, as a share of it.
  double detuning = tunable("separate.hum.detuning", 5e-4, 1e-5, 2e-3);
  /// The deviation, in frames, of the average that estimates v_t.
  float smoothing = tunable("separate.hum.smoothing", 1.0F, 0.5, 6);
  /// The most that |a_t| may be, over A. More is a held note.
  double headroom = tunable("separate.hum.headroom", 1.5, 1, 4);
  int rounds = tunable("separate.hum.rounds", 3, 1, 6);
};
const HumTuning kHum;

constexpr double kTurn = 2 * std::numbers::pi;
// In seconds. A Hann window of twice this has a zero at every multiple of 50 and of 60 Hz.
constexpr double kHumHop = 0.05;
constexpr double kLineSpacing = 24;  // Hz, at least
constexpr std::size_t kMostLines = 128;

// The delta that maximises |sum_t w_t c_t exp(-i delta t)|^2 / (sum_t w_t + 1 / A^2) plus its log
// prior: on a grid, and then by Newton's method. `weighted` is w_t c_t.
double detuning_of(const Phasors& weighted, const Eigen::ArrayXd& weights, double power,
                   double deviation) {
  const Index frames = weights.size();
  const double precision = weights.sum() + 1 / power;
  const double step = kTurn / static_cast<double>(4 * frames);
  const auto reach = static_cast<Index>(std::min(4 * deviation, kTurn / 4) / step);
  double best = 0;
  double highest = -std::numeric_limits<double>::infinity();
  for (Index n = -reach; n <= reach; ++n) {
    const double delta = step * static_cast<double>(n);
    const double score = std::norm((weighted * rotation(-delta, frames)).sum()) / precision -
                         delta * delta / (2 * deviation * deviation);
    if (score > highest) std::tie(best, highest) = std::pair(delta, score);
  }
  Eigen::ArrayXd time = Eigen::ArrayXd::LinSpaced(frames, 0, static_cast<double>(frames - 1));
  time -= (time * weights).sum() / weights.sum();
  for (int iteration = 0; iteration < 3; ++iteration) {
    const Phasors turned = weighted * rotation(-best, frames);
    const std::complex<double> mean = turned.sum() / precision;
    const double prior = 1 / (2 * deviation * deviation);
    best += ((std::conj(mean) * (turned * time).sum()).imag() - prior * best) /
            (std::norm(mean) * (weights * time.square()).sum() + prior);
  }
  return best;
}

struct Track {
  Phasors amplitudes;
  double cost = 0;  // the negative log likelihood
};

// The Rauch-Tung-Striebel smoother.
Track smoothed_track(const Phasors& observed, const Eigen::ArrayXd& weights, double power,
                     double rho) {
  const Index frames = observed.size();
  const auto predicted = [&](double variance) { return std::lerp(power, variance, rho * rho); };
  Track track{Phasors(frames)};
  Eigen::ArrayXd variances(frames);
  std::complex<double> mean = 0;
  double variance = power;
  for (Index t = 0; t < frames; ++t) {
    mean *= rho;
    variance = predicted(variance);
    const std::complex<double> innovation = observed[t] - mean;
    const double spread = 1 + variance * weights[t];
    track.cost += std::log(spread) + std::norm(innovation) * weights[t] / spread;
    variances[t] = variance /= spread;
    track.amplitudes[t] = mean += variance * weights[t] * innovation;
  }
  for (Index t = frames - 2; t >= 0; --t) {
    track.amplitudes[t] += rho * variances[t] / predicted(variances[t]) *
                           (track.amplitudes[t + 1] - rho * track.amplitudes[t]);
  }
  return track;
}

// a_t exp(i delta t), from the c_t of the `whole` frames. The line is in units of frames.
Phasors followed(const Phasors& observed, Interval whole, const Hum::Line& line) {
  // The times, in seconds, over which a line may lose its phase.
  constexpr std::array kCoherenceTimes{1e8, 1e5, 1e4, 1e3, 1e2, 20.0, 4.0};
  const Index frames = observed.size();
  Phasors hum = Phasors::Zero(frames);
  Eigen::ArrayXd weights = Eigen::ArrayXd::Zero(frames);
  for (int round = 0; round < kHum.rounds; ++round) {
    const Grid others = (whole.of(observed) - whole.of(hum)).abs2().cast<float>();
    whole.of(weights) =
        (gaussian_smoothed(others, kHum.smoothing, 0).cast<double>() + line.background).inverse();
    const Phasors drift =
        rotation(detuning_of(observed * weights, weights, line.power, line.detuning), frames);
    const Phasors steady = observed * drift.conjugate();
    Track best{{}, std::numeric_limits<double>::infinity()};
    for (const double time : kCoherenceTimes) {
      Track track = smoothed_track(steady, weights, line.power, std::exp(-kHumHop / time));
      if (track.cost < best.cost) best = std::move(track);
    }
    const double most = kHum.headroom * kHum.headroom * line.power;
    hum = best.amplitudes * drift * (most / best.amplitudes.abs2().max(most)).sqrt();
  }
  return hum;
}

}  // namespace

Hum::Hum(const Signal& example, int rate) : hop_(std::max<Index>(samples_in(kHumHop, rate), 1)) {
  constexpr double kLongest = 3;  // seconds; over more, a line drifts
  const Index length = std::min(example.size(), samples_in(kLongest, rate));
  if (length < std::max(4 * hop_, kMinWindowSize)) return;
  const Index size = power_of_two_from(2 * length);
  const Signal window = make_window(Window::kBlackman, length);
  RealFft<float> fft(size);
  fft.time().setZero();
  fft.time().head(length) = example.head(length) * window;
  fft.forward();
  const Eigen::ArrayXf powers = fft.bins().abs2() * std::pow(2 / window.sum(), 2.0F);

  // The noise bandwidths of Blackman's window and of Hann's are 1.73 and 1.5 bins.
  const double per_frame = 1.5 / 1.73 * static_cast<double>(length) / static_cast<double>(2 * hop_);
  const double bin_width = kTurn / static_cast<double>(size);
  const auto reach = static_cast<Index>(kLineSpacing * static_cast<double>(size) / rate) + 1;
  const float least = 1e-10F * powers.maxCoeff();
  // A line is the highest bin within reach, so each stretch of that length has one candidate.
  for (Index first = reach; first + reach < powers.size(); first += reach) {
    Index bin = 0;
    const float peak =
        powers.segment(first, std::min(reach, powers.size() - reach - first)).maxCoeff(&bin);
    bin += first;
    const Interval near = Interval{bin, bin + 1}.widened(reach);
    if (peak <= std::max(powers[bin - 1], least) || peak < near.of(powers).maxCoeff()) continue;
    // An exponential variable's mean is its lower quartile over log(4/3).
    const Interval around = near.widened(reach).within({0, powers.size()});
    const double quartile_share = std::log(4.0 / 3);
    // Whether the peak is prominent: a count is much quicker than finding the quartile.
    const auto most = static_cast<float>(quartile_share * (peak / kHum.prominence - least));
    if ((around.of(powers) <= most).count() <= around.size() / 4) continue;
    const double noise = quantile_of(around.of(powers), 0.25) / quartile_share + least;
    // The vertex of the parabola through the three log powers.
    const double below = std::log(peak / (powers[bin - 1] + least / 2));
    const double above = std::log(peak / (powers[bin + 1] + least / 2));
    const double shift = std::clamp((below - above) / (2 * (below + above) + 1e-12), -0.5, 0.5);
    const double frequency = bin_width * (static_cast<double>(bin) + shift);
    const double error = kTurn / static_cast<double>(length) * std::sqrt(noise / peak);
    lines_.push_back(
        {frequency, std::hypot(error, kHum.detuning * frequency), peak, noise * per_frame});
  }
  std::ranges::stable_sort(lines_, std::greater{}, &Line::power);
  lines_.resize(std::min(lines_.size(), kMostLines));
}

Signal Hum::in(const Signal& signal) const {
  // Frame t starts at sample (t - 1) hop, so that the windows add up to 1 over all of the signal.
  const Index size = 2 * hop_;
  const Index frames = ceil_div(signal.size(), hop_) + 1;
  const Interval whole{1, signal.size() / hop_};
  if (lines_.empty() || whole.empty()) return Signal::Zero(signal.size());
  Signal padded = Signal::Zero((frames + 1) * hop_);
  padded.segment(hop_, signal.size()) = signal;
  const Eigen::Map<Grid, 0, Eigen::OuterStride<>> framed(padded.data(), size, frames,
                                                         Eigen::OuterStride<>(hop_));

  // Two columns for each line: the window times the real and imaginary parts of exp(-i omega n).
  Grid carriers(size, 2 * lines());
  const Signal window = make_window(Window::kHann, size);
  parallel_for(lines(), [&](Index k) {
    const Phasors carrier = rotation(-lines_[k].frequency, size);
    carriers.col(2 * k) = window * carrier.real().cast<float>();
    carriers.col(2 * k + 1) = window * carrier.imag().cast<float>();
  });
  Grid parts = parallel_product(carriers.transpose() * (2 / window.sum()), framed);
  Eigen::Map<Spectrogram> amplitudes(reinterpret_cast<Complex*>(parts.data()), lines(), frames);

  // No line is much above its floor. Where the floors agree on a level, that is the hum's.
  Eigen::ArrayXf ratios(lines());
  for (Index k = 0; k < lines(); ++k) {
    ratios[k] = quantile_of(amplitudes.row(k).segment(whole.start, whole.size()).abs2(), 0.25) /
                static_cast<float>(lines_[k].power);
  }
  const float level = common_ratio(ratios, 0.6).value_or(1);

  parallel_for(lines(), [&](Index k) {
    Line line = lines_[k];
    const double scale = std::clamp(4 * ratios[k], 1e-12F, std::max(level, 1e-12F));
    line.power *= scale;
    line.background *= scale;
    line.detuning *= static_cast<double>(hop_);
    const Phasors phases = rotation(line.frequency * static_cast<double>(hop_), frames);
    const Phasors observed = amplitudes.row(k).transpose().cast<std::complex<double>>();
    amplitudes.row(k) =
        (followed(observed * phases.conjugate(), whole, line) * phases).cast<Complex>();
  });

  const Grid pieces = parallel_product(carriers, parts);
  const Grid joined =
      pieces.bottomLeftCorner(hop_, frames - 1) + pieces.topRightCorner(hop_, frames - 1);
  return joined.reshaped().head(signal.size());
}

}  // namespace stemfill
