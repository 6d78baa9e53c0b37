#pragma once

#include <optional>

#include "restore/complete/excerpt.h"
#include "stemfill/core/progress.h"

namespace stemfill {

constexpr Index kSmallestSizeToSearch = 256;
constexpr Index kLargestSizeToSearch = 16384;

/// The STFT whose binary mask cut the stem from the mixture, or nothing if there is none.
///
/// What `known` leaves open is searched: every window, periodic or symmetric; powers of two from
/// 256 to 16384; overlaps of 1/2, 3/4 and 7/8; any offset.
std::optional<StftSettings> find_stft(const StemExcerpt& excerpt, const StftOptions& known,
                                      const Progress& progress = {});

}  // namespace stemfill
