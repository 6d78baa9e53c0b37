#include "score/tracks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "stemfill/core/names.h"
#include "stemfill/io/stem_folder.h"

namespace stemfill {
namespace {

constexpr std::size_t kNamesShown = 3;

/// The track folders of a data set, by their paths inside it.
class TrackFolders {
 public:
  explicit TrackFolders(Path root) : root_(std::move(root)) {
    for (const auto& [name, folder] : list_songs(root_)) {
      if (!folders_.emplace(name, folder).second) continue;  // a stem file beside its folder
      names_.push_back(name);
      by_own_name_.emplace(own_name(name), name);
    }
  }

  /// Where the track is, or would be.
  [[nodiscard]] Path folder(const Path& name) const {
    return folders_.contains(name) ? folders_.at(name) : root_ / name;
  }

  [[nodiscard]] const std::vector<Path>& names() const { return names_; }

  /// The track of that path, or else the only one of that name.
  [[nodiscard]] std::optional<Path> find(const Path& name) const {
    const auto [first, last] = by_own_name_.equal_range(own_name(name));
    for (auto entry = first; entry != last; ++entry) {
      if (lower_case(entry->second.string()) == lower_case(name.string())) return entry->second;
    }
    if (std::distance(first, last) == 1) return first->second;
    return {};
  }

 private:
  static std::string own_name(const Path& name) { return lower_case(name.filename().string()); }

  Path root_;
  std::vector<Path> names_;
  std::map<Path, Path> folders_;
  std::multimap<std::string, Path> by_own_name_;
};

/// A subset of which no track is estimated, as train/ often is, was not meant to be scored.
void note_unestimated(const TrackFolders& references, TrackList& list) {
  std::set<Path> scored;
  std::set<Path> subsets;
  for (const Track& track : list.tracks) {
    scored.insert(track.name);
    subsets.insert(track.name.parent_path());
  }
  std::vector<std::string> missing;
  for (const Path& name : references.names()) {
    if (!scored.contains(name) && subsets.contains(name.parent_path())) missing.push_back(name);
  }
  if (missing.empty()) return;
  const std::size_t count = missing.size();
  if (count > kNamesShown) {
    missing.resize(kNamesShown);
    missing.emplace_back("...");
  }
  list.notes.push_back(
      fmt::format("{} track(s) have no estimates: {}", count, fmt::join(missing, ", ")));
}

/// WSJ0-2mix and LibriMix have a folder for each source, with a numbered file for each utterance.
void refuse_folders_by_source(const TrackFolders& references) {
  const auto is_numbered = [](const Path& file) {
    return file.stem().string().find_first_of("0123456789") != std::string::npos;
  };
  for (const Path& name : references.names()) {
    const Path first = references.folder(name);
    if (name.filename() != "s1" || !is_folder(first) || !is_folder(first.parent_path() / "s2"))
      continue;
    if (std::ranges::all_of(gather_stems({first}).stems, is_numbered)) {
      throw Error(
          "{} has a folder for each source; give each track one, with s1.wav and s2.wav in it",
          first.parent_path().string());
    }
  }
}

TrackList data_set_tracks(const ScorePaths& paths, const TrackFolders& references) {
  refuse_folders_by_source(references);
  const TrackFolders estimates(paths.estimates);
  if (estimates.names().empty()) {
    throw Error("{} is a data set, but {} holds no folders of stems; give two of a kind",
                paths.references.string(), paths.estimates.string());
  }
  std::optional<TrackFolders> baselines;
  if (paths.baseline) baselines.emplace(*paths.baseline);

  TrackList list{true, {}, {}};
  std::set<Path> taken;
  for (const Path& estimated : estimates.names()) {
    const std::optional<Path> match = references.find(estimated);
    const Path name = match.value_or(estimated);
    Track track{name, {references.folder(name), estimates.folder(estimated)}};
    if (paths.mixture) track.paths.mixture = track.paths.references / *paths.mixture;
    if (baselines) track.paths.baseline = baselines->folder(baselines->find(name).value_or(name));
    if (!match) {
      track.problem = fmt::format("{} has no one track of this name", paths.references.string());
    } else if (!taken.insert(name).second) {
      track.problem = fmt::format("{} is a second estimate of it", track.paths.estimates.string());
    }
    list.tracks.push_back(std::move(track));
  }
  std::ranges::stable_sort(list.tracks, {}, &Track::name);
  note_unestimated(references, list);
  return list;
}

TrackList tracks_of(const ScorePaths& paths) {
  if (paths.baseline && paths.mixture) {
    throw UsageError("give either `baseline` or `mixture`, not both");
  }
  const TrackFolders references(paths.references);
  if (!references.names().empty()) return data_set_tracks(paths, references);
  return {false, {{title_of(paths.references), paths, "", false}}, {}};
}

/// The title of `path`, then its last part, then its last two, and so on.
std::vector<std::string> longer_names(const Path& path) {
  std::vector<std::string> names{title_of(path)};
  Path tail;
  for (Path rest = absolute(path).lexically_normal(); rest.has_relative_path();
       rest = rest.parent_path()) {
    if (!rest.has_filename()) continue;
    tail = tail.empty() ? rest.filename() : rest.filename() / tail;
    names.push_back(tail);
  }
  return names;
}

std::string system_name(const Path& system, const std::vector<Path>& systems) {
  const std::vector<std::string> names = longer_names(system);
  std::size_t needed = 0;
  for (const Path& other : systems) {
    const std::vector<std::string> theirs = longer_names(other);
    if (theirs == names) continue;
    needed =
        std::max<std::size_t>(needed, std::ranges::mismatch(names, theirs).in1 - names.begin());
  }
  return names[std::min(needed, names.size() - 1)];
}

std::vector<Path> stems_at(const Path& path) {
  return is_folder(path) ? gather_stems({path}).stems : std::vector{path};
}

}  // namespace

std::vector<TrackList> find_tracks(ScorePaths paths, const std::vector<Path>& systems) {
  if (systems.empty()) throw UsageError("at least one system is needed");
  std::vector<TrackList> lists;
  std::multiset<std::string> taken;
  for (const Path& system : systems) {
    paths.estimates = system;
    const std::string name = system_name(system, systems);
    taken.insert(name);
    lists.push_back(tracks_of(paths));
    lists.back().system =
        taken.count(name) > 1 ? fmt::format("{} ({})", name, taken.count(name)) : name;
  }
  return lists;
}

std::vector<Path> TrackFiles::all() const {
  std::vector<Path> paths = references;
  paths.insert(paths.end(), estimates.begin(), estimates.end());
  paths.insert(paths.end(), baseline.begin(), baseline.end());
  if (mixture) paths.push_back(*mixture);
  return paths;
}

TrackFiles files_of(const Track& track) {
  if (!track.problem.empty()) throw Error("{}", track.problem);
  const ScorePaths& paths = track.paths;
  TrackFiles files{stems_at(paths.references), stems_at(paths.estimates), {}, paths.mixture};
  if (paths.baseline) files.baseline = stems_at(*paths.baseline);
  if (paths.mixture) {
    leave_out(*paths.mixture, files.references);
    leave_out(*paths.mixture, files.estimates);
  }
  return files;
}

}  // namespace stemfill
