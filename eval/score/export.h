#pragma once

// Scores for programs to read. docs/score.md describes the formats.

#include "score/data_set.h"

namespace stemfill {

/// An undefined score is null, with its reason; an infinite one is "inf" or "-inf".
std::string scores_json(const DataSetScores& results);

/// One row for each stem of each track. An undefined score is an empty field.
std::string scores_csv(const DataSetScores& results);
/// One row for each window of each stem of each track.
std::string windows_csv(const DataSetScores& results);

/// A track's windows as museval writes them, with NaN for undefined and infinite scores.
std::string museval_json(const ScoreSummary& summary);
/// Where museval's EvalStore looks for them inside a folder: test/TRACK.json.
Path museval_path(const Path& track_name);

}  // namespace stemfill
