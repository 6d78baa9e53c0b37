#include "io/wav_words.h"

#include "io/bytes.h"

namespace stemfill {
namespace {

// How many words show each trait.
struct WordCensus {
  std::int64_t sounding = 0;
  std::int64_t use_lowest = 0;
  std::int64_t use_highest = 0;  // for more than the sign of the lower three bytes
  std::int64_t whole_floats = 0;

  void add(std::string_view bytes) {
    for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
      const auto word = static_cast<std::uint32_t>(Fields(bytes, std::endian::little).number(4));
      const float size = std::abs(std::bit_cast<float>(word));
      if (word << 1U == 0) continue;  // a float's zero has either sign
      ++sounding;
      use_lowest += word % 256 != 0 ? 1 : 0;
      use_highest += word > 0xffffffU && word < 0xff800000U ? 1 : 0;
      whole_floats += size >= 0.5F && size <= 0x1p24F ? 1 : 0;
    }
  }
};

// The mean size of the highest byte, if samples take `stride` bytes. A wrong stride gives loud
// noise.
double level_at(std::string_view sound, std::size_t stride) {
  double sum = 0;
  for (std::size_t at = stride - 1; at < sound.size(); at += stride)
    sum += std::abs(std::bit_cast<std::int8_t>(sound[at]));
  return sum * static_cast<double>(stride) / static_cast<double>(sound.size());
}

// All kinds of 24 bits in four bytes have the same header.
WavWords words_in_sound(const File& file, const FileMap& map) {
  constexpr std::int64_t kBytesPerRead = 12 << 18;  // whole samples of either size
  constexpr std::int64_t kOverStrays = 100;         // a few words may be those of a tag
  WordCensus words;
  for (std::int64_t at = map.sound_start; at < map.sound_end; at += kBytesPerRead) {
    const std::string sound = file.read_up_to(at, std::min(kBytesPerRead, map.sound_end - at));
    words.add(sound);
    if (words.use_lowest > kOverStrays * words.use_highest) return WavWords::kLower;
    if (words.whole_floats > kOverStrays * (words.sounding - words.whole_floats)) {
      return WavWords::kFloats24;
    }
    if (words.use_highest == 0) continue;
    const bool is_packed = kOverStrays * words.use_lowest > words.sounding &&
                           2 * level_at(sound, 3) < level_at(sound, 4);
    return is_packed ? WavWords::kPacked : WavWords::kUpper;
  }
  return words.sounding > 0 ? WavWords::kEither : WavWords::kFloats24;
}

}  // namespace

WavWords find_wav_words(const File& file, const FileMap& map) {
  constexpr std::uint64_t kIntegers = 1;
  const ChunkPlace* chunk = map.family == FileFamily::kWav ? map.find("fmt ") : nullptr;
  const std::string body = chunk != nullptr ? chunk->body(file) : "";
  Fields format(body, std::endian::little);
  const std::uint64_t coding = format.number(2);
  const std::uint64_t channels = format.number(2);
  const std::uint64_t frame_bytes = format.skip(8).number(2);
  const std::uint64_t bits = format.number(2);
  if (coding != kIntegers || frame_bytes != 4 * channels) return WavWords::kAsStated;
  if (bits == 24) return words_in_sound(file, map);
  const bool has_float_mark = bits == 32 && format.number(2) == 2 && format.number(2) == 1;
  return has_float_mark ? WavWords::kFloats16 : WavWords::kAsStated;
}

}  // namespace stemfill
