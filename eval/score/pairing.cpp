#include "score/pairing.h"

#include <algorithm>
#include <cmath>

#include "score/assignment.h"

namespace stemfill {

Matches::Matches(const NamedStems& references, const NamedStems& estimates, Pairing pairing)
    : estimates_(references.size()), estimate_count_(std::ssize(estimates)) {
  for (Index reference = 0; reference < std::ssize(references); ++reference) {
    if (pairing == Pairing::kOrder && reference < estimate_count_) {
      estimates_[reference] = reference;
    } else if (pairing == Pairing::kName) {
      estimates_[reference] = find_stem(estimates, references[reference].name);
    }
  }
  if (free_references().size() == 1 && free_estimates().size() == 1) {
    settle(Eigen::ArrayXXd::Zero(std::ssize(references), estimate_count_));
  }
}

Matches Matches::all_to_one(const NamedStems& references, const NamedStems& estimate) {
  Matches matches(references, estimate, Pairing::kOrder);
  std::ranges::fill(matches.estimates_, 0);
  return matches;
}

std::vector<Index> Matches::free_references() const {
  std::vector<Index> free;
  for (Index reference = 0; reference < std::ssize(estimates_); ++reference) {
    if (!estimates_[reference]) free.push_back(reference);
  }
  return free;
}

std::vector<Index> Matches::free_estimates() const {
  std::vector<Index> free;
  for (Index estimate = 0; estimate < estimate_count_; ++estimate) {
    if (std::count(estimates_.begin(), estimates_.end(), estimate) == 0) free.push_back(estimate);
  }
  return free;
}

void Matches::settle(const Eigen::ArrayXXd& merits) {
  const std::vector<Index> rows = free_references();
  const std::vector<Index> columns = free_estimates();
  const auto best = best_assignment(merits(rows, columns));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (const auto column = best[row]) estimates_[rows[row]] = columns[*column];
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
