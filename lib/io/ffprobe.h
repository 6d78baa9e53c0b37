#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/metadata/description.h"
#include "stemfill/io/file.h"

namespace stemfill {

/// What ffprobe tells of one audio track of a file.
struct TrackProbe {
  /// The file's audio tracks.
  int track_count = 0;
  /// Whether it is MP3, bare AAC or Ogg, whose parts map_stream() finds.
  bool is_stream = false;
  /// Whether 32-bit floats cannot hold the samples.
  bool needs_double = false;
  /// In seconds. Unset where it is not stated, or only estimated.
  std::optional<double> duration;
  /// By how many samples the sound starts after a video's picture.
  std::int64_t late_samples = 0;
  /// By how many seconds it starts before the picture, if by more than an encoder's delay.
  std::optional<double> lead;
  /// Its pictures have no data yet.
  Description description;
  /// For each picture, the stream that holds it.
  std::vector<int> picture_streams;
};

/// `track` counts the audio tracks from 0. Throws if FFmpeg is missing or refuses the file.
TrackProbe probe_track(const Path& path, int track);

}  // namespace stemfill
