#pragma once

#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// How much of each microphone's power the other microphones, and its own noise, explain.
class CellPowers {
 public:
  /// As TakeExcerpts gives them.
  CellPowers(Grid cells, Index bands);

  [[nodiscard]] Index size() const { return cells_.rows(); }

  /// About the least power of k's sound in m, as a share of that in k. It is too high if m's player
  /// doubles all of k's loud partials.
  [[nodiscard]] float leak(Index m, Index k) const;
  /// The same with more weight on k's faint cells, such as attacks and upper partials, where it may
  /// still be alone. It is too low if m is dull.
  [[nodiscard]] float least_leak(Index m, Index k) const;

  struct Account {
    Signal excess;  ///< of each cell's power over the loudest leak, where that makes it its own
    Eigen::ArrayXd explained;  ///< for each other microphone, the energy that it explains best
    double own = 0;            ///< the energy that none explains
    double mean_log_excess = 0;
    bool has_player = false;
  };
  /// One for each microphone. Two on one player explain each other, so the one that is best
  /// explained is set aside, and those without a player are judged again.
  [[nodiscard]] std::vector<Account> accounts(Grid leaks) const;

  /// 1 for m's cells with the most excess, since a fader lifts the bleed too, and otherwise 0.
  [[nodiscard]] Signal own_cells(Index m, const Signal& excess) const;

 private:
  [[nodiscard]] float ratio_at(Index m, Index k, const Signal& weights, double share) const;
  [[nodiscard]] Account account_of(Index m, const Grid& leaks) const;

  Grid cells_;
  Grid ringing_;
  Grid floors_;  // bands x microphones
};

}  // namespace stemfill
