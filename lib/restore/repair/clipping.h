#pragma once

#include "restore/repair/detection.h"
#include "restore/repair/survey.h"

namespace stemfill {

/// Decides on the rails of each channel, and finds the samples on them. Adds one to `tally` for
/// each of the survey's chunks.
Faults find_clipping(const Survey& survey, const DetectionOptions& options, Tally& tally);

}  // namespace stemfill
