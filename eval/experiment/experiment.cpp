#include "experiment/experiment.h"

#include <algorithm>

#include "core/numbers.h"
#include "experiment/journal.h"
#include "stemfill/core/error.h"
#include "stemfill/core/parallel.h"
#include "stemfill/core/version.h"

namespace stemfill::experiment {
namespace {

void write_if_changed(const Path& path, const std::string& text, Outputs& outputs) {
  std::error_code absent;
  if (file_size(path, absent) == text.size() && File::open(path).read_all() == text) return;
  outputs.create(path).append(text);
}

}  // namespace

Shard Shard::parse(std::string_view text) {
  const std::size_t slash = std::min(text.find('/'), text.size());
  Shard shard;
  shard.number = parse_number<Index>(text.substr(0, slash)).value_or(0);
  shard.count = parse_number<Index>(text.substr(std::min(slash + 1, text.size()))).value_or(0);
  if (shard.number < 1 || shard.number > shard.count) {
    throw UsageError("`shard` is '{}', but must be I/N with I from 1 to N, such as 3/8", text);
  }
  return shard;
}

// Round-robin, with each round starting one shard later. Otherwise, where `count` is a multiple of
// the grid's first axis, one shard would get all the jobs of the highest rank.
bool Shard::has(Index job) const { return (job + job / count) % count == number - 1; }

RunSummary run(const Experiment& experiment, const Path& folder, Outputs& outputs,
               const RunOptions& options, const Progress& progress) {
  const Columns columns = experiment.columns();
  Journal journal(folder / "journal",
                  fmt::format("stemfill {} {}", version(), experiment.settings()));
  Journal::Contents done = journal.read(columns.size());
  if (done.foreign_file && done.jobs.empty() && !options.replace) {
    throw Error(
        "{} holds an experiment with other settings (see the first line of {}); choose another "
        "folder, or use `force`",
        folder.string(), done.foreign_file->string());
  }
  std::vector<Index> due;
  for (Index job = 0; job < experiment.jobs(); ++job) {
    if (options.shard.has(job) && !done.jobs.contains(job)) due.push_back(job);
  }
  parallel_for(std::ssize(due), progress, [&](Index i, const Progress& own) {
    journal.record(due[i], experiment.measure(due[i], own));
  });

  if (!due.empty()) done = journal.read(columns.size());  // other shards have been at work too
  RunSummary summary{experiment.jobs(), std::ssize(due), 0, ""};
  Cells cells;
  for (Index job = 0; job < summary.jobs; ++job) {
    if (const auto found = done.jobs.extract(job)) {
      cells.insert(cells.end(), found.mapped().begin(), found.mapped().end());
    } else {
      ++summary.jobs_left;
    }
  }
  if (summary.jobs_left > 0) return summary;

  write_if_changed(folder / "results.csv", to_csv(columns, cells), outputs);
  Findings findings = experiment.interpret(Rows(cells, columns.size()));
  for (const auto& [name, text] : findings.documents)
    write_if_changed(folder / name, text, outputs);
  summary.headline = std::move(findings.headline);
  return summary;
}

}  // namespace stemfill::experiment
