#include "io/mp4_boxes.h"

#include "io/bytes.h"
#include "io/file_map.h"

namespace stemfill {
namespace {

// The first box of a type from byte `at` to `end`. Its `id` is empty if there is none.
ChunkPlace find_box(const File& file, std::string_view type, std::int64_t at, std::int64_t end) {
  while (true) {
    const std::string head = file.read_up_to(at, 16);
    Fields fields(head, std::endian::big);
    auto size = static_cast<std::int64_t>(fields.number(4));
    const std::string id(fields.take(4));
    const int head_bytes = size == 1 ? 16 : (id == "meta" ? 12 : 8);  // meta has a version
    if (size == 1) size = static_cast<std::int64_t>(fields.number(8));
    if (size < head_bytes || size > end - at) return {"", 0, 0};
    if (id == type) return {id, at + head_bytes, size - head_bytes};
    at += size;
  }
}

}  // namespace

std::string mp4_box(const File& file, std::initializer_list<std::string_view> path) {
  ChunkPlace box{"", 0, file.size()};
  for (const std::string_view type : path) box = find_box(file, type, box.start, box.end());
  return box.body(file);
}

bool is_joined_mp4(const File& file) {
  const ChunkPlace first = find_box(file, "moov", 0, file.size());
  return first.size > 0 && find_box(file, "moov", first.end(), file.size()).size > 0;
}

}  // namespace stemfill
