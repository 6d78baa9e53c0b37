#include "stemfill/restore/complete/complete.h"

#include <deque>
#include <set>

#include "batch.h"
#include "command.h"
#include "report_option.h"
#include "restore/complete/options.h"
#include "stemfill/io/stem_folder.h"

namespace stemfill::app {
namespace {

class CompleteCommand final : public Command {
  [[nodiscard]] About about() const override {
    return {"complete", "Fill the holes in masked stems, and refine those of any separator",
            "stemfill complete stems/ -o fixed/"};
  }

  void declare(Arguments& arguments) override {
    arguments.operands("STEM...|DIR|SONGS", operands_);
    arguments.output("DIR", folder_, "gets NAME.wav for each stem, or a folder for each song");
    arguments
        .path("mixture", "FILE", mixture_,
              "what the stems were cut from; with SONGS, its name in each")
        .by_default("a file named mixture among them, or their sum");
    arguments
        .paths("mask", masks_,
               "a stem's mask as .npy, bins x frames; repeat it in the order of the stems")
        .by_default("recovered from the stems");
    declare_options(options_, arguments);
    arguments.format(format_);
    report_.declare(arguments);
  }

  void run(Job& job) override {
    options_.validate();
    const std::vector<Item> songs = songs_to_complete();
    if (songs.empty()) return complete_song(job, operands_, mixture_, folder_);
    refuse_in_batch({{"mask", !masks_.empty()}, {"report", report_.is_wanted()}});
    if (mixture_ && mixture_->has_parent_path()) {
      throw UsageError("with a folder of songs, `mixture` is the name of a file in each song");
    }
    run_batch(job, songs, [&](Job& part, const Item& song) {
      const auto mixture = mixture_ ? std::optional(song.input / *mixture_) : std::nullopt;
      complete_song(part, {song.input}, mixture, song.output);
    });
  }

  // The songs, if the one operand is a folder of songs. A folder with a mixture of its own, as
  // `mask` writes it, is not one. An earlier run's results inside the folder are not songs.
  [[nodiscard]] std::vector<Item> songs_to_complete() const {
    const Path& root = operands_.front();
    std::vector<Item> items;
    if (operands_.size() > 1 || !is_folder(root) || list_stems(root).mixture) return items;
    std::set<Path> outputs;
    for (const auto& [name, folder] : list_songs(root)) {
      items.push_back({folder, folder_ / name});
      const Path output = weakly_canonical(absolute(folder_ / name));
      if (output != canonical(folder)) outputs.insert(output);
    }
    std::erase_if(items, [&](const Item& song) { return outputs.contains(canonical(song.input)); });
    return items;
  }

  void complete_song(Job& job, const std::vector<Path>& operands, std::optional<Path> mixture_path,
                     const Path& folder) {
    StemFiles files = gather_stems(operands);
    if (mixture_path) leave_out(*mixture_path, files.stems);
    const AudioReaders stems = job.open_stems(files);
    if (!mixture_path) mixture_path = files.mixture;
    const auto mixture = mixture_path ? job.open(*mixture_path) : nullptr;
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
          &audio.add(format_.path_in(folder, stem->path().stem().string()), *stem, length));
    }
    const CompleteSummary summary = complete(inputs, options_, sinks, job.console.progress());
    job.console.warn(audio.finish());
    job.console.warn(summary.warnings);
    for (const std::string& note : summary.notes) job.console.say("{}", note);
    if (!report_.is_wanted()) return;
    const AudioReaders completed = audio.read_back();
    report_.write(job, report::completion_report(inputs.stems, sources_of(completed),
                                                 summary.stft.has_value()));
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
