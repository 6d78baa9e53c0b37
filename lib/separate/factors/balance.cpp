#include "separate/factors/balance.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/indices.h"
#include "core/tunable.h"
#include "factor/product.h"
#include "separate/examples.h"
#include "spectral/fft.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// The weights of u's terms.
struct Cues {
  float kept;         // the log of the other stems' share of the magnitude when this is favoured
  float instability;  // the log of the neutral fits' squared difference, over the others' energy
  float purity;       // how far the mixture's aperiodicity is below a duet's
  float impurity;     // how far it is above the example's
  float mismatch;  // the purity times the mismatch, which says most where one note sounds at a time
  float distance;  // between the mean panning of this stem and that of the others
  float constant;
};

Cues tunable_weights(std::string_view kind, const Cues& weights) {
  const auto weight = [&](std::string_view cue, float value) {
    return tunable(fmt::format("separate.balance.{}_{}", kind, cue), value, value - 8, value + 8);
  };
  return {weight("kept", weights.kept),         weight("instability", weights.instability),
          weight("purity", weights.purity),     weight("impurity", weights.impurity),
          weight("mismatch", weights.mismatch), weight("distance", weights.distance),
          weight("constant", weights.constant)};
}

struct BalanceTuning {
  /// For each BalanceEvidence::Kind, since free bases mimic a source more easily than another's
  /// example does. They maximise the gain in SNR less a penalty on harm.
  std::array<Cues, 3> weights{tunable_weights("among", {-2.3F, 4.4F, 0.9F, -1.9F, 0, -25, 7.3F}),
                              tunable_weights("beside", {-2.9F, 3.0F, 0, -3.0F, -2.3F, -15, 2.8F}),
                              tunable_weights("rest", {-2.5F, 0.8F, 3.8F, 0, 0.3F, -15, -2.8F})};
  /// Two pitched sources at equal level are seldom below this aperiodicity.
  float duet = tunable("separate.balance.duet", -2.5F, -3.5, -1.5);
  /// In seconds. Over longer ones, consonant notes have a period in common.
  double longest_period = tunable("separate.balance.longest_period", 0.007, 0.003, 0.02);
};
const BalanceTuning kBalance;

// Nobody removes noise from a recording of nothing else. If a stem named as noise seems alone, its
// example is like the wanted sound, so the best of the other stems takes its score.
void rule_out_noise(Eigen::ArrayXd& scores, const std::vector<std::string>& names) {
  constexpr double kNeverAlone = -1e3;
  if (std::ranges::all_of(names, names_noise)) return;
  const double highest = scores.maxCoeff();
  for (Index stem = 0; stem < scores.size(); ++stem) {
    if (names_noise(names[stem])) scores[stem] = kNeverAlone;
  }
  *std::max_element(scores.begin(), scores.end()) = highest;
}

}  // namespace

float aperiodicity(const Grid& magnitudes, const Bands& bands, const StftSettings& settings,
                   int rate) {
  constexpr Index kMostFrames = 256;
  const Index lags = std::min(samples_in(kBalance.longest_period, rate), settings.size / 4) + 1;
  RealFft<float> fft(settings.size);
  const auto autocorrelation = [&](const Eigen::ArrayXf& powers) -> Eigen::ArrayXf {
    fft.bins() = powers.cast<Complex>();
    fft.backward();
    return fft.time().head(lags) / fft.time()[0];
  };
  fft.time() = make_window(settings);
  fft.forward();
  const Eigen::ArrayXf of_window = autocorrelation(fft.bins().abs2());

  const Grid some = every_nth_column(magnitudes, ceil_div(magnitudes.cols(), kMostFrames));
  const Grid powers = bands.spread(some.colwise() / bands.widths()).square();
  float sum = 0;
  for (const auto& frame : powers.colwise()) {
    const Eigen::ArrayXf r = autocorrelation(frame) / of_window;
    const auto trough = std::find_if(r.begin(), r.end(), [](float value) { return value < 0; });
    const float peak = trough == r.end() ? 0 : *std::max_element(trough, r.end());
    sum += frame.sum() * std::log(1.01F - std::clamp(peak, 0.0F, 1.0F));
  }
  return sum / powers.sum();
}

float mismatch(const Grid& magnitudes, const Grid& templates) {
  const Grid products = parallel_product(templates.sqrt().transpose(), magnitudes.sqrt());
  const Grid energies = magnitudes.square().colwise().sum();
  const Grid matches = products.colwise().maxCoeff().square() / magnitudes.colwise().sum();
  return std::log(1.01F - (matches * energies).sum() / energies.sum());
}

Grid panning_of(const Spectrograms& spectra, const Bands& bands) {
  if (spectra.size() != 2) return {};
  const Grid left = bands.magnitudes({&spectra.front(), 1});
  const Grid right = bands.magnitudes({&spectra.back(), 1});
  return (left - right) / (left + right);
}

float dominance_of(const Grid& magnitudes, const BalanceEvidence& evidence) {
  const float kept = ((1 - evidence.favoured).max(0) * magnitudes).sum() / magnitudes.sum();
  const float difference = ((evidence.first - evidence.second) * magnitudes).square().sum();
  const Grid share = (evidence.first + evidence.second) / 2;
  const Grid own = (share * magnitudes).square();
  const Grid others = ((1 - share) * magnitudes).square();
  const auto place = [&](const Grid& powers) {
    return (powers * evidence.panning).sum() / (powers.sum() + 1e-20F);
  };
  const float distance = evidence.panning.size() == 0 ? 0 : std::abs(place(own) - place(others));
  const float purity = std::max(kBalance.duet - evidence.mixture_aperiodicity, 0.0F);
  const Cues& weights = kBalance.weights[evidence.kind];
  return weights.kept * std::log(kept + 1e-4F) +
         weights.instability * std::log(difference / (others.sum() + 1e-20F) + 1e-2F) +
         weights.purity * purity + weights.mismatch * purity * evidence.mismatch +
         weights.impurity *
             std::max(evidence.mixture_aperiodicity - evidence.example_aperiodicity, 0.0F) +
         weights.distance * distance + weights.constant;
}

Eigen::ArrayXd stem_gains(const Grid& magnitudes, const Grid& panning, const FitShares& shares,
                          const std::vector<Grid>& templates, const Guidance& guidance,
                          const Bands& bands) {
  Eigen::ArrayXf mismatches(templates.size());
  parallel_for(mismatches.size(),
               [&](Index source) { mismatches[source] = mismatch(magnitudes, templates[source]); });
  const float of_mixture = aperiodicity(magnitudes, bands, guidance.stft, guidance.rate);
  Eigen::ArrayXd scores(guidance.names.size());
  parallel_for(scores.size(), [&](Index stem) {
    BalanceEvidence evidence{BalanceEvidence::kRest,
                             shares.favoured[stem],
                             shares.neutral[0][stem],
                             shares.neutral[1][stem],
                             panning,
                             of_mixture,
                             of_mixture,
                             mismatches.minCoeff()};
    if (stem < std::ssize(guidance.examples)) {
      evidence.kind =
          guidance.has_rest() ? BalanceEvidence::kBesideRest : BalanceEvidence::kAmongExamples;
      evidence.mismatch = mismatches[stem];
      evidence.example_aperiodicity =
          aperiodicity(guidance.examples[stem], bands, guidance.stft, guidance.rate);
    }
    scores[stem] = dominance_of(magnitudes, evidence);
  });
  rule_out_noise(scores, guidance.names);
  const Eigen::ArrayXd softplus = scores.max(0) + (-scores.abs()).exp().log1p();
  constexpr double kLeastGain = 1e-4;  // a stem can still be turned up and heard
  return (-(softplus - softplus.maxCoeff()).square()).exp().max(kLeastGain);
}

std::vector<std::string> balance_warnings(const Grid& magnitudes, const FitShares& shares,
                                          const Eigen::ArrayXd& gains, const Guidance& guidance) {
  constexpr double kFaint = 0.25;
  constexpr float kMostContested = 0.5F;
  const char* advice = guidance.has_rest() ? "an example of each source" : "longer examples";
  if ((gains > kFaint).count() == 1) {
    Index loudest = 0;
    gains.maxCoeff(&loudest);
    return {
        fmt::format("nearly all of the mixture was left in '{}': any other source is too faint, or "
                    "too hard to tell from it, to be taken out safely. If that is wrong, give {}, "
                    "or use `method=kl`",
                    guidance.names[loudest], advice)};
  }
  float claimed = 0;
  for (const Grid& share : shares.favoured)
    claimed += (share * magnitudes).sum() / magnitudes.sum();
  const float contested = (claimed - 1) / static_cast<float>(gains.size() - 1);
  if (contested < kMostContested) return {};
  return {fmt::format(
      "the example{} cannot tell the sources apart: {:.0f}% of the sound fits one stem as well as "
      "another, so the stems are unreliable. It would help to give {}",
      guidance.examples.size() > 1 ? "s" : "", 100 * contested, advice)};
}

}  // namespace stemfill
