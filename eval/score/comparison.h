#pragma once

#include "score/scenario.h"

namespace stemfill {

/// Pairs and measures the stems of one scenario, and adds them and its notes to `summary`, whose
/// variant, metrics and windows are set. A stem replaces an earlier one of the same reference.
void compare(const Scenario& scenario, const ScoreOptions& options, ScoreSummary& summary,
             const Progress& progress);

}  // namespace stemfill
