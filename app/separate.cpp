#include "audio_options.h"
#include "command.h"
#include "report_option.h"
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
    arguments.option("sources", "N", options_.sources, "find this many sources blind");
    arguments
        .custom("example", "NAME=FILE", "a recording of one source alone, at any rate",
                [this](const std::string& text) { examples_.push_back(parse_example(text)); })
        .repeatable = true;
    arguments.flag("rest", options_.rest,
                   "add rest.wav for what no example covers (always there with one example)");
    arguments.flag("binary", options_.binary, "hard masks, on the STFT that `mask` uses");
    declare_model(arguments);
    declare_stft(arguments, options_.stft,
                 "default: sqrt-hann, or hann with examples; 64 to 93 ms; hop of a quarter");
    declare_format(arguments, format_);
    report_.declare(arguments);
  }

  void declare_model(Arguments& arguments) {
    arguments.choice("method", options_.method, kMethodNames,
                     "one plain model (default: the best for the mixture)");
    arguments.option("rank", "N", options_.rank,
                     "components in all, or for each example (default: chosen from the mixture)");
    arguments.option("iterations", "N", options_.iterations,
                     "updates of the method (default: enough for it)");
    arguments.option("tolerance", "X", options_.tolerance,
                     "stop when the cost falls by less than this; 0 runs every iteration");
    arguments.option("restarts", "N", options_.restarts,
                     "starts of NMF, of which the lowest cost is kept (default: by the rank)");
    arguments.option("seed", "N", options_.seed, "the random seed");
    arguments.option("penalty", "X", options_.penalty,
                     "the weight of l1, cosine or the ridge (default: none; with examples the "
                     "cosine's is set from the mixture)");
    arguments.option("nu", "NU", options_.degrees_of_freedom,
                     "degrees of freedom of t and t-psdtf; 1 is Cauchy");
    arguments.option("anneal-from", "NU", options_.anneal_from,
                     "move the degrees of freedom from this over half of the iterations");
    arguments.custom("band", "N|full", "PSDTF's block width in bins; full is the exact model",
                     [this](const std::string& text) { options_.band = parse_band(text); });
    arguments.flag("free-activations", options_.free_activations,
                   "let PSDTF update NMF's activations too, as in the papers");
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
    const SeparationSummary summary = separation.run(stems, job.console.progress());
    job.console.warn(audio.finish());
    for (const Path& path : list_stems(folder_).stems) {
      if (std::ranges::count(separation.names(), path.stem().string()) > 0) continue;
      job.console.warn(
          fmt::format("{} was there before, and is not one of these stems", path.string()));
    }
    if (summary.is_silent) {
      job.console.say("{} is silent, and so are its {} stems.", mixture->name(), stems.size());
    } else {
      job.console.say("Separated {} stems with {}: {}.", stems.size(), summary.describe(),
                      separation.stft().describe());
    }
    if (!report_.is_wanted()) return;
    const AudioReaders written = audio.read_back();
    report_.write(job,
                  report::separation_report(*mixture, sources_of(written), separation.names()));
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
