#pragma once

#include "score/scenario.h"

namespace stemfill {

/// One system's scenario, and the summary that is to hear of it.
struct Entry {
  Scenario scenario;
  ScoreSummary* summary;
};

/// Whether the two have the same references and baseline.
bool can_share_work(const Scenario& one, const Scenario& other);

/// Pairs and measures the stems of entries that can share their work, and adds them and the notes
/// to each summary, whose variant, metrics and windows are set. A stem replaces an earlier one of
/// the same reference.
void compare(const std::vector<Entry>& entries, const ScoreOptions& options,
             const Progress& progress);

}  // namespace stemfill
