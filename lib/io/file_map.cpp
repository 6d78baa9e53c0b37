#include "io/file_map.h"

#include <array>
#include <utility>

#include "io/bytes.h"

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
  const std::string head = file.read_up_to(start, 10);
  if (!head.starts_with("ID3")) return start;
  const std::int64_t size = 10 + Fields(head, std::endian::big).skip(6).number(4, 7);
  map.chunks.push_back({"id3 ", start, size});
  return start + size;
}

class ChunkWalk {
 public:
  ChunkWalk(const File& file, const ChunkSyntax& syntax)
      : file_(file), size_(file.size()), syntax_(syntax) {}

  void run(std::int64_t start, FileMap& map) const {
    map.family = syntax_.family;
    std::int64_t at = start + syntax_.first_chunk;
    for (ChunkPlace chunk = chunk_at(at); at < size_; chunk = chunk_at(at = after(chunk))) {
      if (chunk.id == syntax_.sound && map.sound_start == 0) {
        map_sound(chunk, map);
        if (map.end != End::kWhole) return;
      } else if (is_chunk(chunk)) {
        map.chunks.push_back(chunk);
      } else {
        break;
      }
    }
    constexpr std::int64_t kSmallTag = 1024;
    if (map.sound_start == 0) return;
    if (size_ - map_id3_tag(file_, at, map) > kSmallTag) map.end = End::kStray;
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
    const bool is_named = syntax_.name_bytes > 4 || std::ranges::all_of(chunk.id, [](char c) {
                            return c >= ' ' && c <= '~';
                          });
    return is_named && chunk.id != syntax_.magic && chunk.size >= 0 &&
           chunk.start + chunk.size <= size_;
  }

  // Some writers leave out the padding.
  [[nodiscard]] std::int64_t after(const ChunkPlace& chunk) const {
    const std::int64_t end = chunk.start + chunk.size;
    const std::int64_t padding = -chunk.size & (syntax_.alignment - 1);
    return padding == 0 || is_chunk(chunk_at(end)) ? end : end + padding;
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
    } else if (chunk.start + chunk.size > size_ + syntax_.alignment) {
      map.end = End::kCutShort;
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

// RFC 3533, section 6: a page says whether it is a stream's first or last.
void map_ogg_pages(const File& file, std::int64_t at, FileMap& map) {
  constexpr int kHeadBytes = 27;
  constexpr unsigned kFirstPage = 2;
  constexpr unsigned kLastPage = 4;
  std::uint64_t flags = kFirstPage;
  for (std::string head; (head = file.read_up_to(at, kHeadBytes + 255)).starts_with("OggS");) {
    Fields page(head, std::endian::little);
    const std::uint64_t previous = std::exchange(flags, page.skip(5).number(1));
    if ((flags & ~previous & kFirstPage) != 0) map.joins.push_back(at);
    at += kHeadBytes;
    for (const unsigned char size : page.take(page.skip(20).number(1))) at += 1 + size;
  }
  if (at > file.size() || (flags & kLastPage) == 0) map.end = End::kCutShort;
}

bool is_cut_au(const File& file, std::string_view head) {
  Fields fields(head, head.starts_with(".snd") ? std::endian::big : std::endian::little);
  const auto offset = static_cast<std::int64_t>(fields.skip(4).number(4));
  const auto size = static_cast<std::int64_t>(fields.number(4));
  return !is_placeholder(size) && offset + size > file.size();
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
  if (syntax != kChunkSyntaxes.end() && !head.ends_with("AVI ")) {
    ChunkWalk(file, *syntax).run(start, map);
  } else if (magic == "fLaC") {
    map_flac_blocks(file, start, map);
  } else if (magic == ".snd" || magic == "dns.") {
    if (is_cut_au(file, head)) map.end = End::kCutShort;
  } else if (magic == "OggS" || magic.starts_with('\xff') || !map.chunks.empty()) {
    map.family = FileFamily::kStream;
    if (magic == "OggS") map_ogg_pages(file, start, map);
  }
  return map;
}

}  // namespace stemfill
