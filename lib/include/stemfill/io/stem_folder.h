#pragma once

#include <optional>
#include <vector>

#include "stemfill/io/file.h"

namespace stemfill {

/// Whether `path` is named like an audio file, in any letter case, readable by us or not.
bool has_audio_extension(const Path& path);

struct StemFiles {
  std::vector<Path> stems;      ///< sorted by name
  std::optional<Path> mixture;  ///< the file named `mixture`, if any
};

/// The audio files directly in `folder`, which may be none. Hidden files, cover art and the like
/// are passed over.
StemFiles list_stems(const Path& folder);

/// What a command line means by files and folders of stems. Throws if a folder holds none.
StemFiles gather_stems(const std::vector<Path>& operands);

/// Takes `mixture` out of `stems`, where it lies among them under another name.
void leave_out(const Path& mixture, std::vector<Path>& stems);

}  // namespace stemfill
