#include "command.h"
#include "report/score_report.h"
#include "report_option.h"
#include "score/export.h"
#include "score/options.h"
#include "score/tables.h"

namespace stemfill::app {
namespace {

// These also go into JSON, which does not pass through the console's warnings.
void spell_messages(DataSetScores& results, const Spelling& spelling) {
  const auto spell = [&](std::string& text) { text = spell_options(text, spelling); };
  const auto spell_reasons = [&](EstimateScores& scores) {
    for (auto& [metric, reason] : scores.reasons) spell(reason);
  };
  for (TrackFailure& failure : results.failures) spell(failure.message);
  for (TrackScores& track : results.tracks) {
    std::ranges::for_each(track.summary.notes, spell);
    for (StemScores& stem : track.summary.stems) {
      spell_reasons(stem.estimate);
      if (stem.baseline) spell_reasons(*stem.baseline);
    }
  }
}

class ScoreCommand final : public Command {
  [[nodiscard]] About about() const override {
    return {"score", "Score estimated stems against references, as mir_eval and museval do",
            "stemfill score sources/ fixed/ --baseline stems/"};
  }

  void declare(Arguments& arguments) override {
    arguments.operand("REFERENCES", paths_.references);
    arguments.operand("ESTIMATES", paths_.estimates);
    arguments.path("baseline", "STEMS", paths_.baseline, "also show the gain over these stems");
    arguments.path("mixture", "FILE", paths_.mixture,
                   "or over the mixture; in a data set, its name in each track");
    declare_options(options_, arguments);
    arguments.flag("json", json_, "print JSON instead of a table");
    arguments.path("csv", "FILE", csv_, "write the scores of each track and stem");
    arguments.path("windows_csv", "FILE", windows_csv_, "write the scores of each window");
    arguments.path("museval_json", "DIR", museval_folder_,
                   "write test/TRACK.json as museval does; makes museval the default variant");
    report_.declare(arguments);
  }

  void run(Job& job) override {
    const TrackList list = find_tracks(paths_);
    if (museval_folder_ && !options_.variant) options_.variant = ScoreVariant::kMuseval;
    options_.curves = windows_csv_ || museval_folder_ || (report_.is_wanted() && !list.is_data_set);
    validate(options_);

    protect_inputs(job, list);
    report_.claim(job);
    File* csv = csv_ ? &job.outputs().create(*csv_) : nullptr;
    File* windows = windows_csv_ ? &job.outputs().create(*windows_csv_) : nullptr;
    for (const Track& track : list.tracks) {
      if (museval_folder_) Outputs(job.force).create(*museval_folder_ / museval_path(track.name));
    }

    DataSetScores results = score_tracks(list, options_, job.console.progress());
    spell_messages(results, job.console.spelling);
    job.console.warn(results.all_notes());
    if (csv != nullptr) csv->append(scores_csv(results));
    if (windows != nullptr) windows->append(windows_csv(results));
    if (report_.is_wanted()) write_report(job, list, results);
    if (museval_folder_) write_museval_files(job, results);  // last, as these appear at once
    print(job, results);
    if (!results.failures.empty()) {
      job.outputs().commit();
      throw Error("{} of {} tracks could not be scored, and the results are those of the others",
                  results.failures.size(), list.tracks.size());
    }
  }

  static void protect_inputs(Job& job, const TrackList& list) {
    for (const Track& track : list.tracks) {
      std::vector<Path> inputs;
      try {
        inputs = files_of(track).all();
      } catch (const Error&) {
        continue;  // scoring the track reports this
      }
      for (const Path& input : inputs) job.outputs().protect(input);
    }
  }

  // One at a time, since a data set can have more tracks than a process may have open files.
  void write_museval_files(const Job& job, const DataSetScores& results) const {
    for (const TrackScores& track : results.tracks) {
      Outputs file(job.force);
      file.create(*museval_folder_ / museval_path(track.name)).append(museval_json(track.summary));
      file.commit();
    }
  }

  void write_report(Job& job, const TrackList& list, const DataSetScores& results) const {
    if (list.is_data_set) return report_.write(job, report::data_set_report(results));
    const TrackAudio audio(list.tracks.front());
    report_.write(job, report::track_report(results, audio.inputs(), options_));
  }

  void print(Job& job, const DataSetScores& results) const {
    if (json_) return job.console.print(scores_json(results));
    for (const ScoreTable& table : score_tables(results)) job.console.print(table.text());
  }

  ScorePaths paths_;
  ScoreOptions options_;
  bool json_ = false;
  std::optional<Path> csv_;
  std::optional<Path> windows_csv_;
  std::optional<Path> museval_folder_;
  ReportOption report_;
};

}  // namespace

std::unique_ptr<Command> make_score_command() { return std::make_unique<ScoreCommand>(); }

}  // namespace stemfill::app
