#include "score/dependence.h"

#include <cmath>

#include "core/indices.h"
#include "score/toeplitz.h"

namespace stemfill {
namespace {

constexpr double kDependentShare = 0.99;
// A filtered copy has at least this correlation with its source at some lag. Other pairs are not
// worth a fit.
constexpr double kLeastCorrelation = 0.5;

}  // namespace

std::vector<Index> dependent_references(const Correlations& correlations) {
  const Eigen::ArrayXXd& lags = correlations.references;
  const Index channels = correlations.channels;
  const Index count = correlations.reference_count();
  std::vector<Index> dependent;
  for (Index reference = 0; reference < count && count > 1; ++reference) {
    const double energy = correlations.reference_energy(reference);
    const auto others =
        indices_where(lags.cols(), [&](Index channel) { return channel / channels != reference; });
    double explained =
        solve_toeplitz(lags(others, others),
                       lags(others, Eigen::seqN(reference * channels, channels)), Solve::kEnergies)
            .explained.sum();
    for (Index other = 0; other < count; ++other) {
      if (other == reference) continue;
      const Eigen::ArrayXXd cross = correlations.between(other, reference);
      const double peak = static_cast<double>(channels) * cross.abs().maxCoeff();
      if (peak <= kLeastCorrelation * std::sqrt(energy * correlations.reference_energy(other)))
        continue;
      explained = std::max(
          explained, solve_toeplitz(correlations.between(other, other), cross, Solve::kEnergies)
                         .explained.sum());
    }
    if (explained > kDependentShare * energy) dependent.push_back(reference);
  }
  return dependent;
}

}  // namespace stemfill
