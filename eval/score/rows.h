#pragma once

// Scores as flat records, for spreadsheets and data frames.

#include <variant>

#include "score/findings.h"

namespace stemfill {

struct Rows {
  using Cell = std::variant<std::string, Index, double>;

  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> cells = {};

  /// Scores have five decimals, and an undefined one is an empty field. Names stay text.
  [[nodiscard]] std::string csv() const;
};

std::string metric_key(Metric metric);
std::string improvement_key(Metric metric);

enum class SystemColumn : bool { kIfSeveral, kAlways };

/// One for each stem of each track of each system.
Rows score_rows(const Study& study, SystemColumn system_column = SystemColumn::kIfSeveral);
/// One for each window of those.
Rows window_rows(const Study& study);

enum class TestColumns : bool { kWithout, kWith };

/// The tests' columns are `versus`, `p` and `p_holm`.
Rows finding_rows(const std::vector<Finding>& findings, TestColumns tests);

}  // namespace stemfill
