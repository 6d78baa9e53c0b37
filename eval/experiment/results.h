#pragma once

// A tidy table of measurements, one row for each fit, and the selections that plots need.

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stemfill::experiment {

struct Column {
  std::string_view name;
  /// If not empty, the column holds positions in this list.
  std::vector<std::string> labels{};
};
using Columns = std::vector<Column>;

/// Whole rows, one after another. NaN is an empty cell.
using Cells = std::vector<double>;

template <class... Numbers>
void add_cells(Cells& cells, Numbers... numbers) {
  (cells.push_back(static_cast<double>(numbers)), ...);
}

/// A header and a line for each row.
std::string to_csv(const Columns& columns, std::span<const double> cells);

/// Some rows of a table, which must outlive this.
class Rows {
 public:
  Rows() = default;
  Rows(const Cells& cells, std::size_t width);

  [[nodiscard]] Rows where(int column, double value) const;
  /// The rows with each value of `column`, which holds no NaN.
  [[nodiscard]] std::map<double, Rows> by(int column) const;

  /// NaN if there are no rows.
  [[nodiscard]] double mean(int column) const;

 private:
  std::vector<const double*> rows_;
};

}  // namespace stemfill::experiment
