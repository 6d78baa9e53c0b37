#pragma once

#include <string_view>
#include <vector>

#include "io/ffprobe.h"
#include "io/file_map.h"

namespace stemfill {

/// One audio track, decoded by FFmpeg. Everything here throws if that is missing or refuses the
/// file.
class FfmpegTrack {
 public:
  /// `track` counts the file's audio tracks from 0.
  FfmpegTrack(Path path, int track);

  [[nodiscard]] const TrackProbe& probe() const { return probe_; }

  struct Decoded {
    /// Floats, in a scratch file whose sizes are not filled in.
    File wav;
    bool is_cut_short = false;
  };
  /// Decodes the map's parts, each as a file of its own, or the whole file if there are none.
  /// Throws if sound is missing before the end, or if the rate or the channels change.
  [[nodiscard]] Decoded decode(const FileMap& map) const;
  [[noreturn]] void fail_as_damaged(std::string_view reason) const;

  /// Adds the chapters, and the tags and pictures if `description` has none yet.
  void describe(Description& description) const;

 private:
  /// One part, after so many samples of `silence`. If it `is_cut`, it may end within a packet.
  [[nodiscard]] Decoded decode_part(const FileMap::Part& part, std::int64_t silence,
                                    bool is_cut = false) const;
  [[noreturn]] void fail_as_changing() const;

  Path path_;
  int track_;
  TrackProbe probe_;
};

}  // namespace stemfill
