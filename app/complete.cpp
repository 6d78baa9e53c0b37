#include "stemfill/restore/complete/complete.h"

#include <deque>

#include "audio_options.h"
#include "command.h"
#include "report_option.h"
#include "stemfill/io/stem_folder.h"

namespace stemfill::app {
namespace {

class CompleteCommand final : public Command {
  [[nodiscard]] About about() const override {
    return {"complete", "Fill the holes that binary masks left in stems",
            "stemfill complete stems/ -o fixed/"};
  }

  void declare(Arguments& arguments) override {
    arguments.operands("STEM...|DIR", operands_);
    arguments.output("DIR", folder_, "gets NAME.wav for each stem");
    arguments.option("mixture", "FILE", mixture_,
                     "what the stems were cut from (default: a file named mixture among them, or "
                     "their sum)");
    arguments.option("mask", "FILE", masks_,
                     "a stem's mask as .npy, bins x frames; repeat it in the order of the stems "
                     "(default: recovered from the stems)");
    declare_stft(arguments, options_.stft, "default for all its settings: found from the stems");
    arguments.option(
        "doubt", "X", options_.doubt,
        "how far to distrust the masks, from 0 for ideal ones to 1 (default: estimated)");
    arguments.choice("method", options_.method, kNmfMethodNames,
                     "fill by plain masked NMF as in Wake's thesis, which may make stems worse "
                     "(default: posterior completion)");
    arguments.option("rank", "N", options_.rank, "components for each stem").default_text =
        fmt::format("{}; {} with a method", kPosteriorRank, kThesisRank);
    arguments.option("iterations", "N", options_.iterations, "rounds, or a method's updates")
        .default_text =
        fmt::format("{}; {} with a method", kPosteriorRounds, NmfOptions().iterations);
    arguments.option("seed", "N", options_.seed, "the random seed");
    arguments.option("penalty", "WEIGHT", options_.penalty,
                     "a method's weight (default: the thesis's for l1 and cosine, otherwise none)");
    arguments.option("tolerance", "SHARE", options_.tolerance,
                     "stop a method when its cost falls by less than this share (default: never)");
    arguments.option("restarts", "N", options_.restarts, "a method's random starts").default_text =
        fmt::format("{}", NmfOptions().restarts);
    arguments.option("nu", "NU", options_.degrees_of_freedom, "degrees of freedom of --method t")
        .default_text = fmt::format("{}", NmfOptions().degrees_of_freedom);
    declare_format(arguments, format_);
    report_.declare(arguments);
  }

  void run(Job& job) override {
    options_.validate();
    StemFiles files = gather_stems(operands_);
    if (mixture_) leave_out(*mixture_, files.stems);
    const AudioReaders stems = job.open(files.stems);
    if (files.mixture) job.outputs().protect(*files.mixture);
    if (!mixture_) mixture_ = files.mixture;
    const auto mixture = mixture_ ? job.open(*mixture_) : nullptr;
    std::deque<MaskFile> masks;
    CompleteInputs inputs{sources_of(stems), mixture.get(), {}};
    for (const Path& path : masks_) {
      inputs.masks.push_back(&masks.emplace_back(path));
      job.outputs().protect(path);
    }

    const Index length = completed_shape(inputs).length;
    report_.claim(job);
    AudioOutputs audio(job.outputs(), format_);
    AudioSinks sinks;
    for (const auto& stem : stems) {
      sinks.push_back(
          &audio.add(format_.path_in(folder_, stem->path().stem().string()), *stem, length));
    }
    const CompleteSummary summary = complete(inputs, options_, sinks, job.console.progress());
    job.console.warn(audio.finish());
    tell(job.console, summary, files.stems, !masks.empty());
    if (!report_.is_wanted()) return;
    const AudioReaders completed = audio.read_back();
    report_.write(job, report::completion_report(inputs.stems, sources_of(completed),
                                                 inputs.mixture, summary.stft.has_value()));
  }

  static void tell(Console& console, const CompleteSummary& summary, const std::vector<Path>& stems,
                   bool has_masks) {
    if (!summary.stft) {
      return console.say(
          "Found no holes: the stems are clean or soft-masked, so they pass through unchanged.\n"
          "If they were cut with an unusual STFT, give its --window-size and --hop. A mixture\n"
          "must have the level and timing of the stems.");
    }
    console.say("Found binary masks: {}.", summary.stft->describe());
    for (std::size_t n = 0; n < stems.size() && summary.unchanged < 1; ++n) {
      console.say("  {}: {:.0f}% of bins filled", stems[n].stem().string(), 100 * summary.holes[n]);
    }
    if (summary.doubt) console.say("Doubt in the masks: {:.2f}.", *summary.doubt);
    if (summary.unchanged < 0.005) return;
    console.say("{:.0f}% of the audio passes through unchanged: {}.", 100 * summary.unchanged,
                has_masks ? "at this STFT, a stem cannot be improved without its --mixture"
                          : "no holes show there");
  }

  std::vector<Path> operands_;
  Path folder_;
  std::optional<Path> mixture_;
  std::vector<Path> masks_;
  CompleteOptions options_;
  AudioFormat format_;
  ReportOption report_;
};

}  // namespace

std::unique_ptr<Command> make_complete_command() { return std::make_unique<CompleteCommand>(); }

}  // namespace stemfill::app
