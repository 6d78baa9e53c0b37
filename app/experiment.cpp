#include "experiment/experiment.h"

#include <sstream>

#include "command.h"
#include "experiment/audio.h"
#include "experiment/chords.h"
#include "experiment/synthetic.h"
#include "io/table/cell.h"
#include "stemfill/io/stem_folder.h"

namespace stemfill::app {
namespace {

enum class ExperimentKind { kSynthetic, kAudio, kChords };
constexpr Names<ExperimentKind, 3> kExperimentNames{{{"synthetic", ExperimentKind::kSynthetic},
                                                     {"audio", ExperimentKind::kAudio},
                                                     {"chords", ExperimentKind::kChords}}};

void declare_list(Arguments& arguments, const std::string& name, experiment::Values& values,
                  std::string help) {
  const auto assign = [&values, name](const std::string& list) {
    std::istringstream items(list + ",");
    for (std::string item; std::getline(items, item, ',');) {
      const std::optional<double> value = read_number(cell_content(item), DecimalMark::kPoint);
      if (!value) throw UsageError("--{} is '{}', but must be numbers such as 2,5,10", name, list);
      values.push_back(*value);
    }
  };
  arguments.custom(name, "LIST", std::move(help), assign).is_repeatable = true;
}

class ExperimentCommand final : public Command {
  [[nodiscard]] About about() const override {
    return {"experiment", "Rerun the papers' experiments, with tables and plots",
            "stemfill experiment audio guitar.wav piano.wav -o results/"};
  }

  void declare(Arguments& arguments) override {
    arguments.operands("synthetic|audio|chords [SOURCE...]", operands_);
    arguments.output("DIR", folder_,
                     "gets results.csv, summaries, plots and a journal to resume from");
    arguments.flag("full", sweep_.full,
                   "the paper's whole grid, in place of one that takes minutes");
    arguments.custom(
        "shard", "I/N", "run only the Ith of N parts; the last to finish writes the results",
        [this](const std::string& text) { options_.shard = experiment::Shard::parse(text); });
    declare_list(arguments, "rank", sweep_.ranks,
                 "ranks to try, such as 5,10,20 (synthetic, audio)");
    declare_list(arguments, "penalty", sweep_.penalties,
                 "penalty weights to try (synthetic, audio)");
    declare_list(arguments, "snr", sweep_.snrs, "signal-to-noise ratios in dB (synthetic)");
    declare_list(arguments, "missing", sweep_.missing_rates, "shares of missing cells (synthetic)");
    declare_list(arguments, "nu", sweep_.degrees_of_freedom, "degrees of freedom to try (chords)");
    arguments.number("trials", "N", sweep_.trials, "random seeds for each setting")
        .by_default("the grid's");
    arguments.number("iterations", "N", sweep_.iterations, "updates in each fit")
        .by_default("the grid's");
    arguments.number("seed", "N", sweep_.seed, "of the first trial");
  }

  void run(Job& job) override {
    const std::unique_ptr<experiment::Experiment> chosen = make(job);
    options_.replace = job.force;
    const experiment::RunSummary summary =
        experiment::run(*chosen, folder_, job.outputs(), options_, job.console.progress());
    job.console.say("Ran {} of {} jobs.", summary.jobs_run, summary.jobs);
    if (summary.jobs_left > 0) {
      job.console.say("{} are left to other shards. Run without --shard to finish and merge.",
                      summary.jobs_left);
    } else {
      job.console.print(summary.headline);
      job.console.say("Tables and plots are in {}.", folder_.string());
    }
  }

  std::unique_ptr<experiment::Experiment> make(Job& job) const {
    const ExperimentKind kind = value_of(kExperimentNames, operands_[0].string(), "the experiment");
    const std::vector<Path> paths(operands_.begin() + 1, operands_.end());
    if (kind == ExperimentKind::kSynthetic) {
      if (!paths.empty())
        throw UsageError("the synthetic experiment reads no files; leave them out");
      return experiment::make_synthetic(sweep_);
    }
    const AudioReaders files = paths.empty() ? AudioReaders() : job.open_stems(gather_stems(paths));
    std::vector<std::string> warnings;
    const auto make_kind =
        kind == ExperimentKind::kAudio ? experiment::make_audio : experiment::make_chords;
    auto made = make_kind(sources_of(files), sweep_, warnings);
    job.console.warn(warnings);
    return made;
  }

  std::vector<Path> operands_;
  Path folder_;
  experiment::SweepOptions sweep_;
  experiment::RunOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_experiment_command() { return std::make_unique<ExperimentCommand>(); }

}  // namespace stemfill::app
