#include "experiment/results.h"

#include <fmt/format.h>

#include <cmath>

#include "io/table/records.h"

namespace stemfill::experiment {

std::string to_csv(const Columns& columns, std::span<const double> cells) {
  std::string text;
  for (const Column& column : columns) text.append(column.name).push_back(',');
  text.back() = '\n';
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    const std::vector<std::string>& labels = columns[cell % columns.size()].labels;
    if (!labels.empty()) {
      text += csv_name(labels.at(static_cast<std::size_t>(cells[cell])));
    } else if (!std::isnan(cells[cell])) {
      text += spell_number(cells[cell], DecimalMark::kPoint);
    }
    text += (cell + 1) % columns.size() == 0 ? '\n' : ',';
  }
  return text;
}

Rows::Rows(const Cells& cells, std::size_t width) {
  for (std::size_t start = 0; start < cells.size(); start += width) rows_.push_back(&cells[start]);
}

Rows Rows::where(int column, double value) const {
  Rows chosen;
  for (const double* row : rows_) {
    if (row[column] == value) chosen.rows_.push_back(row);
  }
  return chosen;
}

std::map<double, Rows> Rows::by(int column) const {
  std::map<double, Rows> groups;
  for (const double* row : rows_) groups[row[column]].rows_.push_back(row);
  return groups;
}

double Rows::mean(int column) const {
  double sum = 0;
  for (const double* row : rows_) sum += row[column];
  return sum / static_cast<double>(rows_.size());
}

}  // namespace stemfill::experiment
