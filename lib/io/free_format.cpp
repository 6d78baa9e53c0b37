#include "io/free_format.h"

#include <limits>

#include "io/bytes.h"
#include "io/file_map.h"

namespace stemfill {

bool is_free_format(std::string_view head) {
  const std::uint64_t word = Fields(head, std::endian::big).number(3);
  return (word & 0xffe0f0U) == 0xffe000U && (word & 0x600U) != 0;
}

// The frames have one size, but for a slot of padding. The decoder stops after as many as an Info
// frame states, or where the size changes.
bool is_joined_free_format(const File& file, std::int64_t at) {
  constexpr std::int64_t kLongestFrame = 6000;
  const std::string first = file.read_up_to(at, kLongestFrame);
  const auto is_frame = [&](std::string_view head) {
    return is_free_format(head) && head[1] == first[1] && ((head[2] ^ first[2]) & 0xfc) == 0;
  };
  const int slot_bytes = (first[1] & 6) == 6 ? 4 : 1;
  const auto padding = [&](std::string_view head) { return (head[2] & 2) / 2 * slot_bytes; };
  const auto find_frame = [&](std::string_view bytes, std::size_t from) {
    while (from + 3 <= bytes.size() && !is_frame(bytes.substr(from))) ++from;
    return from + 3 <= bytes.size() ? static_cast<std::int64_t>(from) : 0;
  };
  const std::int64_t size = find_frame(first, 8) - padding(first);
  if (size <= 0) return false;

  std::uint64_t frames = std::numeric_limits<std::uint64_t>::max();
  if (const std::size_t notes = std::min(first.find("Info"), first.find("Xing")); notes < 40) {
    Fields fields(std::string_view(first).substr(notes + 4), std::endian::big);
    if (fields.number(4) % 2 == 1) frames = fields.number(4) + 1;
  }
  for (std::string head; frames > 0 && is_frame(head = file.read_up_to(at, 3)); --frames) {
    at += size + padding(head);
    if (file.read_up_to(at, 3) == "TAG") at += 128;
    at += id3_tag_size(file, at);
  }
  const std::string rest = file.read_up_to(at, kLongestFrame);
  return rest.starts_with('\xff') || (!is_tag(rest) && find_frame(rest, 1) > 0);
}

}  // namespace stemfill
