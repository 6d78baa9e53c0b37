#include "io/stem_file.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>

#include "core/numbers.h"
#include "io/mp4_boxes.h"
#include "stemfill/core/names.h"

namespace stemfill {
namespace {

// N for a file's "trackN", and otherwise 0.
int track_number(const Path& path) {
  constexpr std::string_view kPrefix = "track";
  const std::string name = path.stem();
  if (!name.starts_with(kPrefix)) return 0;
  const int number = parse_number<int>(name.substr(kPrefix.size())).value_or(0);
  std::error_code unknown;
  return number > 0 && is_regular_file(path.parent_path(), unknown) ? number : 0;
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
  return is_stem_file(path.parent_path()) || track_number(path) > 0 ? path.parent_path() : path;
}

int track_of(const Path& path) {
  if (const int number = track_number(path)) return number - 1;
  const std::vector<std::string> names = stem_track_names(path.parent_path());
  const auto found = std::ranges::find(names, lower_case(path.stem().string()));
  if (found == names.end()) {
    throw Error("there is no {}; the tracks are {}", path.string(), fmt::join(names, ", "));
  }
  return static_cast<int>(found - names.begin());
}

}  // namespace stemfill
