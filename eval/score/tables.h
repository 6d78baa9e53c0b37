#pragma once

// Scores for people to read.

#include "score/findings.h"

namespace stemfill {

struct ScoreTable {
  std::string title;
  /// The first is the header.
  std::vector<std::vector<std::string>> rows;
  /// How many columns hold names; the others hold numbers.
  std::size_t name_columns = 1;

  /// With the columns aligned.
  [[nodiscard]] std::string text() const;
};

/// The scores, their improvements if there is a baseline, and the findings on one metric.
std::vector<ScoreTable> score_tables(const Study& study, const Findings& findings, Metric metric);

/// One row for each stem of each track.
ScoreTable track_table(const Study& study);

}  // namespace stemfill
