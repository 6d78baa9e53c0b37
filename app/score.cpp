#include <fmt/ranges.h>

#include "command.h"
#include "report/score_report.h"
#include "report_option.h"
#include "score/export.h"
#include "score/markup.h"
#include "score/options.h"
#include "score/rows.h"
#include "score/track_audio.h"

namespace stemfill::app {
namespace {

// These also go into JSON, which does not pass through the console's warnings.
void spell_messages(Study& study, const Spelling& spelling) {
  const auto spell = [&](std::string& text) { text = spell_options(text, spelling); };
  const auto spell_reasons = [&](EstimateScores& scores) {
    for (auto& [metric, reason] : scores.reasons) spell(reason);
  };
  for (ScoreFailure& failure : study.failures) spell(failure.message);
  for (SystemScores& system : study.systems) {
    for (ScoreFailure& failure : system.failures) spell(failure.message);
    for (TrackScores& track : system.tracks) {
      std::ranges::for_each(track.summary.notes, spell);
      for (StemScores& stem : track.summary.stems) {
        spell_reasons(stem.estimate);
        if (stem.baseline) spell_reasons(*stem.baseline);
      }
    }
  }
}

enum class TableFormat { kCsv, kMarkdown, kLatex };
constexpr Names<TableFormat, 3> kTableExtensions{
    {{".csv", TableFormat::kCsv}, {".md", TableFormat::kMarkdown}, {".tex", TableFormat::kLatex}}};

TableFormat table_format(const Path& path) {
  return value_of(kTableExtensions, path.extension().string(), "the extension of `table`");
}

/// CSV holds numbers for a program, and the others what is printed.
std::string table_file(TableFormat format, const Study& study, const Findings& findings,
                       const std::vector<ScoreTable>& tables) {
  if (format == TableFormat::kCsv) {
    if (!study.is_data_set()) return score_rows(study, SystemColumn::kAlways).csv();
    std::vector<Finding> all = findings.systems;
    all.insert(all.end(), findings.differences.begin(), findings.differences.end());
    return finding_rows(all, TestColumns::kWith).csv();
  }
  std::vector<std::string> parts;
  std::ranges::transform(tables, std::back_inserter(parts),
                         format == TableFormat::kLatex ? latex : markdown);
  return fmt::to_string(fmt::join(parts, "\n"));
}

class ScoreCommand final : public Command {
  [[nodiscard]] About about() const override {
    return {"score", "Score estimated stems against references, as mir_eval and museval do",
            "stemfill score sources/ fixed/ --baseline stems/"};
  }

  void declare(Arguments& arguments) override {
    arguments.operand("REFERENCES", paths_.references);
    arguments.operands("ESTIMATES...", systems_);
    arguments.path("baseline", "STEMS", paths_.baseline, "also show the gain over these stems");
    arguments.path("mixture", "FILE", paths_.mixture,
                   "or over the mixture; in a data set, its name in each track");
    declare_options(options_, arguments);
    arguments.flag("json", json_, "print JSON instead of a table");
    arguments.choice("metric", metric_, kMetricNames,
                     "the score that a data set's intervals, tests and plots show");
    arguments.paths("table", tables_, "write the tables as .csv, .md or .tex; may be repeated");
    arguments.path("csv", "FILE", csv_, "write the scores of each track and stem");
    arguments.path("windows_csv", "FILE", windows_csv_, "write the scores of each window");
    arguments.path("museval_json", "DIR", museval_folder_,
                   "write test/TRACK.json as museval does; makes museval the default variant");
    report_.declare(arguments);
  }

  void run(Job& job) override {
    const std::vector<TrackList> lists = find_tracks(paths_, systems_);
    if (museval_folder_ && !options_.variant) options_.variant = ScoreVariant::kMuseval;
    options_.curves =
        windows_csv_ || museval_folder_ || (report_.is_wanted() && !lists.front().is_data_set);
    validate(options_);
    std::ranges::for_each(tables_, table_format);  // throws on a wrong extension

    for (const TrackList& list : lists) protect_inputs(job, list);
    report_.claim(job);
    File* csv = csv_ ? &job.outputs().create(*csv_) : nullptr;
    File* windows = windows_csv_ ? &job.outputs().create(*windows_csv_) : nullptr;
    std::vector<File*> table_files;
    for (const Path& path : tables_) table_files.push_back(&job.outputs().create(path));
    if (museval_folder_) check_museval_files(job, lists);

    Study study = score_tracks(lists, options_, job.console.progress());
    spell_messages(study, job.console.spelling);
    job.console.warn(study.all_notes());
    const Metric metric = shown_metric(study, job.console);
    const Findings findings =
        findings_of(study, json_ || !tables_.empty() ? study.first().metrics : std::vector{metric});
    const std::vector<ScoreTable> tables = score_tables(study, findings, metric);
    if (csv != nullptr) csv->append(score_rows(study).csv());
    if (windows != nullptr) windows->append(window_rows(study).csv());
    for (std::size_t place = 0; place < tables_.size(); ++place) {
      table_files[place]->append(table_file(table_format(tables_[place]), study, findings, tables));
    }
    if (report_.is_wanted()) write_report(job, lists, study, tables, metric);
    if (museval_folder_) write_museval_files(job, study);  // last, as these appear at once
    if (json_) {
      job.console.print(scores_json(study, findings));
    } else {
      for (const ScoreTable& table : tables) job.console.print(table.text());
    }
    end_on_failures(job, lists, study);
  }

  /// `--metric`, if the variant has it. The files' channels can decide the variant.
  Metric shown_metric(const Study& study, Console& console) const {
    if (std::ranges::count(study.first().metrics, metric_) > 0) return metric_;
    console.warn(fmt::format("these scores have no {}, so SDR is shown", label_of(metric_)));
    return Metric::kSdr;
  }

  static void end_on_failures(Job& job, const std::vector<TrackList>& lists, const Study& study) {
    std::size_t given = 0;
    std::size_t scored = 0;
    for (const TrackList& list : lists) given += list.tracks.size();
    for (const SystemScores& system : study.systems) scored += system.tracks.size();
    if (scored == given) return;
    job.outputs().commit();
    throw Error("{} of {} {} could not be scored, and the results are those of the others",
                given - scored, given, study.is_data_set() ? "tracks" : "systems");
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

  [[nodiscard]] Path museval_file(const std::string& system, const Path& track) const {
    return (systems_.size() > 1 ? *museval_folder_ / system : *museval_folder_) /
           museval_path(track);
  }

  // Makes and drops each file, so that a refusal comes before the work.
  void check_museval_files(const Job& job, const std::vector<TrackList>& lists) const {
    for (const TrackList& list : lists) {
      for (const Track& track : list.tracks) {
        Outputs(job.force).create(museval_file(list.system, track.name));
      }
    }
  }

  // One at a time, since a data set can have more tracks than a process may have open files.
  void write_museval_files(const Job& job, const Study& study) const {
    for (const SystemScores& system : study.systems) {
      for (const TrackScores& track : system.tracks) {
        Outputs file(job.force);
        file.create(museval_file(system.name, track.name)).append(museval_json(track.summary));
        file.commit();
      }
    }
  }

  void write_report(Job& job, const std::vector<TrackList>& lists, const Study& study,
                    const std::vector<ScoreTable>& tables, Metric metric) const {
    if (study.is_data_set())
      return report_.write(job, report::data_set_report(study, tables, metric));
    std::vector<const Track*> tracks;
    for (const SystemScores& system : study.systems) {
      if (tracks.size() == report::kMostPlayedSystems) break;
      tracks.push_back(&std::ranges::find(lists, system.name, &TrackList::system)->tracks.front());
    }
    const TrackAudio audio(tracks);
    report_.write(job, report::track_report(study, tables, audio.inputs(), options_));
  }

  ScorePaths paths_;
  std::vector<Path> systems_;
  ScoreOptions options_;
  Metric metric_ = Metric::kSdr;
  std::vector<Path> tables_;
  bool json_ = false;
  std::optional<Path> csv_;
  std::optional<Path> windows_csv_;
  std::optional<Path> museval_folder_;
  ReportOption report_;
};

}  // namespace

std::unique_ptr<Command> make_score_command() { return std::make_unique<ScoreCommand>(); }

}  // namespace stemfill::app
