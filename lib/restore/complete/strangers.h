#pragma once

// A stranger is a file among masked stems that their masks did not cut: an overdub, a click track,
// a reference, or a stem of another pass. The others fit their masks better without it.

#include <optional>
#include <vector>

#include "restore/complete/identification.h"

namespace stemfill {

/// The likeliest strangers among the `placed` stems, each judged without those before it. Without a
/// `cut`, the others must come nearer to masks of any kind. Only the `suspects` are tried.
std::vector<Index> find_strangers(const AudioSources& placed, const AudioShape& shape,
                                  const std::optional<MaskCut>& cut,
                                  const std::vector<bool>& suspects);

/// Whether the stems come far nearer to masks of any kind, with any floor, against their own sum
/// than against their mixture.
bool is_mixture_stranger(const CompleteInputs& placed, const AudioShape& shape,
                         const Contest& contest);

}  // namespace stemfill
