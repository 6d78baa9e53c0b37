#include "example_file.h"

#include "core/numbers.h"
#include "stemfill/core/names.h"

namespace stemfill::app {
namespace {

// Seconds, or M:SS or H:MM:SS.
std::optional<double> parse_time(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return parse_number<double>(text);
  const auto minutes = parse_time(text.substr(0, colon));
  const auto seconds = parse_number<double>(text.substr(colon + 1));
  return minutes && seconds ? std::optional(60 * *minutes + *seconds) : std::nullopt;
}

// START-END, or START- for all from there.
std::optional<TimeRange> parse_range(std::string_view text) {
  const std::size_t dash = text.find('-');
  if (dash == std::string_view::npos) return std::nullopt;
  const auto start = parse_time(text.substr(0, dash));
  const auto end = dash + 1 == text.size() ? TimeRange().end : parse_time(text.substr(dash + 1));
  return start && end ? std::optional(TimeRange{*start, *end}) : std::nullopt;
}

}  // namespace

ExampleFile parse_example(const std::string& text) {
  const std::size_t sign = text.find('=');
  std::error_code ignored;
  const bool is_named = sign != std::string::npos && !std::filesystem::exists(text, ignored);
  ExampleFile example = is_named ? ExampleFile{text.substr(0, sign), text.substr(sign + 1)}
                                 : ExampleFile{Path(text).stem(), text};
  if (example.path.empty()) throw UsageError("--example '{}' names no file; write NAME=FILE", text);
  if (example.name.empty() || example.name.starts_with('.') ||
      example.name.find('/') != std::string::npos || lower_case(example.name) == "mixture") {
    throw UsageError(
        "--example '{}' cannot name a stem '{}'; write NAME=FILE with a plain file name other than "
        "'mixture'",
        text, example.name);
  }
  if (is_named && !exists(example.path, ignored))
    example.range = parse_range(example.path.string());
  return example;
}

}  // namespace stemfill::app
