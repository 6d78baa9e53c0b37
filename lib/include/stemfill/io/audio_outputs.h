#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stemfill/io/audio_format.h"
#include "stemfill/io/audio_reader.h"
#include "stemfill/io/outputs.h"

namespace stemfill {

/// The audio files of one job.
///
/// Nothing is ever clipped: if an integer format cannot hold a peak, every file is lowered by the
/// same gain, so that stems still add up.
class AudioOutputs {
 public:
  AudioOutputs(Outputs& outputs, const AudioFormat& format);
  ~AudioOutputs();
  AudioOutputs(const AudioOutputs&) = delete;
  AudioOutputs& operator=(const AudioOutputs&) = delete;

  /// A file with the rate, channels, precision and metadata of `origin`, which must outlive it.
  /// `length` is the number of frames to come, if not that of `origin`.
  AudioSink& add(const Path& path, const AudioReader& origin, std::optional<Index> length = {});
  /// A file that is made from no other.
  AudioSink& add(const Path& path, const AudioShape& shape);

  /// Completes the files, ready for Outputs::commit(). Returns what the user should be told: the
  /// gain, if any, and metadata that the container cannot hold.
  std::vector<std::string> finish();

  /// After finish(), the audio of the files, in the order that they were added.
  [[nodiscard]] AudioReaders read_back() const;

 private:
  class Writer;
  AudioSink& add(const Path& path, const AudioShape& shape, const AudioReader* origin);

  Outputs& outputs_;
  AudioFormat format_;
  std::vector<std::unique_ptr<Writer>> writers_;
};

}  // namespace stemfill
