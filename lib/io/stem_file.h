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

/// For the path of such a track, or of any file's, as in "film.mkv/track2", the file; otherwise
/// `path` itself.
Path file_holding(const Path& path);

/// Which track such a path means, from 0 and whatever its extension. Throws if there is none of
/// that name.
int track_of(const Path& path);

}  // namespace stemfill
