#include "stemfill/io/labels.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <regex>

#include "io/table/records.h"
#include "io/text.h"
#include "stemfill/core/error.h"

namespace stemfill {
namespace {

constexpr std::string_view kBlanks = " \t,;|\"";
constexpr double kOpenEdge = -1;  // Audacity's mark for a frequency that is not set

/// Two numbers, and what follows them.
struct Pair {
  double first;
  double second;
  std::string_view rest;
};

/// Takes the text up to the next `separator`, and the separator, from `line`.
std::string_view take_field(std::string_view& line, char separator) {
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  const std::string_view field = line.substr(0, line.find(separator));
  line.remove_prefix(std::min(field.size() + 1, line.size()));
  return field;
}

std::optional<double> finite_number(std::string_view field) {
  const std::string_view content = cell_content(field);
  // No label needs thousands set apart, so a comma is a decimal mark.
  const bool has_comma = content.find(',') != std::string_view::npos;
  if (content.find(' ') != std::string_view::npos) return std::nullopt;
  const auto value = read_number(content, has_comma ? DecimalMark::kComma : DecimalMark::kPoint);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

/// In seconds, from those or from a clock's "m:ss.sss" or "h:mm:ss.sss".
std::optional<double> time_in(std::string_view field) {
  static const std::regex kClock(R"((?:(\d{1,3}):)?(\d{1,5}):([0-5]\d(?:[.,]\d{1,12})?))");
  const std::string content(cell_content(field));
  std::smatch parts;
  if (!std::regex_match(content, parts, kClock)) return finite_number(content);
  double seconds = 0;
  for (const int part : {1, 2, 3}) {
    seconds = 60 * seconds + finite_number(parts.str(part)).value_or(0);
  }
  return seconds;
}

std::optional<Pair> split_pair(std::string_view line) {
  for (const char separator : {'\t', ';', '|', ' ', ','}) {
    std::string_view rest = line;
    const std::string_view first = take_field(rest, separator);
    const std::string_view second = take_field(rest, separator);
    const auto start = time_in(first);
    const auto end = time_in(second);
    if (!start || !end) continue;
    // "1,5,2,5" could be two times with decimal commas, or two whole seconds and a text.
    const bool has_points =
        first.find('.') != std::string_view::npos || second.find('.') != std::string_view::npos;
    if (separator == ',' && !has_points && time_in(rest.substr(0, rest.find(',')))) break;
    // Spreadsheets pad short rows with separators.
    rest = rest.substr(0, rest.find_last_not_of(separator) + 1);
    return Pair{*start, *end, cell_content(rest)};
  }
  return std::nullopt;
}

/// Whether `line` starts with a cell such as #REF!, #NAME? or #N/A, in any language.
bool has_spreadsheet_error(std::string_view line) {
  line.remove_prefix(line.find_first_not_of(kBlanks));
  const std::string_view cell = line.substr(0, line.find_first_of(kBlanks));
  if (cell.starts_with("Err:")) return true;
  return cell.size() > 2 && cell.starts_with('#') && lower_case(cell) != cell &&
         std::ranges::none_of(cell, [](char c) { return 'a' <= c && c <= 'z'; }) &&
         (cell.find_first_of("!?/") != std::string_view::npos || cell == "#NV");
}

/// Whether `line` may be a title or a header, and not a label with a slip in it.
bool is_heading(std::string_view line) {
  for (int field = 0; field < 2; ++field) {
    line.remove_prefix(std::min(line.find_first_not_of(kBlanks), line.size()));
    const std::string_view word = line.substr(0, line.find_first_of(kBlanks));
    if (word.find_first_of("0123456789") <= (field == 0 ? 1U : 0U)) return false;
    line.remove_prefix(std::min(line.find_first_of("\t;,"), line.size()));
  }
  return true;
}

/// The words of a column's name, run together, but for those that only say that it is in seconds.
std::string without_seconds(std::string_view name) {
  static const std::regex kSeconds("time|\\b(t|s|secs?|seconds)\\b|[^a-z]");
  std::string words = lower_case(cell_content(name));
  std::ranges::replace(words, '_', ' ');
  return std::regex_replace(words, kSeconds, "");
}

/// Where a heading puts the parts of a label.
class NamedColumns {
 public:
  /// Nothing unless `heading` names a start and an end or duration, in other places than
  /// Audacity's.
  static std::optional<NamedColumns> in(std::string_view heading) {
    for (const char separator : {'\t', ';', '|', ',', ' '}) {
      const NamedColumns columns(heading, separator);
      if (!columns.start_ || (!columns.end_ && !columns.duration_)) continue;
      if (columns.start_ == 0 && columns.end_ == 1) break;
      // Spaces also part the words of one name, or of a title.
      if (separator != ' ' || columns.end_ == *columns.start_ + 1) return columns;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Label> read(std::string_view line) const {
    const auto fields = split_records(line, separator_).front().fields;
    const auto field = [&](Place place, std::string_view if_blank = "") {
      const auto content = place && *place < fields.size() ? cell_content(fields[*place]) : "";
      return content.empty() ? if_blank : content;
    };
    if (fields.size() <= (end_ ? end_ : duration_)) return std::nullopt;
    // A marker's end and duration are blank.
    const bool has_end = !field(end_).empty();
    const auto start = time_in(field(start_));
    const auto second = time_in(has_end ? field(end_) : field(duration_, "0"));
    if (!start || !second || !std::isfinite(*start + *second)) return std::nullopt;
    return Label{*start, has_end ? *second : *start + *second, std::string(field(text_))};
  }

 private:
  using Place = std::optional<std::size_t>;

  NamedColumns(std::string_view heading, char separator) : separator_(separator) {
    const auto names = split_records(heading, separator).front().fields;
    const auto find = [&](std::initializer_list<std::string_view> words) -> Place {
      const auto found = std::ranges::find_if(names, [&](std::string_view name) {
        return std::ranges::count(words, without_seconds(name)) > 0;
      });
      return found != names.end() ? Place(found - names.begin()) : std::nullopt;
    };
    start_ = find({"start", "begin", "onset"});
    end_ = find({"end", "stop", "offset"});
    duration_ = find({"duration", "length"});
    text_ = find({"label", "text", "name", "type"});
  }

  char separator_;
  Place start_;
  Place end_;
  Place duration_;
  Place text_;
};

std::optional<Label> plain_label(std::string_view line) {
  const auto times = split_pair(line);
  if (!times) return std::nullopt;
  return Label{times->first, times->second, std::string(times->rest)};
}

/// Adds what `line` says to `labels`. Returns what is wrong with it, if anything.
std::string_view add_line(std::string_view line, const std::optional<NamedColumns>& columns,
                          std::vector<Label>& labels) {
  const std::size_t first = line.find_first_not_of(" \t\"");
  if (line[first] != '\\') {
    const auto label =
        columns ? columns->read(line) : plain_label(line.substr(line.find_first_not_of(" \t")));
    if (!label && columns) {
      return "must give times where the heading says, in seconds or h:mm:ss, not beats or frames";
    }
    if (!label) return "must begin with a start and an end in seconds";
    if (label->end < label->start) return "ends before it starts";
    labels.push_back(*label);
    return {};
  }

  line.remove_prefix(first + 1);
  if (line.starts_with('"')) line.remove_prefix(1);
  const auto edges = split_pair(line.substr(std::min<std::size_t>(1, line.size())));
  if (!edges) return "must give two frequencies in Hz after its backslash";
  if (labels.empty() || labels.back().band) return "gives frequencies, but follows no label";
  const FrequencyBand band{
      std::max(edges->first, 0.0),
      edges->second < 0 ? std::numeric_limits<double>::infinity() : edges->second};
  if (band.high < band.low) return "has its high frequency below its low one";
  labels.back().band = band;
  return {};
}

}  // namespace

std::vector<Label> parse_labels(std::string_view text, std::string_view name) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error("{} is UTF-16 or binary data; export the labels as text in UTF-8", name);
  }
  text = without_byte_order_mark(text);
  std::vector<Label> labels;
  bool has_heading = false;
  std::optional<NamedColumns> columns;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    if (line.find_first_not_of(kBlanks) == std::string_view::npos) continue;
    if (has_spreadsheet_error(line)) {
      throw Error("{}, line {} has a spreadsheet's error where a time should be", name, number);
    }
    if (line.starts_with('#')) {
      // A comment, unless it is REAPER's heading.
      const bool is_reapers = line.find_first_of(",;\t") == 1 && lower_case(line).find("name") == 2;
      if (is_reapers && labels.empty() && !columns) columns = NamedColumns::in(line);
      continue;
    }

    const std::string_view problem = add_line(line, columns, labels);
    if (problem.empty()) continue;
    const auto named = NamedColumns::in(line);
    if (!labels.empty() || (!named && (columns || !is_heading(line)))) {
      throw Error("{}, line {} {}", name, number, problem);
    }
    columns = named;
    has_heading = true;
  }
  if (labels.empty() && has_heading) {
    throw Error("{} holds no labels; each is a line of start and end in seconds", name);
  }
  return labels;
}

std::string format_labels(const std::vector<Label>& labels) {
  std::string text;
  for (const Label& label : labels) {
    text += fmt::format("{:.6f}\t{:.6f}\t{}\n", label.start, label.end, label.text);
    if (!label.band) continue;
    const auto [low, high] = *label.band;
    text += fmt::format("\\\t{:.6f}\t{:.6f}\n", low, std::isinf(high) ? kOpenEdge : high);
  }
  return text;
}

}  // namespace stemfill
