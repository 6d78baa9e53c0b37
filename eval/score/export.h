#pragma once

// Scores for programs to read. docs/score.md describes the formats.

#include "score/findings.h"

namespace stemfill {

/// An undefined score is null, with its reason; an infinite one is "inf" or "-inf".
std::string scores_json(const Study& study, const Findings& findings);

/// A track's windows as museval writes them, with NaN for undefined and infinite scores.
std::string museval_json(const ScoreSummary& summary);
/// Where museval's EvalStore looks for them inside a folder: test/TRACK.json.
Path museval_path(const Path& track_name);

}  // namespace stemfill
