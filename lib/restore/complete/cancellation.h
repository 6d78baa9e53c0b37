#pragma once

#include "stemfill/core/array.h"

namespace stemfill {

/// The gain of `stem` over `others`, if masks cut both from one mixture; 1 if none stands out. It
/// needs no knowledge of their STFT.
///
/// What a mask smears into one stem is missing from the others. So where the mixture is faint, as
/// before an attack or between partials, the stems are in antiphase and were equally loud. Each
/// patch of their spectrograms with the mean cosine c votes for its ratio of levels, with the
/// weight max(0, log(0.15 / (1 + c))).
double gain_by_cancellation(const Signal& stem, const Signal& others);

}  // namespace stemfill
