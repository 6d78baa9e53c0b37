#include "separate/factors/panning_evidence.h"

#include <algorithm>
#include <cmath>

#include "core/tunable.h"

namespace stemfill {
namespace {

struct PanningTuning {
  /// The least variance of the panning between sources. Hiss around mono sound gives less.
  float least_panning = tunable("separate.places.least_panning", 0.001F, 0.0002, 0.01);
  /// Channels whose panning has this variance in all differ by more than hiss.
  float least_width = tunable("separate.places.least_width", 0.02F, 0.005, 0.1);
  /// The weight of d beside a and c, in support_for().
  float advantage = tunable("separate.places.advantage", 8.0F, 0, 20);
  /// In a mix so dry that a grouping explains this share of the panning, places do not mislead, and
  /// a split whose d is below minus the margin has no support.
  float dry_share = tunable("separate.places.dry_share", 0.5F, 0.2, 1);
  float margin = tunable("separate.places.margin", 0.04F, 0.01, 0.2);
};
const PanningTuning kPanning;

// The product of two such columns is their correlation, under `weights` that sum to 1.
Eigen::MatrixXf standardised(Eigen::MatrixXf columns, const Signal& weights) {
  for (auto column : columns.colwise()) {
    column = weights.sqrt() * (column.array() - column.dot(weights.matrix()));
    column.normalize();
  }
  return columns;
}

// a.
float agreement_of(const std::vector<Grid>& shares, const std::vector<Grouping>& groupings,
                   const Signal& weights) {
  const Eigen::MatrixXf own = standardised(columns_of(shares), weights);
  float sum = 0;
  for (const Grouping& other : groupings) {
    const Eigen::MatrixXf correlations =
        own.transpose().lazyProduct(standardised(columns_of(other.shares), weights));
    sum += correlations.rowwise().maxCoeff().minCoeff();
  }
  return sum / static_cast<float>(groupings.size());
}

// c.
float concurrence_of(const std::vector<Grid>& shares, const StereoCells& cells) {
  Eigen::MatrixXf envelopes(cells.frames(), shares.size());
  for (Index n = 0; const Grid& share : shares) {
    envelopes.col(n++) = (share * cells.magnitudes()).colwise().sum();
  }
  envelopes = standardised(
      envelopes, Signal::Constant(cells.frames(), 1 / static_cast<float>(cells.frames())));
  return envelopes.transpose().lazyProduct(envelopes).minCoeff();
}

}  // namespace

PanningEvidence::PanningEvidence(const std::vector<Grouping>& groupings, const StereoCells& cells)
    : groupings_(groupings),
      cells_(cells),
      weights_(cells.magnitudes().square() / cells.magnitudes().square().sum()),
      deviations_(cells.panning() - (weights_ * cells.panning()).sum()),
      variance_((weights_ * deviations_.square()).sum()) {
  for (const Grouping& grouping : groupings) {
    most_explained_ = std::max(most_explained_, explained_by(grouping.shares));
  }
}

float PanningEvidence::explained_by(const std::vector<Grid>& shares) const {
  float variance = 0;
  for (const Grid& share : shares) {
    const float sum = (weights_ * share * deviations_).sum();
    variance += sum * sum / ((weights_ * share).sum() + 1e-20F);
  }
  return variance;
}

bool PanningEvidence::tells_places() const {
  return variance_ >= kPanning.least_width || most_explained_ > kPanning.least_panning;
}

float PanningEvidence::support_for(const std::vector<Grid>& shares) const {
  const float most = most_explained_ / variance_;
  const float advantage = explained_by(shares) / variance_ - most;
  if (most > kPanning.dry_share && advantage < -kPanning.margin) return -HUGE_VALF;
  return agreement_of(shares, groupings_, weights_.reshaped()) + concurrence_of(shares, cells_) +
         kPanning.advantage * advantage;
}

}  // namespace stemfill
