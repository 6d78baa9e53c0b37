#pragma once

#include "restore/complete/split.h"

namespace stemfill {

/// The files must have one rate. `masks` may be null.
Split find_split(const CompleteInputs& given, const AudioShape& shape,
                 const CompleteOptions& options, const GivenMasks* masks, const Progress& progress);

}  // namespace stemfill
