#pragma once

#include <string>
#include <vector>

#include "experiment/results.h"
#include "stemfill/core/array.h"
#include "stemfill/core/progress.h"
#include "stemfill/io/outputs.h"

namespace stemfill::experiment {

struct Document {
  std::string file_name;
  std::string text;
};

struct Findings {
  /// Summaries and plots.
  std::vector<Document> documents;
  /// The main table, for a terminal.
  std::string headline;
};

/// A grid of independent jobs, each of which adds rows to a tidy table.
class Experiment {
 public:
  Experiment() = default;
  Experiment(const Experiment&) = delete;
  Experiment& operator=(const Experiment&) = delete;
  virtual ~Experiment() = default;

  /// One line with everything on which the results depend.
  [[nodiscard]] virtual std::string settings() const = 0;
  [[nodiscard]] virtual Columns columns() const = 0;
  [[nodiscard]] virtual Index jobs() const = 0;
  /// Thread-safe, and the same whichever jobs ran before. `progress` is only there to cancel it.
  [[nodiscard]] virtual Cells measure(Index job, const Progress& progress) const = 0;
  [[nodiscard]] virtual Findings interpret(const Rows& rows) const = 0;
};

/// One of `count` equal parts of the jobs.
struct Shard {
  Index number = 1;
  Index count = 1;

  /// Reads "3/8".
  static Shard parse(std::string_view text);
  [[nodiscard]] bool has(Index job) const;
};

struct RunOptions {
  Shard shard;
  /// Allows a folder that holds jobs with other settings.
  bool replace = false;
};

struct RunSummary {
  Index jobs = 0;
  Index jobs_run = 0;
  /// Those that other shards have yet to add. Nothing is written until there are none.
  Index jobs_left = 0;
  std::string headline;
};

/// Runs the shard's jobs that the journal in `folder` lacks, on every core. Once it holds all jobs,
/// writes results.csv and the findings, whose bytes do not depend on how the work was split or
/// interrupted. Files that already have those bytes are left alone.
RunSummary run(const Experiment& experiment, const Path& folder, Outputs& outputs,
               const RunOptions& options = {}, const Progress& progress = {});

}  // namespace stemfill::experiment
