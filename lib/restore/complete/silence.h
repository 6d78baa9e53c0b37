#pragma once

#include <span>

#include "stemfill/core/array.h"

namespace stemfill {

/// Fades each stem's correction out where a channel of that stem is silent but for any dither, as
/// when it was muted. Corrections that summed to zero still do.
void keep_silence(std::span<const Samples> stems, std::span<Samples> corrections, int rate);

}  // namespace stemfill
