#include "batch.h"
#include "command.h"
#include "example_file.h"
#include "report_option.h"
#include "separate/options.h"
#include "stemfill/io/stem_folder.h"
#include "stemfill/separate/separation.h"

namespace stemfill::app {
namespace {

class SeparateCommand final : public Command {
  [[nodiscard]] About about() const override {
    return {
        "separate", "Remove noise, or split a mixture into stems, from examples or blind",
        "stemfill separate talk.wav --example noise=0-2 -o out/          # noise\n"
        "stemfill separate song.wav --example drums=break.wav -o out/    # drums\n"
        "stemfill separate duet.wav --example violin=solo.wav -o out/    # an instrument\n"
        "stemfill separate --bleed take/ -o out/                         # bleed between tracks"};
  }

  void declare(Arguments& arguments) override {
    arguments.operands("MIXTURE...|DIR", operands_);
    arguments.output("DIR", folder_,
                     "gets NAME.wav for each example, or source1.wav and so on; with several "
                     "mixtures, a folder for each");
    arguments
        .custom_path("example", "NAME=FILE",
                     "one source alone: a file at any rate, or NAME=START-END for a stretch of the "
                     "mixture, in seconds or M:SS",
                     [this](const std::string& text) { examples_.push_back(parse_example(text)); })
        .is_repeatable = true;
    arguments.flag("bleed", removes_bleed_,
                   "the operands are the tracks of one take; write each under its own name, "
                   "without the other players");
    declare_options(options_, arguments);
    arguments.format(format_);
    report_.declare(arguments);
  }

  void run(Job& job) override {
    if (removes_bleed_) return clean_tracks(job);
    options_.validate();
    AudioReaders readers;
    std::vector<Example> examples;
    for (const auto& [name, path, range] : examples_) {
      examples.push_back(
          {name, range ? nullptr : readers.emplace_back(job.open(path)).get(), range});
    }
    if (!is_batch(operands_)) {
      return separate_file(job, {mixture_in(operands_.front()), folder_}, examples);
    }
    refuse_in_batch({{"report", report_.is_wanted()}});
    std::vector<Item> items;
    for (const Path& input : gather_recordings(operands_)) {
      // In MUSDB18-HQ every song's file is named mixture, so its folder gives the name.
      const Path song = is_named_mixture(input) ? absolute(input).parent_path() : input;
      items.push_back({mixture_in(input), folder_ / title_of(song)});
    }
    run_batch(job, items,
              [&](Job& part, const Item& item) { separate_file(part, item, examples); });
  }

  // A stem file stands for its mixture.
  static Path mixture_in(const Path& file) { return is_folder(file) ? file / "mixture.m4a" : file; }

  void separate_file(Job& job, const Item& item, const std::vector<Example>& examples) {
    const auto mixture = job.open(item.input);
    const Separation separation(*mixture, examples, options_);

    report_.claim(job);
    AudioOutputs audio(job.outputs(), format_);
    AudioSinks stems;
    for (const std::string& name : separation.names()) {
      stems.push_back(&audio.add(format_.path_in(item.output, name), *mixture));
    }
    warn_of_other_stems(job.console, item.output, separation.names());
    const SeparationSummary summary = separation.run(stems, job.console.progress());
    job.console.warn(audio.finish());
    job.console.warn(summary.warnings);
    if (!summary.is_silent) {
      job.console.say("Separated {} stems with {}{}.", stems.size(), summary.describe(),
                      summary.hum_lines ? "" : ": " + summary.stft.describe());
    }
    if (!report_.is_wanted()) return;
    const AudioReaders written = audio.read_back();
    report_.write(job,
                  report::separation_report(*mixture, sources_of(written), separation.names()));
  }

  void clean_tracks(Job& job) {
    if (!examples_.empty() || options_ != SeparationOptions()) {
      throw UsageError("`bleed` takes no sources, examples or options of a model");
    }
    const AudioReaders tracks = job.open_stems(gather_stems(operands_));
    report_.claim(job);
    AudioOutputs audio(job.outputs(), format_);
    AudioSinks sinks;
    for (const auto& track : tracks) {
      sinks.push_back(&audio.add(format_.path_in(folder_, track->path().stem().string()), *track));
    }
    const BleedSummary summary = remove_bleed(sources_of(tracks), sinks, job.console.progress());
    job.console.warn(audio.finish());
    job.console.warn(summary.warnings);
    for (std::size_t n = 0; n < tracks.size(); ++n) {
      if (const auto removed = summary.removed[n]) {
        job.console.say("{}: took out bleed at {:.0f} dB.", tracks[n]->name(), *removed);
      }
    }
    if (!report_.is_wanted()) return;
    const AudioReaders written = audio.read_back();
    report_.write(job, report::bleed_report(sources_of(tracks), sources_of(written)));
  }

  // `complete` and `score` would take them for stems of this mixture.
  static void warn_of_other_stems(Console& console, const Path& folder,
                                  const std::vector<std::string>& names) {
    for (const Path& path : list_audio_files(folder)) {
      if (is_named_mixture(path) || std::ranges::count(names, path.stem().string()) > 0) continue;
      console.warn(
          fmt::format("{} was there before, and is not one of these stems", path.string()));
    }
  }

  std::vector<Path> operands_;
  Path folder_;
  std::vector<ExampleFile> examples_;
  bool removes_bleed_ = false;
  SeparationOptions options_;
  AudioFormat format_;
  ReportOption report_;
};

}  // namespace

std::unique_ptr<Command> make_separate_command() { return std::make_unique<SeparateCommand>(); }

}  // namespace stemfill::app
