#include "score/dependence.h"

#include <cmath>

#include "score/toeplitz.h"

namespace stemfill {
namespace {

constexpr double kDependentShare = 0.99;
// A filtered copy has at least this correlation with its source at some lag. Other pairs are not
// worth a fit.
constexpr double kLeastCorrelation = 0.5;

}  // namespace

std::vector<Index> dependent_references(const Correlations& correlations, Index channels) {
  const Eigen::ArrayXXd& lags = correlations.references;
  const Index count = lags.cols() / channels;
  const Index taps = lags.rows() / lags.cols();
  const auto energy_of = [&](Index reference) {
    return lags.matrix().diagonal().segment(reference * channels, channels).sum();
  };
  const auto lags_between = [&](Index from, Index to) {
    return rows_of_each_block(lags.middleCols(to * channels, channels), taps, from * channels,
                              channels);
  };

  std::vector<Index> dependent;
  for (Index reference = 0; reference < count && count > 1; ++reference) {
    const double energy = energy_of(reference);
    std::vector<Index> others;
    for (Index channel = 0; channel < lags.cols(); ++channel) {
      if (channel / channels != reference) others.push_back(channel);
    }
    double explained =
        solve_toeplitz(lags(others, others),
                       lags(others, Eigen::seqN(reference * channels, channels)), Solve::kEnergies)
            .explained.sum();
    for (Index other = 0; other < count; ++other) {
      if (other == reference) continue;
      const Eigen::ArrayXXd cross = lags_between(other, reference);
      const double peak = static_cast<double>(channels) * cross.abs().maxCoeff();
      if (peak <= kLeastCorrelation * std::sqrt(energy * energy_of(other))) continue;
      explained = std::max(
          explained,
          solve_toeplitz(lags_between(other, other), cross, Solve::kEnergies).explained.sum());
    }
    if (explained > kDependentShare * energy) dependent.push_back(reference);
  }
  return dependent;
}

}  // namespace stemfill
