#pragma once

#include <cstdint>
#include <vector>

#include "io/file_map.h"

namespace stemfill {

/// Core Audio's layout that is given as a bitmap, whose bits are those of WAV's mask.
constexpr std::uint64_t kBitmapLayout = 1 << 16;

/// The speakers that the channels are for.
struct Speakers {
  /// WAV's channel mask: a bit for each speaker, in the order of the channels. 0: none is named.
  std::uint64_t mask = 0;
  bool is_ambisonic = false;
  /// They are named, but no mask can state them.
  bool is_exotic = false;
  /// The file's channel for each bit of the mask; empty if the file has them in that order.
  std::vector<std::ptrdiff_t> order{};

  /// Whether a file that names no speakers would be taken to mean others.
  [[nodiscard]] bool needs_stating(std::ptrdiff_t channels) const;
};

/// What a WAV, AIFF or CAF file says.
Speakers read_speakers(const File& file, const FileMap& map);

}  // namespace stemfill
