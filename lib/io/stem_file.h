#pragma once

// Native Instruments' stem files, in which MUSDB18 comes: an MP4 of a mixture and four stems.
// One stands for a folder, and its tracks have paths such as "Song.stem.mp4/drums.m4a".

#include <vector>

#include "stemfill/io/file.h"

namespace stemfill {

constexpr int kStemFileTracks = 5;

/// Whether `path` is a file that is named like one.
bool is_stem_file(const Path& path);

/// The paths of its tracks in their order, the mixture first. The stems have the names that the
/// file gives, in lower case, or else MUSDB18's.
std::vector<Path> stem_file_tracks(const Path& path);

/// The stem file, for the path of a track; otherwise `path` itself.
Path file_holding(const Path& path);

/// Which track such a path means, whatever its extension. Throws if there is none of that name.
int stem_track(const Path& path);

}  // namespace stemfill
