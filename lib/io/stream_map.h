#pragma once

#include "io/file_map.h"

namespace stemfill {

/// Follows the frames of MP3 or bare AAC, or the pages of Ogg, and sets the map's parts and end.
/// Given a whole file, FFmpeg would take a tag for sound, keep the encoder's padding at each join,
/// and pass over missing pages.
void map_stream(const File& file, FileMap& map);

/// The Vorbis comments of Ogg Vorbis or Opus, laid out as FLAC's block; empty for any other file.
std::string ogg_comments(const File& file);

}  // namespace stemfill
