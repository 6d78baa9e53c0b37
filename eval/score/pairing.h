#pragma once

#include "score/scenario.h"

namespace stemfill {

/// Which estimate each reference has.
class Matches {
 public:
  /// Pairs what `pairing` settles without a look at the audio.
  Matches(const NamedStems& references, const NamedStems& estimates, Pairing pairing);
  /// Gives every reference the only estimate.
  static Matches all_to_one(const NamedStems& references, const NamedStems& estimate);

  [[nodiscard]] std::optional<Index> estimate_of(Index reference) const {
    return estimates_[reference];
  }
  [[nodiscard]] std::vector<Index> free_references() const;
  [[nodiscard]] std::vector<Index> free_estimates() const;
  [[nodiscard]] bool is_settled() const {
    return free_references().empty() || free_estimates().empty();
  }

  /// Pairs those that are free, for the greatest sum of `merits` (references x estimates).
  void settle(const Eigen::ArrayXXd& merits);
  /// The mean merit of the pairs.
  [[nodiscard]] double mean_merit(const Eigen::ArrayXXd& merits) const;

 private:
  std::vector<std::optional<Index>> estimates_;
  Index estimate_count_;
};

}  // namespace stemfill
