#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stemfill/io/file.h"

namespace stemfill {

/// Two files, two folders of stems, or two data sets: folders of such folders.
struct ScorePaths {
  Path references;
  Path estimates;
  /// Laid out like `estimates`.
  std::optional<Path> baseline = {};
  /// In a data set, the name of the mixture in each track's folder of references.
  std::optional<Path> mixture = {};
};

struct Track {
  /// In a data set, the folder's path inside it, such as "test/Song".
  Path name;
  ScorePaths paths;
  /// Why it cannot be scored, if that is known already.
  std::string problem = {};
  bool is_in_set = true;
};

/// The tracks of one system.
struct TrackList {
  bool is_data_set = false;
  std::vector<Track> tracks;
  std::vector<std::string> notes;
  std::string system = {};
};

/// A list for each of `systems`, which takes the place of `paths.estimates`. A system is named by
/// the last part of its path, or by as many parts as tell it from the others.
///
/// In a data set, tracks lie one or two folders deep, as in MUSDB18-HQ's test/ and train/. They
/// pair by that path or else by their own name, in any letter case.
std::vector<TrackList> find_tracks(ScorePaths paths, const std::vector<Path>& systems);

struct TrackFiles {
  std::vector<Path> references;
  std::vector<Path> estimates;
  std::vector<Path> baseline;
  std::optional<Path> mixture;

  /// In the order above.
  [[nodiscard]] std::vector<Path> all() const;
};

/// In a folder, a file named `mixture` is no stem. A file that is given itself always is one.
TrackFiles files_of(const Track& track);

}  // namespace stemfill
