#pragma once

// What the audio reader and writer share. Only they see libsndfile.

#include <sndfile.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

struct CloseSoundFile {
  void operator()(SNDFILE* file) const { sf_close(file); }
};
using SoundFile = std::unique_ptr<SNDFILE, CloseSoundFile>;

/// Frames x channels in the order of a file.
template <class Sample>
using Interleaved = Eigen::Array<Sample, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Frames per call to libsndfile: few enough to stay in the cache while they are rearranged.
constexpr Index kSoundFileBlock = 8192;

/// Opens an existing descriptor, which stays the caller's. On failure `error` says why.
SoundFile open_sound_file(int descriptor, int mode, SF_INFO& info, std::string& error);

/// What a file says about its audio, to be carried over to the files made from it.
class AudioMetadata {
 public:
  AudioMetadata(SNDFILE* file, int channels);

  [[nodiscard]] bool has_channel_map() const { return !channel_map_.empty(); }

  /// Copies it to a file that holds no audio yet. Returns what the container has no place for.
  std::vector<std::string> apply(SNDFILE* file, int container) const;

 private:
  static constexpr std::size_t kMaxCodingHistory = 16384 - 256;  // libsndfile adds a line
  using Broadcast = SF_BROADCAST_INFO_VAR(kMaxCodingHistory);

  void read_cues(SNDFILE* file);
  bool write_cues(SNDFILE* file, int container) const;

  std::vector<std::pair<int, std::string>> tags_;
  std::optional<Broadcast> broadcast_;
  std::vector<SF_CUE_POINT> cues_;
  std::vector<int> channel_map_;
  std::string ixml_;
};

}  // namespace stemfill
