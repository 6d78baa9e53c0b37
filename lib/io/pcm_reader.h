#pragma once

#include <mutex>
#include <optional>

#include "io/file_map.h"
#include "io/sound_file.h"
#include "io/speakers.h"
#include "io/wav_words.h"
#include "stemfill/io/audio.h"

namespace stemfill {

/// Uncompressed samples, read from any place and any thread: those of a PCM file, or those that a
/// decoder left in a scratch file. The file must outlive the reader.
class PcmReader {
 public:
  /// Null if the file holds nothing that libsndfile reads whole. ADPCM and its kin are
  /// decoded at once.
  static std::unique_ptr<PcmReader> open(const File& file, const FileMap& map);
  /// A file of nothing but 32-bit integers, of which the upper `bits` are used.
  static std::unique_ptr<PcmReader> of_integers(const File& file, const AudioShape& shape,
                                                unsigned bits);

  explicit PcmReader(const File& file) : file_(file) {}

  [[nodiscard]] AudioShape shape() const {
    return {info_.samplerate, info_.channels, info_.frames};
  }
  [[nodiscard]] bool needs_double() const { return needs_double_; }
  [[nodiscard]] WavWords words() const { return words_; }
  [[nodiscard]] const Speakers& speakers() const { return speakers_; }

  void read(Index start, Eigen::Ref<Samples>& block);

 private:
  void decode();
  void open_bare(int format, std::int64_t start, std::int64_t end);
  template <class Sample>
  void read_as(auto read_frames, Index start, Eigen::Ref<Samples>& block);

  const File& file_;
  std::optional<File> decoded_;
  SF_INFO info_{};
  SoundFile sound_;
  bool needs_double_ = false;
  WavWords words_ = WavWords::kAsStated;
  Speakers speakers_;
  std::mutex mutex_;
};

}  // namespace stemfill
