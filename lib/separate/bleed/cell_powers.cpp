#include "separate/bleed/cell_powers.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/quantile.h"
#include "core/tunable.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct CellTuning {
  /// A leak is the ratio of two microphones' powers that this share of the source's energy is
  /// under.
  double quantile = tunable("separate.bleed.quantile", 0.05, 0.02, 0.4);
  /// The least leak is the ratio that this share of its magnitude is under.
  double least_quantile = tunable("separate.bleed.least_quantile", 0.02, 0.005, 0.1);
  /// A cell is a microphone's own if it is this many times louder than the leaks explain.
  float own_margin = tunable("separate.bleed.own_margin", 40.0F, 5, 200);
  /// It must also be this many times louder than the quietest tenth of its band.
  float noise_margin = tunable("separate.bleed.noise_margin", 6.0F, 1, 30);
  /// The share of a sound's power that may be left in the room one frame later.
  float decay = tunable("separate.bleed.decay", 0.5F, 0, 0.9);
  /// A microphone has no player of its own if less than this share of its energy is in such cells.
  double own_share = tunable("separate.bleed.own_share", 0.05, 0.005, 0.3);
};
const CellTuning kCells;

// The ratio that this share of the weight lies under, to a decibel.
float weighted_quantile(const Signal& ratios, const Signal& weights, double share) {
  constexpr float kLeast = 1e-6F;
  constexpr Index kStepsPerOctave = 3;
  constexpr Index kSteps = 40 * kStepsPerOctave;
  const Signal steps = (kStepsPerOctave * (ratios / kLeast).max(1).log2()).min(kSteps - 1);
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(kSteps);
  for (Index n = 0; n < steps.size(); ++n) sums[static_cast<Index>(steps[n])] += weights[n];
  Index step = 0;
  for (double left = share * sums.sum(); left > sums[step]; ++step) left -= sums[step];
  return kLeast * std::exp2(static_cast<float>(step) / kStepsPerOctave);
}

}  // namespace

CellPowers::CellPowers(Grid cells, Index bands)
    : cells_(std::move(cells)), ringing_(cells_), floors_(bands, cells_.cols()) {
  // A sound rings on in the room, and so in a microphone that is further away.
  for (Index n = bands; n < cells_.rows(); ++n) {
    ringing_.row(n) = ringing_.row(n).max(kCells.decay * ringing_.row(n - bands));
  }
  parallel_for(cells_.cols(), [&](Index m) {
    for (Index band = 0; band < bands; ++band) {
      const auto of_band = Eigen::seq(band, Eigen::indexing::last, bands);
      floors_(band, m) = kCells.noise_margin * quantile_of(cells_.col(m)(of_band), 0.1);
    }
  });
}

float CellPowers::leak(Index m, Index k) const {
  return ratio_at(m, k, cells_.col(k), kCells.quantile);
}

float CellPowers::least_leak(Index m, Index k) const {
  return ratio_at(m, k, cells_.col(k).sqrt(), kCells.least_quantile);
}

float CellPowers::ratio_at(Index m, Index k, const Signal& weights, double share) const {
  constexpr float kMuted = 1e-10F;
  if (cells_.col(k).maxCoeff() == 0) return 0;
  return weighted_quantile(cells_.col(m) / (cells_.col(k) + 1e-20F),
                           (cells_.col(m) < kMuted).select(0, weights), share);
}

std::vector<CellPowers::Account> CellPowers::accounts(Grid leaks) const {
  std::vector<Account> found(leaks.rows());
  std::vector<Index> open(leaks.rows());
  std::iota(open.begin(), open.end(), 0);
  while (true) {
    parallel_for(std::ssize(open), [&](Index n) { found[open[n]] = account_of(open[n], leaks); });
    std::erase_if(open, [&](Index m) { return found[m].has_player; });
    if (open.empty()) return found;
    const auto least =
        std::ranges::min_element(open, {}, [&](Index m) { return found[m].mean_log_excess; });
    leaks.col(*least).setZero();
    open.erase(least);
  }
}

Signal CellPowers::own_cells(Index m, const Signal& excess) const {
  return (excess > weighted_quantile(excess, cells_.col(m), 0.5) / 4).cast<float>();
}

CellPowers::Account CellPowers::account_of(Index m, const Grid& leaks) const {
  Account account{.excess = Signal::Zero(size()), .explained = Eigen::ArrayXd::Zero(leaks.cols())};
  for (Index n = 0; n < size(); ++n) {
    const float power = cells_(n, m);
    Index loudest = 0;
    const float excess = power / ((ringing_.row(n) * leaks.row(m)).maxCoeff(&loudest) + 1e-20F);
    if (excess <= kCells.own_margin) {
      account.explained[loudest] += power;
      account.mean_log_excess += power * std::log1p(excess);
    } else if (power > floors_(n % floors_.rows(), m)) {
      account.excess[n] = excess;
      account.own += power;
    }
  }
  const double explained = account.explained.sum();
  account.mean_log_excess /= explained + 1e-30;
  account.has_player = account.own >= kCells.own_share * (account.own + explained);
  return account;
}

}  // namespace stemfill
