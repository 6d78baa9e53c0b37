#pragma once

// Where the matrix lies among a table's titles, headers, labels and notes.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/table/records.h"

namespace stemfill {

/// How to read a text table. Whatever is unset is found from the table itself.
struct TableOptions {
  std::optional<int> header_rows;    ///< rows above the numbers, titles and empty ones included
  std::optional<int> label_columns;  ///< columns to the left of the numbers
  std::optional<DecimalMark> decimal_mark;
};

struct TableLayout {
  std::vector<std::size_t> rows;     ///< the record of each row of the matrix
  std::vector<std::size_t> columns;  ///< the field of each column of the matrix
  std::size_t header_rows = 0;
  /// What was set aside and a user might have meant as data.
  std::vector<std::string> notes;
};

/// Throws, naming the file `name`, if a row of numbers has too many or too few cells.
TableLayout find_layout(const std::vector<Record>& records, const TableOptions& options,
                        std::string_view name);

}  // namespace stemfill
