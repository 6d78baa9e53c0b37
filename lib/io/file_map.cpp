#include "io/file_map.h"

#include <array>
#include <utility>

#include "io/bytes.h"
#include "io/free_format.h"
#include "io/mp4_boxes.h"
#include "stemfill/core/error.h"

namespace stemfill {
namespace {

using End = FileMap::End;

// A format whose chunks are each a name, a size and a body.
struct ChunkSyntax {
  std::string_view magic;
  FileFamily family;
  std::endian order;
  int first_chunk;
  int name_bytes;
  int size_bytes;
  int counted_bytes;  // of the name and the size, that the size includes
  int alignment;
  std::string_view sound;
  int sound_header_bytes;
};

constexpr std::array<ChunkSyntax, 7> kChunkSyntaxes{{
    {"RIFF", FileFamily::kWav, std::endian::little, 12, 4, 4, 0, 2, "data", 0},
    {"RF64", FileFamily::kWav, std::endian::little, 12, 4, 4, 0, 2, "data", 0},
    {"BW64", FileFamily::kWav, std::endian::little, 12, 4, 4, 0, 2, "data", 0},
    {"riff", FileFamily::kWav, std::endian::little, 40, 16, 8, 24, 8, "data", 0},  // Wave64
    {"RIFX", FileFamily::kBigEndianWav, std::endian::big, 12, 4, 4, 0, 2, "data", 0},
    {"FORM", FileFamily::kAiff, std::endian::big, 12, 4, 4, 0, 2, "SSND", 8},
    {"caff", FileFamily::kCaf, std::endian::big, 8, 4, 8, 0, 1, "data", 4},
}};

constexpr std::int64_t kFourGibibytes = std::int64_t{1} << 32;
constexpr std::int64_t kBeyondAnyFile = std::int64_t{1} << 62;

// What writers that cannot seek back put for a size: zero, or about the most that the field holds.
bool is_placeholder(std::int64_t size) {
  constexpr std::int64_t kNear = 1 << 25;
  return size <= 0 || std::abs(size - kFourGibibytes / 2) < kNear ||
         std::abs(size - kFourGibibytes) < kNear || size > kBeyondAnyFile / 2;
}

// Adds the ID3 tag at `start` to the map, if there is one. Returns where it ends.
std::int64_t map_id3_tag(const File& file, std::int64_t start, FileMap& map) {
  const std::int64_t size = id3_tag_size(file, start);
  if (size > 0) map.chunks.push_back({"id3 ", start, size});
  return start + size;
}

bool is_all_zeros(const File& file, std::int64_t at) {
  constexpr std::int64_t kBytesPerRead = 1 << 16;
  for (; at < file.size(); at += kBytesPerRead) {
    if (file.read_up_to(at, kBytesPerRead).find_first_not_of('\0') != std::string::npos)
      return false;
  }
  return true;
}

class ChunkWalk {
 public:
  ChunkWalk(const File& file, const ChunkSyntax& syntax)
      : file_(file), size_(file.size()), syntax_(syntax) {}

  void run(std::int64_t start, FileMap& map) const {
    map.family = syntax_.family;
    map.sound_end = size_;
    std::int64_t at = start + syntax_.first_chunk;
    for (ChunkPlace chunk = chunk_at(at); at < size_; chunk = chunk_at(at = after(chunk))) {
      if (chunk.id == syntax_.sound && map.sound_start == 0) {
        map_sound(chunk, map);
        if (map.end != End::kWhole) return;
      } else if (is_chunk(chunk)) {
        map.chunks.push_back(chunk);
        if (map.sound_start == 0 && lacks_padding(chunk)) {
          map.missing_padding.emplace_back(chunk.end(), padding_of(chunk));
        }
      } else {
        break;
      }
    }
    if (map.sound_start == 0) return;
    const bool is_sound_last = map.chunks.empty() || map.chunks.back().start < map.sound_start;
    if (is_sound_last && is_more_sound(at, start + chunk_at(start).size + 8)) {
      map.end = End::kStale;
      map.sound_end = size_;
    }
    map_id3_tag(file_, at, map);
    if (chunk_at(at).id == syntax_.magic) map.end = End::kJoined;
  }

 private:
  [[nodiscard]] ChunkPlace chunk_at(std::int64_t at) const {
    const int head_bytes = syntax_.name_bytes + syntax_.size_bytes;
    const std::string head = file_.read_up_to(at, head_bytes);
    const std::int64_t size = size_in(head, syntax_.name_bytes, syntax_.size_bytes);
    return {head.substr(0, 4), at + head_bytes, size - syntax_.counted_bytes};
  }

  [[nodiscard]] std::int64_t size_in(std::string_view bytes, int offset, int count) const {
    return std::min<std::uint64_t>(Fields(bytes, syntax_.order).skip(offset).number(count),
                                   kBeyondAnyFile);
  }

  [[nodiscard]] bool is_chunk(const ChunkPlace& chunk) const {
    return (syntax_.name_bytes > 4 || std::ranges::all_of(chunk.id, is_printable)) &&
           chunk.id != syntax_.magic && chunk.size >= 0 && chunk.end() <= size_;
  }

  // A recorder that stops between two updates of its header leaves sound past the stated end. Tags,
  // padding and a broken chunk within the stated size are not sound.
  [[nodiscard]] bool is_more_sound(std::int64_t at, std::int64_t stated_end) const {
    constexpr std::int64_t kMostPadding = 1024;
    const std::string head = file_.read_up_to(at, 16);
    return size_ - at > kMostPadding && !is_tag(head) &&
           !(at < stated_end && std::ranges::all_of(head.substr(0, 4), is_printable)) &&
           !is_all_zeros(file_, at);
  }

  [[nodiscard]] std::int64_t padding_of(const ChunkPlace& chunk) const {
    return -chunk.size & (syntax_.alignment - 1);
  }

  // Some writers leave it out. The sound's own size may be unset or too large.
  [[nodiscard]] bool lacks_padding(const ChunkPlace& chunk) const {
    if (padding_of(chunk) == 0) return false;
    const ChunkPlace next = chunk_at(chunk.end());
    return is_chunk(next) || next.id == syntax_.sound;
  }

  [[nodiscard]] std::int64_t after(const ChunkPlace& chunk) const {
    return chunk.end() + (lacks_padding(chunk) ? 0 : padding_of(chunk));
  }

  void map_sound(ChunkPlace& chunk, FileMap& map) const {
    const ChunkPlace* long_sizes = map.find("ds64");
    if (long_sizes != nullptr && is_placeholder(chunk.size)) {
      chunk.size = size_in(long_sizes->body(file_), 8, 8);
    }
    map.sound_start = chunk.start + syntax_.sound_header_bytes;
    const bool has_overflowed =
        syntax_.size_bytes == 4 && long_sizes == nullptr && size_ - chunk.start >= kFourGibibytes;
    const bool is_confirmed = after(chunk) == size_ || is_chunk(chunk_at(after(chunk)));
    const bool is_unset = is_placeholder(chunk.size - syntax_.sound_header_bytes);
    if (has_overflowed || (is_unset && !is_confirmed)) {
      map.end = End::kOpen;
    } else if (chunk.end() > size_ + syntax_.alignment) {
      map.end = End::kCutShort;
    } else {
      map.sound_end = std::min(chunk.end(), size_);
    }
  }

  const File& file_;
  std::int64_t size_;
  const ChunkSyntax& syntax_;
};

// RFC 9639, section 8.1. Only decoding tells whether the frames are all there.
void map_flac_blocks(const File& file, std::int64_t start, FileMap& map) {
  constexpr unsigned kIsLast = 0x80;
  map.family = FileFamily::kFlac;
  map.sound_start = start + 4;
  for (std::uint64_t type = 0; type < kIsLast && map.sound_start < file.size();) {
    const std::string head = file.read_up_to(map.sound_start, 4);
    Fields fields(head, std::endian::big);
    type = fields.number(1);
    const auto size = static_cast<std::int64_t>(fields.number(3));
    if (type == 0 && size == 0) return;  // zeros, as in an unfinished download
    map.chunks.push_back({std::to_string(type % kIsLast), map.sound_start + 4, size});
    map.sound_start += 4 + size;
  }
}

End au_end(const File& file, std::string_view head) {
  Fields fields(head, head.starts_with(".snd") ? std::endian::big : std::endian::little);
  const auto offset = static_cast<std::int64_t>(fields.skip(4).number(4));
  const auto size = static_cast<std::int64_t>(fields.number(4));
  if (is_placeholder(size)) return End::kWhole;
  if (offset + size > file.size()) return End::kCutShort;
  return file.read_up_to(offset + size, 4) == head.substr(0, 4) ? End::kJoined : End::kWhole;
}

// AVI is a row of RIFF chunks, each of about 1 GiB at most.
End avi_end(const File& file, std::int64_t at) {
  while (true) {
    const std::string head = file.read_up_to(at, 8);
    const auto size =
        static_cast<std::int64_t>(Fields(head, std::endian::little).skip(4).number(4));
    if (!head.starts_with("RIFF") || is_placeholder(size)) return End::kWhole;
    at += 8 + size;
    if (at > file.size() + 1) return End::kCutShort;
    at += size % 2;
  }
}

// ASF is a row of objects, each with a GUID and a size. The first is the header.
bool is_joined_asf(const File& file) {
  constexpr std::int64_t kHeadBytes = 24;
  const std::string header = file.read_up_to(0, 16);
  for (std::int64_t at = 0, size = kHeadBytes; size >= kHeadBytes; at += size) {
    const std::string head = file.read_up_to(at, kHeadBytes);
    if (at > 0 && head.starts_with(header)) return true;
    size = static_cast<std::int64_t>(
        std::min<std::uint64_t>(Fields(head, std::endian::little).skip(16).number(8), file.size()));
  }
  return false;
}

}  // namespace

const ChunkPlace* FileMap::find(std::string_view id) const {
  const auto found = std::ranges::find(chunks, id, &ChunkPlace::id);
  return found == chunks.end() ? nullptr : &*found;
}

FileMap map_file(const File& file, std::int64_t start) {
  FileMap map;
  start = map_id3_tag(file, start, map);
  const std::string head = file.read_up_to(start, 12);
  const std::string magic = head.substr(0, 4);
  const auto* syntax = std::ranges::find(kChunkSyntaxes, magic, &ChunkSyntax::magic);
  const bool is_amiga_sound = head.ends_with("8SVX") || head.ends_with("16SV");
  if (head.ends_with("AVI ")) {
    map.end = avi_end(file, start);
  } else if (syntax != kChunkSyntaxes.end() && !is_amiga_sound) {
    ChunkWalk(file, *syntax).run(start, map);
  } else if (magic == "fLaC") {
    map_flac_blocks(file, start, map);
  } else if (magic == ".snd" || magic == "dns.") {
    map.end = au_end(file, head);
  } else if (head.find("ftyp") == 4) {
    if (is_joined_mp4(file)) map.end = End::kJoined;
  } else if (magic == "0&\xb2u") {
    if (is_joined_asf(file)) map.end = End::kJoined;
  } else if (magic == "OggS" || magic.starts_with('\xff') || !map.chunks.empty()) {
    if (!is_free_format(head)) {
      map.family = FileFamily::kStream;
    } else if (is_joined_free_format(file, start)) {
      map.end = End::kJoined;
    }
  }
  return map;
}

File padded_copy(const File& file, const FileMap& map) {
  File copy = File::scratch();
  std::int64_t copied = 0;
  for (const auto& [end, padding] : map.missing_padding) {
    copy.append(file, std::exchange(copied, end), end);
    copy.append(std::string(padding, '\0'));
  }
  copy.append(file, copied, file.size());
  return copy;
}

void fail_as_joined(const File& file) {
  throw Error("{} is several files end to end; give them one by one", file.name());
}

std::int64_t id3_tag_size(const File& file, std::int64_t at) {
  constexpr std::int64_t kHeadBytes = 10;
  const std::string head = file.read_up_to(at, kHeadBytes);
  if (!head.starts_with("ID3")) return 0;
  return kHeadBytes + Fields(head, std::endian::big).skip(6).number(4, 7);
}

bool is_tag(std::string_view head) {
  constexpr std::array kMagics = {"ID3", "TAG", "APETAGEX", "LYRICSBEGIN"};
  return std::ranges::any_of(kMagics, [&](const char* magic) { return head.starts_with(magic); });
}

}  // namespace stemfill
