#include "restore/complete/placement_search.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <utility>

#include "restore/complete/inner_products.h"
#include "spectral/blocks.h"
#include "spectral/fft.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr Index kPlacingLength = 1 << 17;
constexpr Index kLongestLatency = 4096;
constexpr double kExactFit = 1e-6;    // the share of the energy that rounding leaves
constexpr double kClearlyLess = 0.1;  // of an energy
constexpr float kSignificant = 8;     // standard deviations

Waveform downmix(const AudioSource& source, Interval span) {
  return source.read(span.start, span.size()).rowwise().sum();
}

Interval loudest_span(const AudioSource& source) {
  const Index length = source.shape().length;
  const Index loudest = std::ranges::max(spread_pieces({0, length}), {}, [&](Interval piece) {
                          return source.read(piece.start, piece.size()).square().sum();
                        }).start;
  const Index start =
      std::max<Index>(std::min(loudest - kPlacingLength / 2, length - kPlacingLength), 0);
  return {start, std::min(start + kPlacingLength, length)};
}

// The correlation of a stem with what it may be a part of, in standard deviations, for each delay
// from -reach to reach. `whole` goes `reach` samples further than `stem` at both ends.
Signal whitened_correlation(const Waveform& stem, const Waveform& whole, Index reach) {
  RealFft<float> fft(power_of_two_from(whole.size()));
  const auto spectrum = [&](const Waveform& samples) -> Eigen::ArrayXcf {
    fft.time().setZero();
    fft.time().head(samples.size()) = Level::of(samples).normalised(samples);
    // Abrupt ends would correlate with each other.
    const Index fade = samples.size() / 64;
    fft.time().head(fade) *= Signal::LinSpaced(fade, 0, 1);
    fft.time().segment(samples.size() - fade, fade) *= Signal::LinSpaced(fade, 1, 0);
    fft.forward();
    return fft.bins();
  };
  const Eigen::ArrayXcf own = spectrum(stem);
  const Eigen::ArrayXcf other = spectrum(whole);
  const Signal power = own.abs2() + other.abs2();
  fft.bins() = own.conjugate() * other * Signal((power + 1e-7F * power.mean() + 1e-20F).inverse());
  fft.backward();
  const Signal lags = fft.time().head(2 * reach + 1).reverse();
  return lags.abs() / (std::sqrt(lags.square().mean()) + 1e-20F);
}

// The delay at the highest peak within a codec's latency of none, if that stands out both from
// chance and from no delay.
Index delay_at_peak(const Signal& correlation) {
  constexpr float kOverNoDelay = 1.25F;
  const Index middle = correlation.size() / 2;
  const Index reach = std::min(kLongestLatency, middle);
  Index peak = 0;
  const float height = correlation.segment(middle - reach, 2 * reach + 1).maxCoeff(&peak);
  return height > std::max(kSignificant, kOverNoDelay * correlation[middle]) ? peak - reach : 0;
}

// That delay, and those at the high peaks beyond: a loop has one for each repeat.
std::vector<Index> delays_at_peaks(Signal correlation) {
  constexpr float kLeastShare = 0.25F;
  constexpr std::size_t kMostPeaks = 32;
  const Index middle = correlation.size() / 2;
  const float least = std::max(kSignificant, kLeastShare * correlation.maxCoeff());
  std::vector delays{delay_at_peak(correlation)};
  for (Index peak = middle; delays.size() < kMostPeaks; delays.push_back(peak - middle)) {
    const Interval around = Interval{peak, peak + 1}.widened(kLongestLatency);
    around.within({0, correlation.size()}).of(correlation).setZero();
    if (correlation.maxCoeff(&peak) <= least) break;
  }
  return delays;
}

// A stem is shorter by as much as it was trimmed, and may be late by seconds besides.
Index reach_for(const AudioSource& stem, const AudioSource& whole) {
  constexpr Index kLongestReach = 1 << 22;
  const Index missing = std::abs(whole.shape().length - stem.shape().length);
  return std::min(
      {missing + kPlacingLength + kPlacingLength / 2, whole.shape().length, kLongestReach});
}

// Least squares over pieces that every stem covers.
struct GainFit {
  GainFit(const CompleteInputs& inputs, const Placements& placements, Index length) {
    const Index count = std::ssize(placements);
    Interval covered{0, std::min(length, inputs.mixture->shape().length)};
    for (const Placement& placement : placements) {
      covered = covered.within(Interval{0, length}.shifted(-placement.delay));
    }
    StemViews views;
    AudioSources sources = views.placed(inputs, placements, covered.end).stems;
    sources.push_back(inputs.mixture);
    const Eigen::MatrixXd gram = inner_products(sources, covered);
    // The weights are 1 + change, so that a silent stem keeps its own.
    Eigen::MatrixXd stems = gram.topLeftCorner(count, count);
    const Eigen::VectorXd with_rest = gram.col(count).head(count) - stems.rowwise().sum();
    mixture = gram(count, count);
    before = mixture - gram.col(count).head(count).sum() - with_rest.sum();
    stems.diagonal() *= 1 + 1e-9;
    const auto solver = stems.ldlt();
    const Eigen::VectorXd change = solver.solve(with_rest);
    weights = 1 + change.array();
    after = before - change.dot(with_rest);

    const Eigen::ArrayXd inverse = solver.solve(Eigen::MatrixXd::Identity(count, count)).diagonal();
    const auto cost_of = [&](double weight) -> Eigen::ArrayXd {
      return (weights - weight).square() / inverse / (after + kExactFit * mixture);
    };
    constexpr double kTrifle = 0.02;
    const Eigen::ArrayX<bool> is_needless = weights.abs() < 0.5 && cost_of(0) < kTrifle;
    const Eigen::ArrayX<bool> is_amiss = cost_of(1) > 1;
    is_undecided = (is_needless && !is_amiss) || weights.abs() <= 1e-4;
    is_absent = surplus(stems.diagonal(), with_rest);
    if (!is_absent.any() && after < kClearlyLess * mixture) is_absent = is_needless && is_amiss;
  }

  // The stem, if any, without which the others make up the mixture as they are, and which explains
  // little of what they leave. A copy of the song is one, though it may take all of the weight.
  [[nodiscard]] Eigen::ArrayX<bool> surplus(const Eigen::ArrayXd& energies,
                                            const Eigen::ArrayXd& with_rest) const {
    constexpr double kLittle = 0.25;
    const Eigen::ArrayXd left = before + 2 * with_rest + energies + kExactFit * mixture;
    const Eigen::ArrayXd explained = (energies + with_rest).square() / energies;
    // Either of two versions of a stem can be spared, but not both.
    return left == left.minCoeff() && left < std::min(before / 2, kClearlyLess * mixture) &&
           explained < kLittle * left;
  }

  Eigen::ArrayXd weights;
  // Energies: the mixture's, and what the stems leave of it as they are and with the weights.
  double mixture;
  double before;
  double after;
  Eigen::ArrayX<bool> is_undecided;  // its weight tells nothing of its gain
  Eigen::ArrayX<bool> is_absent;     // the others make up the mixture, and far better without it
};

Placements with_gains(Placements placements, const GainFit& fit) {
  // Unless the fit is exact, a small gain is only the trace of what the stems lack.
  const double least = fit.after < 1e-5 * fit.mixture ? 1e-4 : 0.05;
  for (Index n = 0; n < fit.weights.size(); ++n) {
    const double weight = fit.weights[n];
    if (std::abs(weight - 1) > least && !fit.is_undecided[n]) placements[n].gain = 1 / weight;
  }
  return placements;
}

// A stem, and what the `others` leave of the mixture, if they are given. Without them in it, the
// stem's peak is sharp, and so exact.
struct StemInMixture {
  const CompleteInputs& inputs;
  Index stem;
  Placements others{};

  [[nodiscard]] Waveform remainder(Interval span) const {
    Waveform left = downmix(*inputs.mixture, span);
    for (Index n = 0; n < std::ssize(others); ++n) {
      if (n != stem)
        left -= downmix(*inputs.stems[n], span.shifted(others[n].delay)) / others[n].gain;
    }
    return left;
  }

  [[nodiscard]] Signal correlation() const {
    const AudioSource& own = *inputs.stems[stem];
    const Interval span = loudest_span(own);
    const Index reach = reach_for(own, *inputs.mixture);
    return whitened_correlation(downmix(own, span), remainder(span.widened(reach)), reach);
  }

  // Of the delays at which the stem explains nearly the most of the whole recording, the plainest
  // at which it leaves nearly the least share of the part that it covers.
  [[nodiscard]] Index likeliest(std::vector<Index> delays) const {
    constexpr double kNearly = 0.8;
    if (delays.size() == 1) return delays.front();
    const AudioSource& own = *inputs.stems[stem];
    const Index length = inputs.mixture->shape().length;
    const Index flush = own.shape().length - length;  // at which it ends with the mixture
    delays.push_back(flush);
    std::ranges::stable_sort(delays, {}, [&](Index delay) {
      return std::pair(delay != 0 && delay != flush, std::abs(delay));
    });
    Eigen::ArrayX3d sums = Eigen::ArrayX3d::Constant(std::ssize(delays), 3, 1e-100);
    for (const Interval piece : spread_pieces({0, length})) {
      const Waveform left = remainder(piece);
      parallel_for(sums.rows(), [&](Index n) {
        const Interval span = piece.within(Interval{0, own.shape().length}.shifted(-delays[n]));
        if (span.empty()) return;
        const Waveform part = downmix(own, span.shifted(delays[n]));
        const auto whole = span.shifted(-piece.start).of(left);
        sums.row(n) +=
            Eigen::Array3d((part * whole).sum(), part.square().sum(), whole.square().sum())
                .transpose();
      });
    }
    const Eigen::ArrayXd explained = sums.col(0).square() / sums.col(1);
    const Eigen::ArrayXd left = (explained < kNearly * explained.maxCoeff())
                                    .select(HUGE_VAL, (1 - explained / sums.col(2)).max(kExactFit));
    Index first = 0;
    while (kNearly * left[first] > left.minCoeff()) ++first;
    return delays[first];
  }
};

}  // namespace

PlacementGuesses place_on_mixture(const CompleteInputs& inputs, const AudioShape& shape) {
  const Placements unmoved(inputs.stems.size());
  GainFit fit(inputs, unmoved, shape.length);
  if (fit.before <= kExactFit * fit.mixture) return {unmoved};

  Placements moved = unmoved;
  std::vector<std::vector<Index>> delays(moved.size());
  if (fit.after > kExactFit * fit.mixture) {
    Signal heights(moved.size());
    parallel_for(heights.size(), [&](Index n) {
      const StemInMixture alone{inputs, n};
      const Signal correlation = alone.correlation();
      heights[n] = correlation.maxCoeff();
      delays[n] = delays_at_peaks(correlation);
      moved[n].delay = alone.likeliest(delays[n]);
    });
    const float highest = heights.maxCoeff();  // 0 for silence
    if (highest > 0 && highest < kSignificant && fit.after > (1 - kClearlyLess) * fit.mixture)
      return {unmoved, {}, true};
  }
  Placements fitted = unmoved;
  const auto refit = [&] {
    if (std::exchange(fitted, moved) != moved) fit = GainFit(inputs, moved, shape.length);
  };
  for (Index n = 0; n < std::ssize(moved) && moved.size() > 1; ++n) {
    if (moved[n].delay == 0 && delays[n].size() < 2) continue;
    refit();
    const StemInMixture apart{inputs, n, with_gains(moved, fit)};
    moved[n].delay = apart.likeliest(delays_at_peaks(apart.correlation()));
  }
  refit();

  PlacementGuesses guesses{with_gains(moved, fit)};
  if (!fit.is_absent.all()) guesses.is_absent.assign(fit.is_absent.begin(), fit.is_absent.end());
  if (guesses.certain != moved &&
      fit.after >= kClearlyLess * std::min(fit.before, kClearlyLess * fit.mixture)) {
    guesses.possible = {std::exchange(guesses.certain, moved)};
  }
  return guesses;
}

Placements place_on_each_other(const CompleteInputs& inputs, const AudioShape& shape) {
  const AudioSource& first = *inputs.stems.front();
  const Interval span = loudest_span(first);
  Placements moved(inputs.stems.size());
  parallel_for(std::ssize(moved) - 1, [&](Index before) {
    const AudioSource& own = *inputs.stems[before + 1];
    const Index longer = own.shape().length - first.shape().length;
    const Index reach = std::min(kLongestLatency, shape.length / 2);
    const Index delay = delay_at_peak(
        whitened_correlation(downmix(own, span), downmix(first, span.widened(reach)), reach));
    moved[before + 1].delay = delay != 0 ? delay : longer;
  });
  return moved;
}

}  // namespace stemfill
