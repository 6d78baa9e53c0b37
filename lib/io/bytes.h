#pragma once

// The fields of binary headers.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace stemfill {

/// Takes fields off the front of some bytes. Past their end, text is empty and numbers are zero,
/// so that no size in a file can lead outside it.
class Fields {
 public:
  Fields(std::string_view bytes, std::endian order) : rest_(bytes), order_(order) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  Fields& skip(std::uint64_t count) {
    take(count);
    return *this;
  }

  /// An unsigned number of `count` bytes. ID3 uses only 7 `bits` of each.
  std::uint64_t number(int count, unsigned bits = 8) {
    std::string digits(take(count));
    if (order_ == std::endian::little) std::ranges::reverse(digits);
    std::uint64_t value = 0;
    for (const unsigned char digit : digits) value = (value << bits) + digit;
    return value;
  }

  /// In two's complement, of up to 2 bytes.
  int signed_number(int count) {
    const int range = 1 << (8 * count);
    const auto value = static_cast<int>(number(count));
    return value < range / 2 ? value : value - range;
  }

  /// The text before the next zero character of `width` bytes, which is taken too.
  std::string_view text(std::size_t width = 1) {
    std::size_t end = 0;
    while (end < rest_.size() && rest_.substr(end, width) != std::string(width, '\0')) end += width;
    const std::string_view taken = take(end);
    skip(width);
    return taken;
  }

  /// The text in a field of `count` bytes that is filled up with zeros.
  std::string_view padded_text(std::uint64_t count) { return Fields(take(count), order_).text(); }

 private:
  std::string_view rest_;
  std::endian order_;
};

/// Whether a byte is printable ASCII, as those of a chunk's name are.
constexpr bool is_printable(char byte) { return byte >= ' ' && byte <= '~'; }

inline std::string big_endian(std::uint64_t value, int count, unsigned bits = 8) {
  std::string bytes;
  for (; count > 0; --count, value >>= bits) {
    bytes.insert(0, 1, static_cast<char>(value % (1U << bits)));
  }
  return bytes;
}

inline std::string little_endian(std::uint64_t value, int count) {
  const std::string bytes = big_endian(value, count);
  return {bytes.rbegin(), bytes.rend()};
}

}  // namespace stemfill
