#include "batch.h"
#include "command.h"
#include "report_option.h"
#include "separate/options.h"
#include "stemfill/io/stem_folder.h"
#include "stemfill/separate/separation.h"

namespace stemfill::app {
namespace {

struct ExampleFile {
  std::string name;
  Path path;
};

// NAME=FILE, or a FILE that gives the stem its own name.
ExampleFile parse_example(const std::string& text) {
  const std::size_t sign = text.find('=');
  std::error_code ignored;
  const bool is_named = sign != std::string::npos && !std::filesystem::exists(text, ignored);
  const ExampleFile example = is_named ? ExampleFile{text.substr(0, sign), text.substr(sign + 1)}
                                       : ExampleFile{Path(text).stem(), text};
  if (example.path.empty()) throw UsageError("--example '{}' names no file; write NAME=FILE", text);
  if (example.name.empty() || example.name.starts_with('.') ||
      example.name.find('/') != std::string::npos || lower_case(example.name) == "mixture") {
    throw UsageError(
        "--example '{}' cannot name a stem '{}'; write NAME=FILE with a plain file name other than "
        "'mixture'",
        text, example.name);
  }
  return example;
}

class SeparateCommand final : public Command {
  [[nodiscard]] About about() const override {
    return {"separate", "Split a mixture into stems, blind or from examples of its sources",
            "stemfill separate duet.wav --example violin=solo.wav -o stems/"};
  }

  void declare(Arguments& arguments) override {
    arguments.operands("MIXTURE...|DIR", operands_);
    arguments.output("DIR", folder_,
                     "gets NAME.wav for each example, or source1.wav and so on; with several "
                     "mixtures, a folder for each");
    arguments
        .custom_path("example", "NAME=FILE", "a recording of one source alone, at any rate",
                     [this](const std::string& text) { examples_.push_back(parse_example(text)); })
        .is_repeatable = true;
    declare_options(options_, arguments);
    arguments.format(format_);
    report_.declare(arguments);
  }

  void run(Job& job) override {
    options_.validate();
    AudioReaders readers;
    std::vector<Example> examples;
    for (const auto& [name, path] : examples_) {
      examples.push_back({name, readers.emplace_back(job.open(path)).get()});
    }
    if (!is_batch(operands_)) {
      return separate_file(job, {mixture_in(operands_.front()), folder_}, examples);
    }
    refuse_in_batch({{"report", report_.is_wanted()}});
    std::vector<Item> items;
    for (const Path& input : gather_recordings(operands_)) {
      // As in MUSDB18-HQ, where every song's is named alike.
      const Path song = is_named_mixture(input) ? absolute(input).parent_path() : input;
      items.push_back({mixture_in(input), folder_ / title_of(song)});
    }
    run_batch(job, items,
              [&](Job& part, const Item& item) { separate_file(part, item, examples); });
  }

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
      job.console.say("Separated {} stems with {}: {}.", stems.size(), summary.describe(),
                      separation.stft().describe());
    }
    if (!report_.is_wanted()) return;
    const AudioReaders written = audio.read_back();
    report_.write(job,
                  report::separation_report(*mixture, sources_of(written), separation.names()));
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
  SeparationOptions options_;
  AudioFormat format_;
  ReportOption report_;
};

}  // namespace

std::unique_ptr<Command> make_separate_command() { return std::make_unique<SeparateCommand>(); }

}  // namespace stemfill::app
