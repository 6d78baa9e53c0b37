#pragma once

#include "stemfill/core/array.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill {

/// For each stem, the lead that it needed to win a bin, as a share of the mixture's magnitude. With
/// a local criterion of 6 dB (Brungart, Chang, Simpson and Wang 2006) it is about 0.4 for a tonal
/// target, and twice that for noise. That of the rest is the negative.
///
/// A mixture vanishes only where its sources cancel, and so are equally loud. A fair mask gives
/// those bins to either side alike, whatever the sources' levels, and a biased one gives them to
/// the side that it favours. So the measure D is the stem's share of losses less that of wins,
/// among bins far below their eight neighbours. A bin also follows its neighbours' winner; to
/// cancel that, the bins with k of them won count as much as those with k lost. The bias is
///
///   D / (1 + (chance / D)^4)
Signal biases_of(const Grid& winner, const Grid& magnitude, const StftSettings& grid, Index stems);

}  // namespace stemfill
