#pragma once

#include <functional>

#include "score/energies.h"
#include "score/scenario.h"

namespace stemfill {

using PairEnergies = std::function<Energies(StemPair)>;

/// Whether the estimate can be meant for the reference, one of `references`. It cannot if they all
/// explain under a tenth of it, or the reference under a tenth of its own share of them. Nor if it
/// is mostly another reference, at a gain 10 dB higher, or holds one of the `rivals` at about the
/// same gain, as a sum does. Silence resembles anything.
bool resembles(StemPair pair, Index references, const std::vector<Index>& rivals,
               const PairEnergies& energies);

/// Whether the references explain the estimate, and yet it all but lacks this one.
bool is_of_others(StemPair pair, Index references, const PairEnergies& energies);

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
    return was_settled_ || free_references().empty() || free_estimates().empty();
  }

  void release(Index reference) { estimates_[reference].reset(); }
  /// Pairs those that are free, for the greatest sum of `merits` (references x estimates).
  void settle(const Eigen::ArrayXXd& merits);
  /// The same, but a pair is made only if it passes resembles(). `energies` gives those of a pair.
  void settle_if_alike(const Eigen::ArrayXXd& merits, const PairEnergies& energies);
  /// The mean merit of the pairs.
  [[nodiscard]] double mean_merit(const Eigen::ArrayXXd& merits) const;

 private:
  std::vector<std::optional<Index>> estimates_;
  Index estimate_count_;
  bool was_settled_ = false;
};

}  // namespace stemfill
