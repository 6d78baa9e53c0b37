#pragma once

// The programs ffprobe and ffmpeg. Linking their libraries would slow every start of ours.
//
// They run without a shell, and may open only the one local file: playlists, URLs and lists of
// other files are not among the formats that they are allowed.

#include <optional>
#include <string>
#include <vector>

#include "io/file_map.h"
#include "io/metadata/description.h"
#include "stemfill/io/file.h"

namespace stemfill {

/// One audio track of a file. Everything here throws if FFmpeg is missing or refuses the file.
class FfmpegTrack {
 public:
  /// `track` counts the file's audio tracks from 0.
  FfmpegTrack(Path path, int track);

  [[nodiscard]] int track_count() const { return track_count_; }
  /// Whether it is MP3, bare AAC or Ogg, whose parts map_stream() finds.
  [[nodiscard]] bool is_stream() const { return is_stream_; }
  /// In seconds. Unset where it is not stated, or only estimated.
  [[nodiscard]] std::optional<double> declared_duration() const { return duration_; }

  struct Decoded {
    /// Floats, in a scratch file whose sizes are not filled in.
    File wav;
    bool is_cut_short = false;
  };
  /// Decodes the `parts`, each as a file of its own, or the whole file if there are none. Throws if
  /// sound is missing before the end, or if the rate or the channels change.
  [[nodiscard]] Decoded decode(const std::vector<FileMap::Part>& parts) const;
  [[noreturn]] void fail_as_damaged(std::string_view reason) const;

  /// Adds the chapters, and the tags and pictures if `description` has none yet.
  void describe(Description& description) const;

 private:
  [[nodiscard]] Decoded decode_part(const FileMap::Part& part) const;
  [[noreturn]] void fail_as_changing() const;

  Path path_;
  int track_;
  int track_count_ = 0;
  std::optional<double> duration_;
  bool needs_double_ = false;
  bool is_stream_ = false;
  Description description_;
  std::vector<int> picture_streams_;  // one for each of the description's pictures
};

}  // namespace stemfill
