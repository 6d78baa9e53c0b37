#pragma once

// Measures over pieces that are spread through a recording, so that its length costs nothing.

#include <vector>

#include "stemfill/core/interval.h"
#include "stemfill/io/audio.h"

namespace stemfill {

/// Pieces of `range`, in order: all of it, or about 1.5 million samples.
Intervals spread_pieces(Interval range);

/// The Gram matrix of `sources` over such pieces, after a low-pass filter, since separators and
/// codecs drop the top of the spectrum.
Eigen::MatrixXd inner_products(const AudioSources& sources, Interval range);

/// The share of what `stems` leave of `mixture` that is a mix of their own channels, likewise.
double remixed_share(const AudioSources& stems, const AudioSource& mixture, Interval range);

}  // namespace stemfill
