#include "io/table/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

namespace stemfill {
namespace {

using Positions = std::vector<std::size_t>;

// Fewer cells than this count up by chance too often to be taken for an index.
constexpr std::size_t kShortestIndex = 4;

std::optional<double> number_at(const Record& record, std::size_t column) {
  if (record.kind(column) != CellKind::kNumber) return std::nullopt;
  const std::string content = Amount(cell_content(record.fields[column])).number;
  const auto value = read_number(content, DecimalMark::kPoint);
  return value ? value : read_number(content, DecimalMark::kComma);
}

// Whether `count` values are all there and count up in ones from `first`.
bool counts_up(std::size_t count, double first, const auto& value) {
  for (std::size_t i = 0; i < count; ++i) {
    if (value(i) != first + static_cast<double>(i)) return false;
  }
  return count >= kShortestIndex;
}

// An empty line, or a line of text that does not reach across the table.
bool is_aside(const Record& record, std::size_t width) {
  return record.fields.size() < std::max<std::size_t>(width, 2) && record.used_width() <= 1 &&
         record.kind(0) != CellKind::kNumber && record.kind(0) != CellKind::kMissing;
}

// Among the rows that hold numbers, the width that most fields belong to; the larger in a tie.
std::size_t usual_width(const std::vector<Record>& records) {
  std::map<std::size_t, std::size_t, std::greater<>> votes;
  for (const Record& record : records) {
    const std::size_t width = record.fields.size();
    if (record.count(CellKind::kNumber) > 0) votes[width] += width;
  }
  const auto by_votes = [](const auto& entry) { return entry.second; };
  return votes.empty() ? 0 : std::ranges::max_element(votes, {}, by_votes)->first;
}

struct Census {
  std::size_t numbers = 0;
  std::size_t texts = 0;
  std::size_t marked_missing = 0;

  void add(CellKind kind) {
    numbers += kind == CellKind::kNumber ? 1 : 0;
    texts += kind == CellKind::kText ? 1 : 0;
    marked_missing += kind == CellKind::kMissing ? 1 : 0;
  }

  [[nodiscard]] bool is_text() const { return texts > numbers; }
  [[nodiscard]] bool is_blank() const { return numbers + texts + marked_missing == 0; }
};

// Whether a row has text above the columns of numbers. If it `is_further`, below a first such row,
// the test is stricter, so that a mistyped row of data is reported and not passed over.
bool holds_names(const Record& record, const std::vector<Census>& columns, bool is_further) {
  Census cells;
  for (std::size_t column = 0; column < std::min(columns.size(), record.kinds.size()); ++column) {
    if (!columns[column].is_text()) cells.add(record.kind(column));
  }
  return is_further ? cells.numbers == 0 && cells.texts > 1 : cells.is_text();
}

class LayoutFinder {
 public:
  LayoutFinder(const std::vector<Record>& records, const TableOptions& options)
      : records_(records), options_(options), width_(usual_width(records)) {}

  TableLayout find(std::string_view name) {
    layout_.header_rows = options_.header_rows ? *options_.header_rows : count_header_rows();
    for (std::size_t row = layout_.header_rows; row < records_.size(); ++row) {
      if (is_aside(records_[row], width_)) continue;
      if (records_[row].used_width() > 0 && !fits(records_[row])) {
        throw Error("{}, row {} has {} cells, but most rows have {}; add or remove separators",
                    name, row + 1, records_[row].fields.size(), width_);
      }
      if (fits(records_[row])) layout_.rows.push_back(row);
    }
    drop_footer();
    choose_columns();
    return std::move(layout_);
  }

 private:
  [[nodiscard]] bool fits(const Record& record) const {
    return record.fields.size() >= width_ && record.used_width() <= width_;
  }

  [[nodiscard]] std::vector<Census> census(std::span<const std::size_t> rows) const {
    std::vector<Census> columns(width_);
    for (const std::size_t row : rows) {
      for (std::size_t column = 0; column < width_; ++column) {
        columns[column].add(records_[row].kind(column));
      }
    }
    return columns;
  }

  // The columns as the lower half of the table shows them, safely below any header.
  [[nodiscard]] std::vector<Census> lower_census() const {
    Positions rows;
    for (std::size_t row = 0; row < records_.size(); ++row) {
      if (fits(records_[row]) && records_[row].count(CellKind::kNumber) > 0) rows.push_back(row);
    }
    return census(std::span(rows).subspan(rows.size() / 2));
  }

  // Years, wavelengths or pandas' 0, 1, 2 as the names of the columns.
  [[nodiscard]] bool is_header_of_numbers(const Record& record, bool has_labels) const {
    const auto value = [&](std::size_t column) { return number_at(record, column); };
    if (counts_up(width_, 0, value)) return true;
    if (width_ < kShortestIndex || !value(1)) return false;
    bool rises = true;
    for (std::size_t column = 2; column < width_; ++column) {
      rises = rises && value(column) > value(column - 1);
    }
    const bool is_index = (value(1) == 0 || value(1) >= 1000) &&
                          value(width_ - 1) == *value(1) + static_cast<double>(width_ - 2);
    if (!rises || record.kind(0) == CellKind::kNumber) return false;
    // A corner cell unlike those below it shows that this row is not one of them.
    const CellKind odd_corner = has_labels ? CellKind::kBlank : CellKind::kText;
    const bool is_too_long_for_chance = width_ > 12 && has_labels;
    return is_index || record.kind(0) == odd_corner || is_too_long_for_chance;
  }

  // Rows of names, with any titles and "key,value" lines above them.
  [[nodiscard]] std::size_t count_header_rows() const {
    const std::vector<Census> columns = lower_census();
    std::size_t header_rows = 0;
    bool has_names = false;
    bool follows_details = false;
    for (std::size_t row = 0; row < records_.size(); ++row) {
      const Record& record = records_[row];
      const bool follows_title = row == header_rows && row > 0 && !has_names;
      if (record.used_width() == 0 && follows_title) ++header_rows;
      if (record.used_width() == 0 || is_aside(record, width_)) continue;
      const bool is_short = record.used_width() <= 2 && width_ > 2;
      if (holds_names(record, columns, has_names)) {
        if (is_short && follows_details) continue;
      } else if (is_short && !has_names && record.kind(0) == CellKind::kText) {
        follows_details = true;  // or it is a sparse row of data, if no names follow
        continue;
      } else {
        const bool is_header = !has_names && is_header_of_numbers(record, columns[0].is_text());
        return is_header ? row + 1 : header_rows;
      }
      header_rows = row + 1;
      has_names = !is_short;
    }
    return header_rows;
  }

  // Spreadsheets leave rows of bare separators at the end, and their users a row of totals.
  void drop_footer() {
    Positions& rows = layout_.rows;
    const std::size_t count = rows.size();
    while (!rows.empty() && records_[rows.back()].used_width() == 0) rows.pop_back();
    if (rows.size() < count) {
      layout_.notes.push_back(
          fmt::format("{} blank row(s) at the end stay blank; write NA there to have them filled",
                      count - rows.size()));
    }
    if (rows.empty()) return;
    const std::string label = lower_case(cell_content(records_[rows.back()].fields[0]));
    if (label == "total" || label == "totals" || label == "grand total" || label == "sum") {
      layout_.notes.push_back(
          fmt::format("row {} holds totals and is copied as it is", rows.back() + 1));
      rows.pop_back();
    }
  }

  [[nodiscard]] bool is_named(std::size_t column) const {
    return layout_.header_rows > 0 &&
           records_[layout_.header_rows - 1].kind(column) != CellKind::kBlank;
  }

  // Numbers that name the rows: under an empty corner, or counting up under a header.
  [[nodiscard]] bool has_numbered_rows(const Census& first) const {
    const Positions& rows = layout_.rows;
    if (layout_.header_rows == 0 || first.numbers + first.texts < rows.size()) return false;
    const Record& header = records_[layout_.header_rows - 1];
    if (header.used_width() < 2) return false;
    const bool is_over_numbers =
        header.kind(0) == CellKind::kText && header.count(CellKind::kText) == 1;
    const auto value = [&](std::size_t row) { return number_at(records_[rows[row]], 0); };
    return !is_named(0) || is_over_numbers ||
           (value(0) && counts_up(rows.size(), *value(0), value));
  }

  void choose_columns() {
    if (layout_.rows.empty() || width_ == 0) return;
    const std::vector<Census> columns = census(layout_.rows);
    const auto is_margin = [&](std::size_t column) {
      return columns[column].is_blank() && !is_named(column);
    };
    std::size_t margin = 0;
    while (!options_.label_columns && margin + 1 < width_ && is_margin(margin)) ++margin;
    const bool has_labels = columns[margin].is_text() || has_numbered_rows(columns[0]);
    const std::size_t first = options_.label_columns.value_or(margin + (has_labels ? 1 : 0));
    std::size_t end = width_;
    while (end > first && is_margin(end - 1)) --end;
    if (const std::size_t blank = margin + width_ - end; blank > 0) {
      layout_.notes.push_back(fmt::format(
          "{} blank column(s) at the sides stay blank; name them or write NA to have them filled",
          blank));
    }
    for (std::size_t column = first; column < end; ++column) {
      if (columns[column].is_text() && columns[column].numbers == 0) {
        layout_.notes.push_back(
            fmt::format("column {} holds text and is copied as it is", column + 1));
      } else {
        layout_.columns.push_back(column);
      }
    }
    // Where rows have labels, a row without one is a spacer.
    if (first > margin) {
      std::erase_if(layout_.rows, [&](std::size_t row) { return records_[row].used_width() == 0; });
    }
  }

  const std::vector<Record>& records_;
  const TableOptions& options_;
  std::size_t width_;
  TableLayout layout_;
};

}  // namespace

TableLayout find_layout(const std::vector<Record>& records, const TableOptions& options,
                        std::string_view name) {
  TableLayout layout;
  if (usual_width(records) > 0) layout = LayoutFinder(records, options).find(name);
  if (layout.rows.empty() || layout.columns.empty()) {
    throw Error("{} holds no table of numbers; give a CSV, TSV or .npy matrix", name);
  }
  return layout;
}

}  // namespace stemfill
