#include "io/stem_file.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>

#include "io/bytes.h"
#include "stemfill/core/names.h"

namespace stemfill {
namespace {

// The body of the MP4 box at the end of a path of nested ones; empty if there is none.
std::string mp4_box(const File& file, std::initializer_list<std::string_view> path) {
  std::int64_t at = 0;
  std::int64_t end = file.size();
  for (const auto* wanted = path.begin(); wanted != path.end();) {
    const std::string head = file.read_up_to(at, 16);
    Fields fields(head, std::endian::big);
    auto size = static_cast<std::int64_t>(fields.number(4));
    const std::string_view type = fields.take(4);
    const int head_bytes = size == 1 ? 16 : 8;
    if (size == 1) size = static_cast<std::int64_t>(fields.number(8));
    if (size < head_bytes || size > end - at) return {};
    if (type != *wanted) {
      at += size;
      continue;
    }
    end = at + size;
    at += head_bytes;
    ++wanted;
  }
  return file.read_up_to(at, end - at);
}

std::vector<std::string> stem_track_names(const Path& path) {
  const auto notes = nlohmann::json::parse(mp4_box(File::open(path), {"moov", "udta", "stem"}),
                                           nullptr, /*allow_exceptions=*/false);
  std::vector<std::string> names{"mixture"};
  for (int n = 0; n + 1 < kStemFileTracks; ++n) {
    const nlohmann::json::json_pointer place(fmt::format("/stems/{}/name", n));
    if (!notes.contains(place) || !notes[place].is_string()) break;
    std::string name = lower_case(notes[place].get<std::string>());
    std::ranges::replace_if(
        name, [](unsigned char c) { return c < ' ' || c == '/' || c == '.'; }, '_');
    if (!name.empty()) names.push_back(name == "vox" ? "vocals" : name);  // as MUSDB18-HQ has it
  }
  if (std::set(names.begin(), names.end()).size() == kStemFileTracks) return names;
  return {"mixture", "drums", "bass", "other", "vocals"};
}

}  // namespace

bool is_stem_file(const Path& path) {
  const std::string name = lower_case(path.filename().string());
  std::error_code unknown;
  return (name.ends_with(".stem.mp4") || name.ends_with(".stem.m4a")) &&
         is_regular_file(path, unknown);
}

std::vector<Path> stem_file_tracks(const Path& path) {
  std::vector<Path> tracks;
  for (const std::string& name : stem_track_names(path)) tracks.push_back(path / (name + ".m4a"));
  return tracks;
}

Path file_holding(const Path& path) {
  return is_stem_file(path.parent_path()) ? path.parent_path() : path;
}

int stem_track(const Path& path) {
  const std::vector<std::string> names = stem_track_names(path.parent_path());
  const auto found = std::ranges::find(names, lower_case(path.stem().string()));
  if (found == names.end()) {
    throw Error("there is no {}; the tracks are {}", path.string(), fmt::join(names, ", "));
  }
  return static_cast<int>(found - names.begin());
}

}  // namespace stemfill
