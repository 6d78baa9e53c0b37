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
    arguments.operand("MIXTURE", mixture_);
    arguments.output("DIR", folder_, "gets NAME.wav for each example, or source1.wav and so on");
    arguments
        .custom_path("example", "NAME=FILE", "a recording of one source alone, at any rate",
                     [this](const std::string& text) { examples_.push_back(parse_example(text)); })
        .is_repeatable = true;
    declare_options(options_, arguments);
    arguments.format(format_);
    report_.declare(arguments);
  }

  void run(Job& job) override {
    const auto mixture = job.open(mixture_);
    AudioReaders readers;
    std::vector<Example> examples;
    for (const auto& [name, path] : examples_) {
      examples.push_back({name, readers.emplace_back(job.open(path)).get()});
    }
    const Separation separation(*mixture, examples, options_);

    report_.claim(job);
    AudioOutputs audio(job.outputs(), format_);
    AudioSinks stems;
    for (const std::string& name : separation.names()) {
      stems.push_back(&audio.add(format_.path_in(folder_, name), *mixture));
    }
    warn_of_other_stems(job.console, separation.names());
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
  void warn_of_other_stems(Console& console, const std::vector<std::string>& names) const {
    for (const Path& path : list_audio_files(folder_)) {
      if (is_named_mixture(path) || std::ranges::count(names, path.stem().string()) > 0) continue;
      console.warn(
          fmt::format("{} was there before, and is not one of these stems", path.string()));
    }
  }

  Path mixture_;
  Path folder_;
  std::vector<ExampleFile> examples_;
  SeparationOptions options_;
  AudioFormat format_;
  ReportOption report_;
};

}  // namespace

std::unique_ptr<Command> make_separate_command() { return std::make_unique<SeparateCommand>(); }

}  // namespace stemfill::app
