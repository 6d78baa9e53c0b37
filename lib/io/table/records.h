#pragma once

// Delimited text as rows of fields. A field is a view of the text, so a table can be written back
// with only its holes changed, which no CSV library offers.

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/table/cell.h"

namespace stemfill {

/// One row, as a spreadsheet counts them: a quoted field may span lines.
struct Record {
  std::vector<std::string_view> fields;  ///< at least one; with their spaces and quotes
  std::vector<CellKind> kinds;           ///< one per field

  /// Blank past the last field.
  [[nodiscard]] CellKind kind(std::size_t column) const {
    return column < kinds.size() ? kinds[column] : CellKind::kBlank;
  }
  [[nodiscard]] std::size_t count(CellKind wanted) const;
  /// The number of fields up to the last that is not blank.
  [[nodiscard]] std::size_t used_width() const;
};

/// Splits as RFC 4180 does, at any kind of line end. With ' ', runs of spaces separate fields.
std::vector<Record> split_records(std::string_view text, char separator);

/// Leaves no cell a kAmount. They become numbers in a column that from its first amount on has only
/// nonnegative ones of one unit, and fewer holes. Others become text, as do those of the first
/// column, which label its rows. Returns one cell's content for each column with a unit.
std::map<std::size_t, std::string_view> settle_amounts(std::vector<Record>& records);

/// Tab, semicolon, comma, '|' or space: what Excel's "sep=" line names, or else the one that
/// leaves the most of the text in numbers.
char find_separator(std::string_view text);

/// `text` as one field: in quotes if it holds the separator, a quote or a line end.
std::string quoted_field(std::string_view text, char separator);

/// A name as a field of a CSV file that we write. A spreadsheet would run "=1+1" as a formula;
/// behind an apostrophe it stays text.
std::string csv_name(const std::string& name);

}  // namespace stemfill
