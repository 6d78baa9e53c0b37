#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/table/layout.h"
#include "stemfill/core/array.h"

namespace stemfill {

/// A nonnegative matrix in delimited text, as people and spreadsheets save it.
class TextTable {
 public:
  /// Messages call the text `name`. Throws, naming the row and column as a spreadsheet counts
  /// them, if a cell is negative, infinite, not a number or ambiguous.
  TextTable(std::string text, std::string name, const TableOptions& options = {});
  TextTable(const TextTable&) = delete;
  TextTable& operator=(const TextTable&) = delete;

  /// NaN where a cell is missing.
  [[nodiscard]] const Eigen::ArrayXXd& values() const { return values_; }
  [[nodiscard]] const TableLayout& layout() const { return layout_; }

  /// The text with the cells replaced in which `filled` differs from values(). Every other byte
  /// stays as it was, unless another `separator` is asked for.
  [[nodiscard]] std::string text_with(const Eigen::ArrayXXd& filled,
                                      std::optional<char> separator = {}) const;

 private:
  [[nodiscard]] std::string_view content(Index row, Index column) const;
  /// Without its unit.
  [[nodiscard]] std::string number(Index row, Index column) const;
  /// A cell of the column that shows how its unit is written; blank if it has none.
  [[nodiscard]] Amount example(Index column) const;
  [[nodiscard]] CellKind kind(Index row, Index column) const;
  [[noreturn]] void reject(Index row, Index column, std::string_view problem) const;
  [[nodiscard]] DecimalMark find_decimal_mark() const;
  [[nodiscard]] double read_cell(Index row, Index column) const;

  std::string text_;
  std::string name_;
  char separator_ = ',';
  std::vector<Record> records_;
  std::map<std::size_t, std::string_view> examples_;
  TableLayout layout_;
  DecimalMark decimal_mark_ = DecimalMark::kPoint;
  Eigen::ArrayXXd values_;
};

}  // namespace stemfill
