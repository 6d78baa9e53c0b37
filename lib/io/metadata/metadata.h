#pragma once

#include <optional>

#include "io/file_map.h"
#include "io/metadata/formats.h"
#include "stemfill/io/audio_format.h"

namespace stemfill {

/// The speakers that the channels are for.
struct Speakers {
  /// WAV's channel mask: a bit for each speaker, in the order of the channels. 0: none is named.
  std::uint64_t mask = 0;
  bool is_ambisonic = false;
  /// They are named, but in an order that no mask can state.
  bool is_out_of_order = false;

  /// Whether a file that names no speakers would be taken to mean others.
  [[nodiscard]] bool needs_stating(std::ptrdiff_t channels) const;
};

/// What the format chunk of a WAV file says.
Speakers wav_speakers(const File& file, const FileMap& map);

/// What a file says about its sound, to be carried over to the files made from it.
struct AudioMetadata {
  AudioMetadata() = default;
  /// Reads the chunks. The speakers of FLAC without a mask, and of AIFF and CAF with a named
  /// layout, are left to the caller.
  AudioMetadata(const File& file, const FileMap& map);

  /// The container that `chunks` fit into as they are.
  std::optional<Container> container;
  /// All but those that describe the samples' encoding or values.
  Chunks chunks;
  Description description;
  Speakers speakers;
  /// What is lost even in the same container.
  Losses strays;

  /// For a file in the same container, the chunks as they are; for another, what maps to it.
  /// Sets `lost` to the rest.
  [[nodiscard]] Chunks chunks_for(Container target, std::ptrdiff_t channels, Losses& lost) const;
};

}  // namespace stemfill
