#include "score/projection.h"

#include <algorithm>

#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr double kPreciseShare = 1e-9;
constexpr double kCorrelationShare = 0.9;  // of the time, on a typical song

}  // namespace

// With A the matrix of delayed references, the projection of e is A c, where AᵀA c = Aᵀe (Vincent,
// Gribonval and Févotte, 2006). Both products are correlations, and |A c|² = cᵀAᵀe.
Projection::Projection(const Signals& signals, Index taps, Solve wanted, const Progress& progress)
    : taps_(taps),
      correlations_(correlate(signals, taps, progress.part(0, kCorrelationShare))),
      own_(signals.references.size()) {
  const auto solve_own = [&](Index reference) {
    own_[reference] = solve_toeplitz(correlations_.between(reference, reference),
                                     correlations_.with_estimates(reference), Solve::kFilters);
  };
  if (own_.size() == 1) {
    solve_own(0);
    joint_ = own_.front();
    return;
  }
  parallel_for(std::ssize(own_) + 1, [&](Index task) {
    if (task > 0) return solve_own(task - 1);
    joint_ = solve_toeplitz(correlations_.references, correlations_.estimates, wanted,
                            progress.part(kCorrelationShare, 1));
  });
}

Eigen::ArrayXXd Projection::joint_filters(const Progress& progress) const {
  if (joint_.filters.size() > 0) return joint_.filters;
  return solve_toeplitz(correlations_.references, correlations_.estimates, Solve::kFilters,
                        progress)
      .filters;
}

bool Projection::has_interference() const {
  Index sounding = 0;
  for (Index reference = 0; reference < std::ssize(own_); ++reference) {
    if (correlations_.reference_energy(reference) > 0) ++sounding;
  }
  return sounding > 1;
}

Energies Projection::energies(StemPair pair) const {
  const Index channels = correlations_.channels;
  const Index first = pair.estimate * channels;
  Energies sums;
  sums.reference = correlations_.reference_energy(pair.reference);
  sums.estimate = correlations_.estimate_energies.segment(first, channels).sum();
  sums.overlap = correlations_.estimates.block(pair.reference * channels, first, channels, channels)
                     .matrix()
                     .trace();
  sums.target = own_[pair.reference].explained.segment(first, channels).sum();
  sums.explained = joint_.explained.segment(first, channels).sum();

  // s lies in the span of Pⱼ, and that in the span of P, so Pythagoras gives the rest.
  sums.error = sums.estimate - 2 * sums.overlap + sums.reference;
  sums.error_overlap = sums.overlap - sums.reference;
  sums.spatial = sums.target - 2 * sums.overlap + sums.reference;
  sums.distortion = sums.estimate - sums.target;
  sums.interference = sums.explained - sums.target;
  sums.artifacts = sums.estimate - sums.explained;
  return sums;
}

bool Projection::is_precise(StemPair pair) const {
  const Energies sums = energies(pair);
  if (sums.reference == 0 || sums.estimate == 0) return true;
  // The other small energies are at least as large as one of these.
  const double least =
      std::min({sums.artifacts, sums.spatial, has_interference() ? sums.interference : sums.error});
  return least > kPreciseShare * sums.estimate;
}

}  // namespace stemfill
