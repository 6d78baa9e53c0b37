#include "io/table/records.h"

#include <algorithm>

namespace stemfill {
namespace {

// In order of preference: "1,5;2,5" splits into numbers at its commas too.
constexpr std::string_view kSeparators = "\t;,| ";
constexpr std::size_t kSeparatorSample = 1 << 18;

// Past the closing quote of a field that starts at `start`; `start` if it is not quoted.
std::size_t skip_quoted(std::string_view text, std::size_t start) {
  std::size_t at = text.find_first_not_of(' ', start);
  if (at == std::string_view::npos || text[at] != '"') return start;
  for (; at < text.size() && text[at] == '"'; ++at) {
    at = text.find('"', at + 1);
    if (at == std::string_view::npos) return start;
  }
  return at;
}

// Takes one record and its line end off the front of `text`.
Record take_record(std::string_view& text, char separator) {
  const auto at_line_end = [&](std::size_t at) {
    return at == text.size() || text[at] == '\n' || text[at] == '\r';
  };
  const auto skip_separating_spaces = [&](std::size_t at) {
    return separator == ' ' ? std::min(text.size(), text.find_first_not_of(' ', at)) : at;
  };
  Record record;
  std::size_t at = skip_separating_spaces(0);
  for (;; ++at) {
    const std::size_t start = skip_separating_spaces(at);
    at = skip_quoted(text, start);
    while (!at_line_end(at) && text[at] != separator) ++at;
    record.fields.push_back(text.substr(start, at - start));
    record.kinds.push_back(cell_kind(cell_content(record.fields.back())));
    if (const std::size_t next = skip_separating_spaces(at); at_line_end(next)) {
      at = next;
      break;
    }
  }
  text.remove_prefix(at);
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return record;
}

std::size_t bytes_in_numbers(std::string_view text, char separator) {
  std::size_t bytes = 0;
  for (const Record& record : split_records(text, separator)) {
    if (record.fields.size() == 1) continue;
    for (std::size_t column = 0; column < record.fields.size(); ++column) {
      if (record.kinds[column] != CellKind::kText) bytes += record.fields[column].size();
    }
  }
  return bytes;
}

}  // namespace

std::size_t Record::count(CellKind wanted) const { return std::ranges::count(kinds, wanted); }

std::size_t Record::used_width() const {
  std::size_t width = kinds.size();
  while (width > 0 && kinds[width - 1] == CellKind::kBlank) --width;
  return width;
}

std::vector<Record> split_records(std::string_view text, char separator) {
  std::vector<Record> records;
  while (!text.empty()) records.push_back(take_record(text, separator));
  return records;
}

std::map<std::size_t, std::string_view> settle_amounts(std::vector<Record>& records) {
  struct Column {
    std::string_view example;
    std::vector<Record*> holders;
    std::size_t holes = 0;
    bool is_uniform = true;
  };
  std::map<std::size_t, Column> columns;  // each from its first amount on
  for (Record& record : records) {
    for (std::size_t place = 0; place < record.kinds.size(); ++place) {
      const CellKind kind = record.kinds[place];
      if (kind != CellKind::kAmount && !columns.contains(place)) continue;
      Column& column = columns[place];
      if (kind == CellKind::kAmount) {
        const std::string_view content = cell_content(record.fields[place]);
        if (column.holders.empty()) column.example = content;
        column.holders.push_back(&record);
        const Amount amount(content);
        column.is_uniform &=
            amount.unit == Amount(column.example).unit && !amount.number.starts_with('-');
      } else {
        column.is_uniform &= kind == CellKind::kBlank || kind == CellKind::kMissing;
        ++column.holes;
      }
    }
  }
  std::map<std::size_t, std::string_view> examples;
  for (const auto& [place, column] : columns) {
    const bool is_data = place > 0 && column.is_uniform &&
                         column.holders.size() > std::max<std::size_t>(column.holes, 1);
    if (is_data) examples[place] = column.example;
    for (Record* row : column.holders)
      row->kinds[place] = is_data ? CellKind::kNumber : CellKind::kText;
  }
  return examples;
}

char find_separator(std::string_view text) {
  constexpr std::string_view kExcelLine = "sep=";
  for (const char separator : kSeparators) {
    if (text.starts_with(std::string(kExcelLine) + separator)) return separator;
  }
  char best = ',';
  std::size_t most = 0;
  for (const char separator : kSeparators) {
    const std::size_t bytes = bytes_in_numbers(text.substr(0, kSeparatorSample), separator);
    if (bytes > most) best = separator;
    most = std::max(most, bytes);
  }
  return best;
}

std::string quoted_field(std::string_view text, char separator) {
  if (text.find_first_of(std::string{separator, '"', '\r', '\n'}) == std::string_view::npos) {
    return std::string(text);
  }
  std::string field = "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

std::string csv_name(const std::string& name) {
  const bool is_formula = name.find_first_of("=+-@\t\r") == 0;
  return quoted_field(is_formula ? "'" + name : name, ',');
}

}  // namespace stemfill
