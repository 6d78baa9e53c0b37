#include "score/pairing.h"

#include <algorithm>
#include <cmath>

#include "core/assignment.h"
#include "core/indices.h"

namespace stemfill {
namespace {

constexpr double kNegligible = 0.1;  // −10 dB

}  // namespace

bool is_of_others(StemPair pair, Index references, const PairEnergies& energies) {
  const Energies own = energies(pair);
  double all = 0;
  for (Index other = 0; other < references; ++other)
    all += energies({other, pair.estimate}).reference;
  return own.explained >= kNegligible * own.estimate &&
         own.target * all < kNegligible * own.reference * own.estimate;
}

bool resembles(StemPair pair, Index references, const std::vector<Index>& rivals,
               const PairEnergies& energies) {
  constexpr double kClearLead = 2;  // 3 dB
  const Energies own = energies(pair);
  if (own.reference == 0 || own.estimate == 0) return true;
  if (own.explained < kNegligible * own.estimate) return false;
  if (is_of_others(pair, references, energies)) return false;
  for (Index reference = 0; reference < references; ++reference) {
    const Energies other = energies({reference, pair.estimate});
    const bool leads = kNegligible * other.target * own.reference > own.target * other.reference;
    if (leads && other.target > own.target) return false;
  }
  return std::ranges::none_of(rivals, [&](Index rival) {
    const Energies other = energies({rival, pair.estimate});
    return other.target > kNegligible * own.target &&
           kClearLead * other.target / other.reference > own.target / own.reference;
  });
}

Matches::Matches(const NamedStems& references, const NamedStems& estimates, Pairing pairing)
    : estimates_(references.size()), estimate_count_(std::ssize(estimates)) {
  for (Index reference = 0; reference < std::ssize(references); ++reference) {
    if (pairing == Pairing::kOrder && reference < estimate_count_) {
      estimates_[reference] = reference;
    } else if (pairing == Pairing::kName) {
      estimates_[reference] = find_stem(estimates, references[reference].key);
    }
  }
  // By name, the last two must still resemble each other, unless they are all that was given.
  const bool is_doubtful = pairing == Pairing::kName && references.size() + estimates.size() > 2;
  if (free_references().size() == 1 && free_estimates().size() == 1 && !is_doubtful) {
    settle(Eigen::ArrayXXd::Zero(std::ssize(references), estimate_count_));
  }
}

Matches Matches::all_to_one(const NamedStems& references, const NamedStems& estimate) {
  Matches matches(references, estimate, Pairing::kOrder);
  std::ranges::fill(matches.estimates_, 0);
  return matches;
}

std::vector<Index> Matches::free_references() const {
  return indices_where(std::ssize(estimates_),
                       [&](Index reference) { return !estimates_[reference]; });
}

std::vector<Index> Matches::free_estimates() const {
  return indices_where(estimate_count_, [&](Index estimate) {
    return std::count(estimates_.begin(), estimates_.end(), estimate) == 0;
  });
}

void Matches::settle(const Eigen::ArrayXXd& merits) {
  const std::vector<Index> rows = free_references();
  const std::vector<Index> columns = free_estimates();
  const auto best = best_assignment(merits(rows, columns));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (const auto column = best[row]) estimates_[rows[row]] = columns[*column];
  }
  was_settled_ = true;
}

void Matches::settle_if_alike(const Eigen::ArrayXXd& merits, const PairEnergies& energies) {
  const std::vector<Index> free = free_references();
  settle(merits);
  const std::vector<Index> rivals = free_references();
  for (const Index reference : free) {
    std::optional<Index>& estimate = estimates_[reference];
    if (estimate && !resembles({reference, *estimate}, merits.rows(), rivals, energies)) {
      estimate.reset();
    }
  }
}

double Matches::mean_merit(const Eigen::ArrayXXd& merits) const {
  double sum = 0;
  int count = 0;
  for (Index reference = 0; reference < merits.rows(); ++reference) {
    const auto estimate = estimates_[reference];
    if (!estimate || std::isnan(merits(reference, *estimate))) continue;
    sum += merits(reference, *estimate);
    ++count;
  }
  return sum / count;
}

}  // namespace stemfill
