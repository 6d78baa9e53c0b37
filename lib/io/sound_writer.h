#pragma once

#include <exception>

#include "io/metadata/metadata.h"
#include "io/sound_file.h"
#include "stemfill/io/audio.h"

namespace stemfill {

/// One audio file on its way to disk: libsndfile encodes the samples, and the metadata goes in
/// around them.
///
/// libsndfile writes its whole file after a gap, as long as the chunks that come before the sound.
/// At the end its header moves to the front, and those chunks take the place between.
class SoundWriter {
 public:
  /// `subtype` is libsndfile's name for samples of so many `bits`. Throws if the container cannot
  /// hold the rate or the length.
  SoundWriter(File& file, const AudioShape& shape, Container container, int subtype, int bits,
              const AudioMetadata& metadata);
  SoundWriter(const SoundWriter&) = delete;
  SoundWriter& operator=(const SoundWriter&) = delete;

  /// `write_frames` is the function of libsndfile for the type of `frames`.
  void put(auto write_frames, const auto& frames) {
    require(write_frames(sound_.get(), frames.data(), frames.rows()) == frames.rows());
  }
  void finish();

  /// The metadata that the container has no place for.
  [[nodiscard]] const Losses& lost() const { return lost_; }

 private:
  void frame(const Chunks& chunks);
  [[nodiscard]] int major_format(const AudioShape& shape, int bits) const;
  static SF_VIRTUAL_IO access();
  void require(bool has_succeeded) const;
  void finish_flac(const FileMap& map);
  void finish_wav_or_aiff(const FileMap& map);

  File& file_;
  Container container_;
  Speakers speakers_;
  Losses lost_;
  std::string before_sound_;
  std::string after_sound_;
  std::int64_t position_ = 0;  // these two are as libsndfile sees the file
  std::int64_t length_ = 0;
  std::exception_ptr failure_;
  SoundFile sound_;  // last, since closing it writes
};

}  // namespace stemfill
