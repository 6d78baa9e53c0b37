#pragma once

#include <optional>
#include <vector>

#include "stemfill/io/file.h"

namespace stemfill {

/// Whether `path` is named like an audio file, in any letter case, readable by us or not.
bool has_audio_extension(const Path& path);

/// Whether the file is named `mixture`, in any letter case and with any extension.
bool is_named_mixture(const Path& path);

/// The audio files directly in `folder`, sorted by name; there may be none. Hidden files, cover art
/// and the like are passed over.
std::vector<Path> list_audio_files(const Path& folder);

struct StemFiles {
  std::vector<Path> stems;      ///< sorted by name
  std::optional<Path> mixture;  ///< the file named `mixture`, if any
};

/// The same as stems and mixture. Throws if two are named as the mixture.
StemFiles list_stems(const Path& folder);

/// What a command line means by files and folders of stems. Throws if a folder holds none.
StemFiles gather_stems(const std::vector<Path>& operands);

/// Takes `mixture` out of `stems`, where it lies among them under another name.
void leave_out(const Path& mixture, std::vector<Path>& stems);

}  // namespace stemfill
