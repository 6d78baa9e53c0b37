#pragma once

// WAVs of four-byte samples whose headers do not say what the bytes hold.

#include "io/file_map.h"

namespace stemfill {

enum class WavWords {
  kAsStated,
  kFloats16,  ///< Cool Edit's "16.8": floats with a full scale of 2^15, marked as integers
  kFloats24,  ///< its "24.0", with 2^23
  kUpper,     ///< 24 bits in the upper three bytes, as the format prescribes
  kLower,     ///< in the lower three, as `arecord -f S24_LE` writes them
  kPacked,    ///< 24 bits in three bytes, though the header states four
  kEither,    ///< only the middle two bytes are used, so the level is in doubt by 48 dB
};

/// Reads as much of the sound as it takes to tell, and none if the header is plain.
WavWords find_wav_words(const File& file, const FileMap& map);

}  // namespace stemfill
