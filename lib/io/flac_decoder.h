#pragma once

// FLAC through libFLAC. Starting FFmpeg takes longer than decoding a minute of FLAC, and data sets
// hold thousands of shorter files; libsndfile hides damage and refuses some bit depths.

#include <array>

#include "io/file_map.h"
#include "stemfill/io/audio.h"

namespace stemfill {

/// The speakers of 1 to 8 channels, as WAV's masks, where no tag names others: RFC 9639, 9.1.3.
constexpr std::array<std::uint64_t, 8> kFlacChannelMasks{0x4,   0x3,   0x7,   0x33,
                                                         0x607, 0x60f, 0x70f, 0x63f};

struct DecodedFlac {
  /// Interleaved 32-bit integers at full scale, in the machine's byte order.
  File samples = File::scratch();
  AudioShape shape{};
  unsigned bits = 0;
  bool is_cut_short = false;
};

/// Decodes to the end of the file, through any joins. Throws if a frame is damaged, or if the rate
/// or the channels change.
DecodedFlac decode_flac(const File& file, const FileMap& map);

}  // namespace stemfill
