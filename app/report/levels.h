#pragma once

#include "report/report.h"
#include "score/energies.h"

namespace stemfill::report {

/// The energy of a section's two compared versions, and of their difference, block by block.
class Levels {
 public:
  Levels(const Section& section, int rate, const Progress& progress);

  /// The `length` samples with the largest sum of |later version| x |difference| over their blocks.
  [[nodiscard]] Interval most_changed(Index length) const;
  [[nodiscard]] plot::Figure curves() const;

  static ScoreTable empty_table(const Section& section);
  [[nodiscard]] std::vector<std::string> table_row() const;

 private:
  [[nodiscard]] Energies sum(Index first, Index count) const;
  [[nodiscard]] double decibels(double energy, Index samples) const;

  const Section& section_;
  int rate_;
  Index length_;
  Index block_;
  std::vector<Energies> blocks_;
};

}  // namespace stemfill::report
