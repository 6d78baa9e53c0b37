#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "experiment/results.h"
#include "stemfill/core/array.h"
#include "stemfill/io/file.h"

namespace stemfill::experiment {

/// The finished jobs of an experiment, kept in a folder so that no work is done twice.
///
/// Each run appends to a file of its own, a line for each job, so runs on several machines need no
/// locks, and copying their files into one folder merges them. A line that was cut off is ignored.
class Journal {
 public:
  /// `settings` is one line that says everything on which the results depend.
  Journal(Path folder, std::string settings);

  struct Contents {
    std::map<Index, Cells> jobs;
    /// A file that was written with other settings, and so passed over.
    std::optional<Path> foreign_file;
  };
  /// What every run so far has recorded. Throws on a line that is damaged, or whose cells do not
  /// make rows of `width`.
  [[nodiscard]] Contents read(std::size_t width) const;

  /// Thread-safe. The numbers read back exactly.
  void record(Index job, const Cells& cells);

 private:
  Path folder_;
  std::string settings_;
  std::mutex mutex_;
  std::optional<File> file_;
};

}  // namespace stemfill::experiment
