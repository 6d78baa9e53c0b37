#pragma once

#include <optional>
#include <vector>

#include "stemfill/io/file.h"

namespace stemfill {

/// Whether `path` is named like an audio file, in any letter case.
bool has_audio_extension(const Path& path);

/// Whether the file is named `mixture`, in any letter case and with any extension.
bool is_named_mixture(const Path& path);

/// Whether `path` is a folder, or a stem file. "Song.stem.mp4" stands for a folder that holds
/// mixture.m4a, drums.m4a and so on, here and for AudioReader.
bool is_folder(const Path& path);

/// The name of a file without its extension, or of a folder: "Song" for "Song.stem.mp4" too.
Path title_of(const Path& path);

/// The audio files directly in `folder`, sorted by name; there may be none. Hidden files, cover art
/// and the like are passed over.
std::vector<Path> list_audio_files(const Path& folder);

/// Those of list_audio_files(), and the videos and stem files.
std::vector<Path> list_recordings(const Path& folder);

struct StemFiles {
  std::vector<Path> stems;      ///< sorted by name
  std::optional<Path> mixture;  ///< the file named `mixture`, if any
};

/// The files of list_audio_files(), as stems and mixture. Throws if two are named as the mixture.
StemFiles list_stems(const Path& folder);

struct Song {
  Path name;    ///< its place in the collection, such as "test/Song"
  Path folder;  ///< or stem file
};

/// The folders of stems that lie one or two deep in `root`, as MUSDB18 and Demucs have them, sorted
/// by name. There are none if `root` holds stems itself.
std::vector<Song> list_songs(const Path& root);

/// What a command line means by files and folders of stems. Throws if a folder holds none.
StemFiles gather_stems(const std::vector<Path>& operands);

/// Takes `mixture` out of `stems`, where it lies among them under another name.
void leave_out(const Path& mixture, std::vector<Path>& stems);

}  // namespace stemfill
