#pragma once

#include "report/report.h"

namespace stemfill::report {

/// One track: its scores, and each stem beside its reference and baseline. `results` must come from
/// these inputs, which have to outlive the report, and these options, with `curves` set.
Report track_report(const DataSetScores& results, const ScoreInputs& inputs,
                    const ScoreOptions& options);

/// A data set: its scores, overall and track by track, without sound.
Report data_set_report(const DataSetScores& results);

}  // namespace stemfill::report
