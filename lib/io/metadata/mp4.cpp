// What ffprobe does not tell of an MP4's iTunes tags.

#include <fmt/ranges.h>

#include "io/bytes.h"
#include "io/metadata/formats.h"
#include "io/mp4_boxes.h"

namespace stemfill {
namespace {

Fields next_box(Fields& boxes) {
  return {boxes.take(std::max<std::uint64_t>(boxes.number(4), 4) - 4), std::endian::big};
}

// Of an item's values, FFmpeg 5 gives only the first, and FFmpeg 9 all, joined by semicolons.
void add_each_value(const std::vector<std::string>& values, Description& description) {
  const std::string joined = fmt::to_string(fmt::join(values, ";"));
  const auto is_item = [&](const Tag& tag) {
    return tag.value == joined || tag.value == values[0];
  };
  if (std::ranges::count_if(description.tags, is_item) != 1) {
    description.others.emplace_back("the several values of a tag");
    return;
  }
  Tag& first = *std::ranges::find_if(description.tags, is_item);
  first.value = values[0];
  const std::string key = first.key;
  for (const std::string& value : values) description.add_tag(key, value);
}

}  // namespace

void add_mp4_tags(const File& file, Description& description) {
  const std::string list = mp4_box(file, {"moov", "udta", "meta", "ilst"});
  for (Fields items(list, std::endian::big); !items.empty();) {
    Fields item = next_box(items);
    const std::string_view name = item.take(4);
    std::vector<std::string> values;
    while (!item.empty()) {
      Fields box = next_box(item);
      if (box.take(4) != "data") continue;
      const bool is_text = box.number(4) == 1;
      box.skip(4);  // the locale
      if (is_text) {
        values.emplace_back(box.rest());
      } else if (name == "tmpo") {
        description.add_tempo(static_cast<double>(box.number(8)));
      }
    }
    if (values.size() > 1) add_each_value(values, description);
  }
}

}  // namespace stemfill
