// APEv2, which some taggers append to any file.

#include "io/bytes.h"
#include "io/metadata/formats.h"
#include "stemfill/core/names.h"

namespace stemfill {

bool read_ape_tag(const File& file, Description& description) {
  constexpr std::int64_t kFooterBytes = 32;
  constexpr std::int64_t kId3v1Bytes = 128;
  const auto before = [&](std::int64_t end, std::int64_t count) {
    return count <= end ? file.read_up_to(end - count, count) : "";
  };
  std::int64_t end = file.size();
  if (before(end, kId3v1Bytes).starts_with("TAG")) end -= kId3v1Bytes;
  const std::string footer = before(end, kFooterBytes);
  Fields sizes(footer, std::endian::little);
  if (sizes.take(8) != "APETAGEX") return false;

  const std::string bytes = before(end, static_cast<std::int64_t>(sizes.skip(4).number(4)));
  Fields items(bytes, std::endian::little);
  for (auto left = sizes.number(4); left > 0 && !items.empty(); --left) {
    const std::uint64_t size = items.number(4);
    const bool is_binary = (items.number(4) & 6U) == 2;
    const std::string key = lower_case(items.text());
    Fields value(items.take(size), std::endian::little);
    if (!is_binary) {
      while (!value.empty()) description.add_tag(key, value.text());
    } else if (key.starts_with("cover art")) {
      value.text();  // the picture's file name
      const char* type = value.rest().starts_with("\x89PNG") ? "image/png" : "image/jpeg";
      description.pictures.push_back({.mime_type = type, .data = std::string(value.rest())});
    } else {
      description.others.emplace_back("the APE tag's binary items");
    }
  }
  return true;
}

}  // namespace stemfill
