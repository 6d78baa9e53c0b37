#include "stemfill/io/stem_folder.h"

#include <algorithm>
#include <array>

#include "io/stem_file.h"
#include "stemfill/core/names.h"

namespace stemfill {
namespace {

void add_stem_or_mixture(StemFiles& files, const Path& path) {
  if (!is_named_mixture(path)) return files.stems.push_back(path);
  if (files.mixture) {
    throw Error("{} and {} are both named as the mixture; keep one", files.mixture->string(),
                path.string());
  }
  files.mixture = path;
}

bool has_video_extension(const Path& path) {
  constexpr std::array kExtensions = {".3gp", ".avi", ".flv",  ".m2ts", ".m4v", ".mkv",
                                      ".mov", ".mp4", ".mpeg", ".mpg",  ".mts", ".mxf",
                                      ".ogv", ".ts",  ".vob",  ".wmv"};
  return std::ranges::count(kExtensions, lower_case(path.extension().string())) > 0;
}

void sort_by_name(std::vector<Path>& paths) {
  std::ranges::sort(paths, {}, [](const Path& path) { return std::pair(path.stem(), path); });
}

// What is in a folder and not hidden.
std::vector<Path> list_entries(const Path& folder) {
  std::error_code error;
  std::vector<Path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && name != "__MACOSX") paths.push_back(entry);
  }
  if (error) throw Error("cannot read the folder {}: {}", folder.string(), error.message());
  sort_by_name(paths);
  return paths;
}

bool holds_stems(const Path& folder) {
  try {
    return !list_stems(folder).stems.empty();
  } catch (const Error&) {
    return true;  // so that it is reported as a bad song, and not passed over
  }
}

void add_songs(const Song& parent, int depth, std::vector<Song>& songs) {
  for (const Path& entry : list_entries(parent.folder)) {
    if (!is_folder(entry)) continue;
    const Song song{parent.name / title_of(entry), entry};
    if (holds_stems(entry)) {
      songs.push_back(song);
    } else if (depth > 1) {
      add_songs(song, depth - 1, songs);
    }
  }
}

}  // namespace

bool has_audio_extension(const Path& path) {
  constexpr std::array kExtensions = {
      ".aac",  ".ac3",  ".aif",  ".aifc", ".aiff", ".amr", ".ape", ".au",   ".bwf",  ".caf", ".dsf",
      ".dts",  ".eac3", ".flac", ".m4a",  ".m4b",  ".mka", ".mp2", ".mp3",  ".mpc",  ".oga", ".ogg",
      ".opus", ".rf64", ".sph",  ".spx",  ".tta",  ".w64", ".wav", ".wave", ".webm", ".wma", ".wv"};
  return std::ranges::count(kExtensions, lower_case(path.extension().string())) > 0;
}

bool is_folder(const Path& path) {
  std::error_code unknown;  // then opening it gives the reason
  return is_directory(path, unknown) || is_stem_file(path);
}

Path title_of(const Path& path) {
  Path whole = absolute(path).lexically_normal();
  if (!whole.has_filename()) whole = whole.parent_path();
  if (is_stem_file(whole)) return whole.stem().stem();
  return is_folder(whole) ? whole.filename() : whole.stem();
}

bool is_named_mixture(const Path& path) { return lower_case(path.stem().string()) == "mixture"; }

std::vector<Path> list_audio_files(const Path& folder) {
  std::vector<Path> paths = is_stem_file(folder) ? stem_file_tracks(folder) : list_entries(folder);
  std::erase_if(paths,
                [](const Path& path) { return !has_audio_extension(path) || is_folder(path); });
  sort_by_name(paths);
  return paths;
}

std::vector<Path> list_recordings(const Path& folder) {
  std::vector<Path> paths = list_entries(folder);
  std::erase_if(paths, [](const Path& path) {
    std::error_code unknown;
    return !(has_audio_extension(path) || has_video_extension(path)) || is_directory(path, unknown);
  });
  return paths;
}

StemFiles list_stems(const Path& folder) {
  StemFiles files;
  for (const Path& path : list_audio_files(folder)) add_stem_or_mixture(files, path);
  return files;
}

std::vector<Song> list_songs(const Path& root) {
  constexpr int kDeepestSong = 2;
  std::vector<Song> songs;
  if (is_folder(root) && !holds_stems(root)) add_songs({{}, root}, kDeepestSong, songs);
  std::ranges::stable_sort(songs, {}, &Song::name);
  return songs;
}

StemFiles gather_stems(const std::vector<Path>& operands) {
  StemFiles files;
  for (const Path& operand : operands) {
    if (!is_folder(operand)) {
      add_stem_or_mixture(files, operand);
      continue;
    }
    const StemFiles listed = list_stems(operand);
    if (listed.stems.empty()) {
      const bool is_cut = std::filesystem::is_directory(operand / "stems");
      throw Error("the folder {} holds no stems{}", operand.string(),
                  is_cut ? "; try " + (operand / "stems").string() : "");
    }
    files.stems.insert(files.stems.end(), listed.stems.begin(), listed.stems.end());
    if (listed.mixture) add_stem_or_mixture(files, *listed.mixture);
  }
  if (files.stems.empty() && files.mixture) {
    throw UsageError("{} is named as a mixture; give the stems too", files.mixture->string());
  }
  return files;
}

void leave_out(const Path& mixture, std::vector<Path>& stems) {
  std::error_code missing;
  if (stems.size() < 2) return;
  std::erase_if(stems, [&](const Path& stem) { return equivalent(stem, mixture, missing); });
}

}  // namespace stemfill
