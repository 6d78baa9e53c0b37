#pragma once

#include "report/report.h"

namespace stemfill::report {

constexpr std::size_t kMostPlayedSystems = 6;

/// One track: its `tables`, and each stem beside its reference and baseline. `inputs` are those of
/// the study's first systems, and have to outlive the report. `options` are the study's, with
/// `curves` set.
Report track_report(const Study& study, std::vector<ScoreTable> tables,
                    const std::vector<ScoreInputs>& inputs, const ScoreOptions& options);

/// A data set: box plots with `metric` first, its `tables`, and the scores track by track.
Report data_set_report(const Study& study, std::vector<ScoreTable> tables, Metric metric);

}  // namespace stemfill::report
