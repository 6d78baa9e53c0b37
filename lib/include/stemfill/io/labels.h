#pragma once

// Audacity's label files. Each label is a line of start, end and text, separated by tabs. A line
// that begins with a backslash gives the lowest and highest frequency of the label above it.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stemfill {

/// In Hz.
struct FrequencyBand {
  double low = 0;
  double high = 0;

  bool operator==(const FrequencyBand&) const = default;
};

struct Label {
  double start = 0;  ///< seconds
  double end = 0;    ///< seconds; the same as `start` for a point
  std::string text{};
  /// An edge that the file leaves open is 0 or infinite.
  std::optional<FrequencyBand> band{};

  bool operator==(const Label&) const = default;
};

/// The labels in `text`, which messages call `name`.
///
/// Also reads what editors and spreadsheets make of such a file: spaces, semicolons or commas for
/// tabs, decimal commas, times as h:mm:ss.sss, any line ends, blank lines and a heading, which may
/// put the start, the end or duration, and the text in other columns, as REAPER's does. Throws,
/// naming the line, on anything else.
std::vector<Label> parse_labels(std::string_view text, std::string_view name);

/// As Audacity writes them: to a microsecond, which is less than a sample at any rate.
std::string format_labels(const std::vector<Label>& labels);

}  // namespace stemfill
