#include "stemfill/io/stem_folder.h"

#include <algorithm>
#include <array>

#include "stemfill/core/names.h"

namespace stemfill {
namespace {

void add_stem_file(StemFiles& files, const Path& path) {
  if (!is_named_mixture(path)) return files.stems.push_back(path);
  if (files.mixture) {
    throw Error("{} and {} are both named as the mixture; keep one", files.mixture->string(),
                path.string());
  }
  files.mixture = path;
}

}  // namespace

bool has_audio_extension(const Path& path) {
  // Formats that we cannot read are listed too: a refusal is better than a stem left out.
  constexpr std::array kExtensions = {".wav",  ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff",
                                      ".aifc", ".caf",  ".au",  ".flac", ".ogg", ".oga", ".opus",
                                      ".mp3",  ".m4a",  ".aac", ".wma",  ".wv"};
  return std::ranges::count(kExtensions, lower_case(path.extension().string())) > 0;
}

bool is_named_mixture(const Path& path) { return lower_case(path.stem().string()) == "mixture"; }

std::vector<Path> list_audio_files(const Path& folder) {
  std::error_code error;
  std::vector<Path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const bool is_hidden = entry.path().filename().string().starts_with('.');
    if (!is_hidden && has_audio_extension(entry) && !entry.is_directory()) paths.push_back(entry);
  }
  if (error) throw Error("cannot read the folder {}: {}", folder.string(), error.message());
  std::ranges::sort(paths, {}, [](const Path& path) { return std::pair(path.stem(), path); });
  return paths;
}

StemFiles list_stems(const Path& folder) {
  StemFiles files;
  for (const Path& path : list_audio_files(folder)) add_stem_file(files, path);
  return files;
}

StemFiles gather_stems(const std::vector<Path>& operands) {
  StemFiles files;
  for (const Path& operand : operands) {
    if (std::error_code unknown; !is_directory(operand, unknown)) {
      add_stem_file(files, operand);
      continue;
    }
    const StemFiles listed = list_stems(operand);
    if (listed.stems.empty()) {
      const bool is_cut = std::filesystem::is_directory(operand / "stems");
      throw Error("the folder {} holds no stems{}", operand.string(),
                  is_cut ? "; try " + (operand / "stems").string() : "");
    }
    files.stems.insert(files.stems.end(), listed.stems.begin(), listed.stems.end());
    if (listed.mixture) add_stem_file(files, *listed.mixture);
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
