#pragma once

#include "restore/complete/block_completion.h"

namespace stemfill {

/// Completes stems that `cut` explains, block by block, and writes each in `shape` to its sink.
/// `options.add_up` needs a mixture.
CompletionCounts fill_holes(const CompleteInputs& inputs, const AudioShape& shape,
                            const MaskCut& cut, const CompleteOptions& options,
                            const AudioSinks& sinks, const Progress& progress);

}  // namespace stemfill
