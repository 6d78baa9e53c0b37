#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stemfill/io/audio.h"
#include "stemfill/io/file.h"

namespace stemfill {

struct AudioMetadata;

/// An audio file, or one of its tracks, such as "Song.stem.mp4/drums.m4a" or "film.mkv/track2".
///
/// libsndfile reads PCM, libFLAC reads FLAC, and the program ffmpeg everything else. Compressed
/// files are decoded once, into a scratch file: their headers' lengths can be wrong, and seeking in
/// them is slow and not always exact. A file that is damaged before its end is refused.
class AudioReader final : public AudioSource {
 public:
  explicit AudioReader(const Path& path);
  ~AudioReader() override;

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] const AudioMetadata& metadata() const;
  /// Whether 32-bit floats cannot hold the samples: 32-bit integer and 64-bit float files.
  [[nodiscard]] bool needs_double() const;
  /// What the user should know about this file, such as that it ends early.
  [[nodiscard]] const std::vector<std::string>& warnings() const;

 private:
  struct Opened;
  AudioReader(const Path& path, std::unique_ptr<Opened> opened);
  void fetch(Index start, Eigen::Ref<Samples> block) const override;

  Path path_;
  std::unique_ptr<Opened> opened_;
};

using AudioReaders = std::vector<std::unique_ptr<AudioReader>>;

/// Opens several files in parallel.
AudioReaders open_audio(const std::vector<Path>& paths);

}  // namespace stemfill
