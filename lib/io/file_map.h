#pragma once

// Where the sound and the metadata lie in an audio file, and whether the file is all there.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "stemfill/io/file.h"

namespace stemfill {

/// kWav includes RF64 and Wave64. kStream is Ogg, MP3 or bare AAC.
enum class FileFamily { kWav, kBigEndianWav, kAiff, kCaf, kFlac, kStream, kOther };

/// A chunk of WAV, AIFF or CAF; a metadata block of FLAC, whose `id` is its type in decimal; or an
/// ID3 tag at either end of any file, whose `id` is "id3 ".
struct ChunkPlace {
  std::string id;
  std::int64_t start;  ///< of the body
  std::int64_t size;

  [[nodiscard]] std::int64_t end() const { return start + size; }
  [[nodiscard]] std::string body(const File& file) const { return file.read_up_to(start, size); }
};

struct FileMap {
  enum class End {
    kWhole,
    kOpen,      ///< the size was never filled in: the sound runs to the end of the file
    kCutShort,  ///< the file ends before the sound does
    kJoined,    ///< a second header follows the sound
    kStale,     ///< the size is too small: more sound follows, to the end of the file
    kDamaged,   ///< frames are missing between others
  };

  /// The frames of one file, among several that were joined.
  struct Part {
    std::string_view format;  ///< as FFmpeg calls it
    /// The start and end of each run of frames. Tags lie between them.
    std::vector<std::pair<std::int64_t, std::int64_t>> runs;
    int rate = 0;  ///< of Opus, if it is below the 48 kHz that FFmpeg decodes to
    /// In samples, of Vorbis with one page of sound, which FFmpeg trims wrongly.
    std::int64_t length = 0;
  };

  FileFamily family = FileFamily::kOther;
  /// All but the sound's own, in order.
  std::vector<ChunkPlace> chunks;
  std::int64_t sound_start = 0;
  /// Of WAV, AIFF and CAF: as stated, or the end of the file unless `end` is kWhole.
  std::int64_t sound_end = 0;
  /// The chunks before the sound whose padding was left out: where each ends, and what it lacks.
  std::vector<std::pair<std::int64_t, std::int64_t>> missing_padding;
  End end = End::kWhole;
  /// Set by map_stream().
  std::vector<Part> parts;

  /// The first chunk of that name, or null.
  [[nodiscard]] const ChunkPlace* find(std::string_view id) const;
};

/// Maps what lies in `file` from byte `start` on. Whatever it does not know is kOther and kWhole.
FileMap map_file(const File& file, std::int64_t start = 0);

/// A scratch copy of `file` with its `missing_padding` put in.
File padded_copy(const File& file, const FileMap& map);

[[noreturn]] void fail_as_joined(const File& file);

/// The bytes of the ID3v2 tag at `at`, with its header; 0 if there is none.
std::int64_t id3_tag_size(const File& file, std::int64_t at);

/// Whether these bytes begin a tag of the kinds that are appended to any file.
bool is_tag(std::string_view head);

}  // namespace stemfill
