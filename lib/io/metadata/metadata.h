#pragma once

#include <optional>

#include "io/file_map.h"
#include "io/metadata/formats.h"
#include "io/speakers.h"
#include "stemfill/io/audio_format.h"

namespace stemfill {

/// What a file says about its sound, to be carried over to the files made from it.
struct AudioMetadata {
  AudioMetadata() = default;
  /// Reads the chunks. Speakers that they do not name are left to the caller.
  AudioMetadata(const File& file, const FileMap& map);

  /// Fills what is still missing from an APE tag at the end of the file, if there is one.
  void add_ape_tag(const File& file);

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
