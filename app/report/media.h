#pragma once

// Pictures and sounds as data: URIs.

#include <string>

#include "report/spectrogram.h"

namespace stemfill::report {

/// A PNG in the sequential colours, for positions from 0 to 1. Row 0 is at the bottom.
std::string picture_uri(const Grid& positions);

/// A PNG that tints the marked pixels and is clear elsewhere.
std::string tint_uri(const Marks& marks);

/// 16-bit FLAC of samples within ±1. A lossy codec would add holes and warble of its own.
std::string sound_uri(const Samples& samples, int rate);

}  // namespace stemfill::report
