#pragma once

// libsndfile, which reads and writes the samples. It sees no metadata.

#include <sndfile.h>

#include <memory>
#include <string>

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

/// Opens a descriptor for reading; it stays the caller's. On failure `error` says why.
SoundFile open_sound_file(int descriptor, SF_INFO& info, std::string& error);

/// Whether libsndfile writes FLAC at this rate: one that each frame's header can state.
constexpr bool is_flac_rate(int rate) { return rate < 65536 || (rate % 10 == 0 && rate < 655360); }

}  // namespace stemfill
