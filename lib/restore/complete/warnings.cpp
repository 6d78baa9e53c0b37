#include "restore/complete/warnings.h"

namespace stemfill {

void explain_unchanged(const CompleteInputs& inputs, CompleteSummary& summary) {
  constexpr double kHalfPercent = 0.005;
  if (summary.unchanged < kHalfPercent) return;
  if (!summary.stft) {
    summary.warnings.emplace_back(
        "found no holes: the stems are clean, or soft ones were to be kept, so they pass through "
        "unchanged. If "
        "they were cut with an unusual STFT, give its `window_size` and `hop`. A mixture must have "
        "the level and timing of the stems");
  } else {
    const bool is_lone = inputs.stems.size() == 1 && inputs.mixture == nullptr;
    summary.warnings.push_back(
        fmt::format("{:.0f}% of the audio passes through unchanged: {}", 100 * summary.unchanged,
                    is_lone ? "at this STFT, a stem cannot be improved without its `mixture`"
                            : "no holes show there"));
  }
}

}  // namespace stemfill
