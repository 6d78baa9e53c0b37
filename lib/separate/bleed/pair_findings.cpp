#include "separate/bleed/pair_findings.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/tunable.h"
#include "spectral/fft.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct PairTuning {
  /// One microphone is heard in another if their correlation peaks this many times above its RMS.
  float least_peak = tunable("separate.bleed.least_peak", 5.0F, 4, 10);
  /// Two are on one player from this Delays::overlap on, unless their delays are those of two.
  float overlap = tunable("separate.bleed.overlap", 0.35F, 0.2, 0.8);
  /// There a peak counts as at least this high, or the faint bleed in a player's own cells would
  /// do.
  float least_top = tunable("separate.bleed.least_top", 0.5F, 0.1, 0.8);
  /// Reverberation flattens the peaks, but leaves one source coherent in each bin. Where the own
  /// cells of both are this coherent, this overlap is enough.
  float coherence = tunable("separate.bleed.coherence", 0.6F, 0.4, 1);
  float coherent_overlap = tunable("separate.bleed.coherent_overlap", 0.13F, 0.05, 0.35);
  /// With the delays of two it takes this much, and this much more for each millisecond of the
  /// lesser lead. An echo can fake a round trip, but the nearer microphone then leads both ways.
  float sure_overlap = tunable("separate.bleed.sure_overlap", 0.8F, 0.5, 1);
  float overlap_per_lead = tunable("separate.bleed.overlap_per_lead", 0.2F, 0, 0.5);
  /// A microphone is far from its own sound if that has less than this share of its round
  /// trips, on average.
  float least_lead = tunable("separate.bleed.least_lead", 0.33F, 0, 0.45);
};
const PairTuning kPairs;

// Two players each reach the other's microphone late, so that their two lags add up to 1.5 ms or
// more. With one source they cancel, or one is an echo's.
bool is_round_trip(Index lags, Index bins) {
  constexpr Index kRoundTripsPerWindow = 85;
  return lags * kRoundTripsPerWindow >= 4 * bins;
}

float milliseconds_of(Index lag, Index bins) {
  constexpr float kWindow = 128;
  return kWindow * static_cast<float>(lag) / static_cast<float>(4 * bins);
}

// By 1 ms, or 34 cm.
bool is_behind(std::optional<Index> lag, Index bins) {
  return lag && milliseconds_of(*lag, bins) >= 1;
}

// A circular correlation. Its size is four times the number of bins, and spans one window.
Signal correlation_of(const Eigen::ArrayXcf& phases) {
  RealFft<float> fft(4 * phases.size());
  fft.bins().setZero();
  fft.bins().head(phases.size()) = phases;
  fft.backward();
  return fft.time() / 2;
}

// Sound that travels from one microphone to another makes a sharp peak in their whitened
// correlation. Players who only play alike make a broad hump.
std::optional<Index> sharp_peak_of(const Eigen::ArrayXcf& phases) {
  const Signal sizes = phases.abs();
  const Signal power = correlation_of(phases / (sizes + 0.3F * sizes.mean() + 1e-20F)).square();
  const Index size = power.size();
  Index peak = 0;
  const float height = power.maxCoeff(&peak);
  const Index span = size / 8;
  const Signal around = Signal::NullaryExpr(
      span, [&](Index n) { return power[(peak + size - span / 2 + n) % size]; });
  // A real sinusoid's peak power is twice its mean.
  if (!(height > 2 * std::pow(kPairs.least_peak, 2.0F) * around.mean())) return std::nullopt;
  return peak > size / 2 ? peak - size : peak;
}

// Compares the delay between two microphones in the own cells of each. An equaliser, a fader or a
// compressor gives both of them such cells on one source, but leaves them one delay.
struct Delays {
  Delays(const Eigen::ArrayXcf& in_first, const Eigen::ArrayXcf& in_second) {
    const Signal first = envelope_of(in_first);
    const Signal second = envelope_of(in_second.conjugate());
    Index first_peak = 0;
    Index second_peak = 0;
    const Eigen::Array2f tops(first.maxCoeff(&first_peak), second.maxCoeff(&second_peak));
    constexpr float kChance = 0.1F;
    const Eigen::Array2f scales = tops.max(kPairs.least_top);
    overlap = (first / scales[0]).min(second / scales[1]).maxCoeff();
    const Index bins = in_first.size();
    are_of_two = std::sqrt(tops.prod()) > kChance && is_round_trip(second_peak - first_peak, bins);
    if (!are_of_two) {
      const float coherence = std::min(in_first.abs().sum(), in_second.abs().sum());
      are_of_one =
          overlap >= (coherence >= kPairs.coherence ? kPairs.coherent_overlap : kPairs.overlap);
      return;
    }
    lead = static_cast<float>(bins - first_peak) / static_cast<float>(second_peak - first_peak);
    const float lesser = milliseconds_of(std::min(bins - first_peak, second_peak - bins), bins);
    are_of_one = overlap >= kPairs.sure_overlap + kPairs.overlap_per_lead * lesser;
  }

  [[nodiscard]] bool are_surely_of_two() const { return are_of_two && overlap < kPairs.overlap; }

  float overlap = 0;  // the highest correlation that both have at one lag, each over its peak
  bool are_of_one = false;
  bool are_of_two = false;
  // By which its own sound reaches the first earlier, over the sum of both leads.
  float lead = 0.5F;

 private:
  static Signal envelope_of(const Eigen::ArrayXcf& phases) {
    const Signal sizes =
        (correlation_of(phases).square() + correlation_of(phases * Complex(0, 1)).square()).sqrt();
    Signal centred(2 * phases.size());
    centred << sizes.tail(phases.size()), sizes.head(phases.size());
    return centred;
  }
};

}  // namespace

PairFindings::PairFindings(const TakeExcerpts::Phases& phases, const std::vector<Index>& files)
    : is_heard(Grid::Zero(std::ssize(files), std::ssize(files))),
      has_one_delay(is_heard),
      shares_player(is_heard),
      is_late(is_heard),
      is_instant(is_heard),
      is_panned(is_heard),
      leads_(is_heard),
      are_of_two_(is_heard) {
  const Index channels = std::ssize(files);
  const bool is_stereo_file = channels == 2 && files[0] == files[1];
  parallel_for(channels * channels, [&](Index pair) {
    const auto [m, k] = std::div(pair, channels);
    if (m >= k) return;
    const Index reverse = k * channels + m;
    const std::optional<Index> there = sharp_peak_of(phases.of_others.col(pair));
    const std::optional<Index> back = sharp_peak_of(phases.of_others.col(reverse));
    const Delays delays(phases.of_own.col(pair), phases.of_own.col(reverse));
    is_heard(m, k) = there ? 1 : 0;
    is_heard(k, m) = back ? 1 : 0;
    is_late(m, k) = is_behind(there, phases.of_own.rows()) ? 1 : 0;
    is_late(k, m) = is_behind(back, phases.of_own.rows()) ? 1 : 0;
    leads_(m, k) = std::clamp(delays.lead, 0.0F, 1.0F);
    leads_(k, m) = 1 - leads_(m, k);
    const auto set = [&, m = m, k = k](Grid& finding, bool holds) {
      finding(m, k) = finding(k, m) = holds ? 1 : 0;
    };
    const bool are_apart = delays.are_surely_of_two() ||
                           (there && back && is_round_trip(*there + *back, phases.of_own.rows()));
    set(has_one_delay, there && back && !are_apart);
    set(are_of_two_, delays.are_of_two);
    set(shares_player, delays.are_of_one);
    const auto is_zero = [](std::optional<Index> lag) { return lag && std::abs(*lag) <= 1; };
    const bool at_once = is_zero(there) || is_zero(back);
    set(is_instant, at_once);
    set(is_panned, files[m] == files[k] && (at_once || (is_stereo_file && !are_apart)));
  });
}

Signal PairFindings::distant() const {
  return (((leads_ - kPairs.least_lead) * are_of_two_).rowwise().sum() < 0 ||
          (is_late * shares_player).rowwise().sum() > 0)
      .cast<float>();
}

Signal PairFindings::mixdowns(const Grid& same) const {
  const Grid holds = (same.matrix() * is_instant.matrix()).array() * (1 - same);
  const Grid are_apart = (1 - is_instant) * (1 - same);
  return ((holds.matrix() * are_apart.matrix()).array() * holds).rowwise().maxCoeff().sign();
}

}  // namespace stemfill
