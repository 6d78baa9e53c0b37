#include "io/table/text_table.h"

#include <cmath>
#include <limits>

#include "io/text.h"

namespace stemfill {
namespace {

// A cell as a message can show it: short, and on one line.
std::string excerpt(std::string_view content) {
  constexpr std::size_t kLongest = 40;
  std::string text(first_letters(content, kLongest));
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return content.size() > kLongest ? text + "..." : text;
}

}  // namespace

TextTable::TextTable(std::string text, std::string name, const TableOptions& options)
    : text_(std::move(text)), name_(std::move(name)) {
  constexpr int kMost = std::numeric_limits<int>::max();
  require_range("`header`", options.header_rows.value_or(0), 0, kMost);
  require_range("`label_columns`", options.label_columns.value_or(0), 0, kMost);
  if (text_.find('\0') != std::string::npos) {
    throw Error("{} is a workbook, UTF-16 or other binary data; save it as CSV in UTF-8", name_);
  }
  const std::string_view body = without_byte_order_mark(text_);
  separator_ = find_separator(body);
  records_ = split_records(body, separator_);
  examples_ = settle_amounts(records_);
  layout_ = find_layout(records_, options, name_);

  values_.resize(std::ssize(layout_.rows), std::ssize(layout_.columns));
  decimal_mark_ = options.decimal_mark ? *options.decimal_mark : find_decimal_mark();
  for (Index row = 0; row < values_.rows(); ++row) {
    for (Index column = 0; column < values_.cols(); ++column) {
      values_(row, column) = read_cell(row, column);
    }
  }
}

std::string_view TextTable::content(Index row, Index column) const {
  return cell_content(records_[layout_.rows[row]].fields[layout_.columns[column]]);
}

std::string TextTable::number(Index row, Index column) const {
  const std::string_view cell = content(row, column);
  return examples_.contains(layout_.columns[column]) ? Amount(cell).number : std::string(cell);
}

Amount TextTable::example(Index column) const {
  const auto found = examples_.find(layout_.columns[column]);
  return Amount(found != examples_.end() ? found->second : "");
}

CellKind TextTable::kind(Index row, Index column) const {
  return records_[layout_.rows[row]].kind(layout_.columns[column]);
}

void TextTable::reject(Index row, Index column, std::string_view problem) const {
  const std::size_t field = layout_.columns[column];
  std::string heading;
  if (layout_.header_rows > 0 && records_[layout_.header_rows - 1].kind(field) == CellKind::kText) {
    const Record& header = records_[layout_.header_rows - 1];
    heading = fmt::format(" ({})", excerpt(cell_content(header.fields[field])));
  }
  throw Error("{}, row {}, column {}{}: '{}' {}", name_, layout_.rows[row] + 1, field + 1, heading,
              excerpt(content(row, column)), problem);
}

// The first number that only one mark can spell decides. Where all can be read both ways, "1.234"
// is a decimal if every cell looks like it, or if the separator is not the European semicolon.
DecimalMark TextTable::find_decimal_mark() const {
  std::optional<std::pair<Index, Index>> doubtful;
  bool has_comma = false;
  bool has_whole_numbers = false;
  for (Index row = 0; row < values_.rows(); ++row) {
    for (Index column = 0; column < values_.cols(); ++column) {
      if (kind(row, column) != CellKind::kNumber) continue;
      const std::string cell = number(row, column);
      if (cell.find_first_of(".,") == std::string_view::npos) {
        has_whole_numbers = true;
        continue;
      }
      if (!read_number(cell, DecimalMark::kComma)) return DecimalMark::kPoint;
      if (!read_number(cell, DecimalMark::kPoint)) return DecimalMark::kComma;
      has_comma = has_comma || cell.find(',') != std::string_view::npos;
      if (!doubtful) doubtful = {row, column};
    }
  }
  if (doubtful && (has_comma || (has_whole_numbers && separator_ == ';'))) {
    reject(doubtful->first, doubtful->second,
           "could be thousands or a decimal; give `decimal=point` or `decimal=comma`");
  }
  return DecimalMark::kPoint;
}

double TextTable::read_cell(Index row, Index column) const {
  if (kind(row, column) == CellKind::kText) {
    reject(
        row, column,
        "is not a number; correct or empty it, or set it aside with `header` or `label_columns`");
  }
  if (kind(row, column) != CellKind::kNumber) return std::numeric_limits<double>::quiet_NaN();
  const std::optional<double> value = read_number(number(row, column), decimal_mark_);
  if (!value) {
    reject(row, column,
           fmt::format("does not use the table's decimal {}; write all numbers one way",
                       name_of(kDecimalMarks, decimal_mark_)));
  }
  // Among percentages, 0.15 could be 15%.
  if (examples_.contains(layout_.columns[column]) && *value != 0 &&
      Amount(content(row, column)).unit.empty() && example(column).unit == "%") {
    reject(row, column, "lacks its column's percent sign; write all one way");
  }
  if (*value < 0) reject(row, column, "is negative; correct it, or empty it to have it filled");
  if (std::isinf(*value)) reject(row, column, "is infinite; empty it to have it filled");
  return *value;
}

std::string TextTable::text_with(const Eigen::ArrayXXd& filled,
                                 std::optional<char> separator) const {
  const char wanted = separator.value_or(separator_);
  std::vector<int> digits;
  std::vector<Amount> models;
  for (const auto column : filled.colwise()) {
    models.push_back(example(std::ssize(models)));
    digits.push_back(digits_between(column.minCoeff(), column.maxCoeff()));
  }
  std::string text;
  const char* copied = text_.data();
  Index row = 0;
  for (std::size_t record = 0; record < records_.size(); ++record) {
    const bool is_data = row < values_.rows() && layout_.rows[row] == record;
    Index column = 0;
    for (std::size_t position = 0; const std::string_view field : records_[record].fields) {
      const std::string_view gap(copied, field.data() - copied);
      text += position > 0 && wanted != separator_ ? std::string_view(&wanted, 1) : gap;
      const bool is_cell =
          is_data && column < values_.cols() && layout_.columns[column] == position;
      if (is_cell && filled(row, column) != values_(row, column)) {
        const std::string fill = spell_number(filled(row, column), decimal_mark_, digits[column]);
        const Amount& model = models[column];
        text += quoted_field(std::string(model.before).append(fill).append(model.after), wanted);
      } else if (wanted != separator_ && field.find('"') == std::string_view::npos) {
        text += quoted_field(field, wanted);
      } else {
        text += field;
      }
      copied = field.data() + field.size();
      column += is_cell ? 1 : 0;
      ++position;
    }
    row += is_data ? 1 : 0;
  }
  return text.append(copied, text_.data() + text_.size());
}

}  // namespace stemfill
