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

  [[nodiscard]] std::string body(const File& file) const { return file.read_up_to(start, size); }
};

struct FileMap {
  enum class End {
    kWhole,
    kOpen,      ///< the size was never filled in: the sound runs to the end of the file
    kCutShort,  ///< the file ends before the sound does
    kJoined,    ///< a second header follows the sound
    kStray,     ///< more than a small tag follows, and it is no chunk
  };

  FileFamily family = FileFamily::kOther;
  /// All but the sound's own, in order.
  std::vector<ChunkPlace> chunks;
  std::int64_t sound_start = 0;
  End end = End::kWhole;
  /// Where each Ogg file after the first begins, in a chain of them.
  std::vector<std::int64_t> joins;

  /// The first chunk of that name, or null.
  [[nodiscard]] const ChunkPlace* find(std::string_view id) const;
};

/// Maps what lies in `file` from byte `start` on. Whatever it does not know is kOther and kWhole.
FileMap map_file(const File& file, std::int64_t start = 0);

}  // namespace stemfill
