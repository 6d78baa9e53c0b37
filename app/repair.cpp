#include "stemfill/restore/repair/repair.h"

#include "batch.h"
#include "command.h"
#include "report_option.h"
#include "restore/repair/options.h"
#include "stemfill/io/stem_folder.h"

namespace stemfill::app {
namespace {

/// After a repair, only this many faults are listed.
constexpr std::size_t kMostListed = 50;

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_clipping(const Fault& fault) {
  Index samples = 0;
  double highest = 0;
  bool is_blurred = false;
  for (const ClippedPassage& passage : fault.passages) {
    samples += passage.samples;
    highest = std::max(highest, std::abs(passage.rail.edge()));
    is_blurred |= passage.rail.is_blurred();
  }
  return fmt::format("{} {} {:.1f} dBFS", counted(samples, "sample"), is_blurred ? "beyond" : "at",
                     20 * std::log10(highest));
}

/// Such as "   12.500 s     20.0 ms  dropout (channel 2)".
std::string describe_fault(const Fault& fault, const AudioShape& shape) {
  const Label label = label_of(fault, shape);
  std::string line = fmt::format("{:10.3f} s {:10.1f} ms  {}", label.start,
                                 1000 * (label.end - label.start), label.text);
  if (!fault.passages.empty()) line += ", " + describe_clipping(fault);
  if (fault.wrap != 0) line += ", wrapped round";
  if (fault.band) line += fmt::format(", {:.0f} to {:.0f} Hz", fault.band->low, fault.band->high);
  if (fault.is_too_long) line += ", too long to rebuild";
  return line;
}

/// Such as "2 clipped passages, 1 dropout".
std::string count_faults(const Faults& faults) {
  std::string text;
  for (const auto& [kind, noun] :
       {std::pair(Damage::kClipping, "clipped passage"), std::pair(Damage::kDropout, "dropout"),
        std::pair(Damage::kClick, "click"), std::pair(Damage::kRegion, "region")}) {
    const Index count = std::ranges::count(faults, kind, &Fault::kind);
    if (count > 0) text += (text.empty() ? "" : ", ") + counted(count, noun);
  }
  return text;
}

class RepairCommand final : public Command {
  [[nodiscard]] About about() const override {
    return {"repair", "Repair clipping, dropouts, clicks and marked regions",
            "stemfill repair take.wav -o fixed.wav"};
  }

  void declare(Arguments& arguments) override {
    arguments.operands("FILE...|DIR", operands_);
    arguments.output("FILE|DIR", output_, "the repaired recording, or a folder for NAME.wav");
    arguments.path("regions", "FILE", regions_,
                   "Audacity labels: discard and rebuild what they mark");
    declare_options(options_, arguments);
    arguments.flag("list", only_list_, "only list the faults; write no audio");
    arguments.path("labels", "FILE", labels_,
                   "write the faults as Audacity labels, to edit and pass to --regions");
    arguments.format(format_);
    report_.declare(arguments);
  }

  void run(Job& job) override {
    if (only_list_ && output_) throw UsageError("--list writes no audio; leave out -o or --list");
    if (!only_list_ && !output_ && !labels_) {
      throw UsageError("-o, --output FILE is required, unless --list or --labels is given");
    }
    if (report_.is_wanted() && !output_) {
      throw UsageError("--report shows the repaired audio; add -o FILE");
    }
    if (!is_batch(operands_)) {
      const Path& input = operands_.front();
      const bool is_into_folder = output_ && (!output_->has_filename() || is_batch({*output_}));
      return repair_file(job, {input, is_into_folder ? output_for(input) : output_.value_or("")});
    }
    refuse_in_batch({{"regions", regions_.has_value()},
                     {"labels", labels_.has_value()},
                     {"report", report_.is_wanted()}});
    if (output_ && has_audio_extension(*output_) && !is_folder(*output_)) {
      throw UsageError("-o is '{}', but several files need a folder", output_->string());
    }
    std::vector<Item> items;
    for (const Path& input : gather_recordings(operands_))
      items.push_back({input, output_for(input)});
    run_batch(job, items, [&](Job& part, const Item& item) { repair_file(part, item); });
  }

  [[nodiscard]] Path output_for(const Path& input) const {
    return output_ ? format_.path_in(*output_, title_of(input).string()) : Path();
  }

  void repair_file(Job& job, const Item& item) {
    const auto source = job.open(item.input);
    if (regions_) {
      job.outputs().protect(*regions_);
      options_.regions = parse_labels(File::open(*regions_).read_all(), regions_->string());
    }
    report_.claim(job);
    AudioOutputs audio(job.outputs(), format_);
    AudioSink* sink = output_ ? &audio.add(item.output, *source) : nullptr;
    File* label_file = labels_ ? &job.outputs().create(*labels_) : nullptr;

    const Progress progress = job.console.progress();
    const double search_share = sink != nullptr ? 0.05 : 1;
    const Diagnosis diagnosis = diagnose(*source, options_, progress.part(0, search_share));
    job.console.warn(diagnosis.warnings);
    Faults findings;
    std::ranges::merge(diagnosis.faults, diagnosis.doubtful, std::back_inserter(findings),
                       [](const Fault& a, const Fault& b) { return a.span.start < b.span.start; });
    if (label_file != nullptr) {
      label_file->append(format_labels(labels_of(findings, source->shape())));
    }
    if (sink != nullptr) {
      RepairSummary summary =
          repair(*source, diagnosis.faults, *sink, progress.part(search_share, 1));
      // An integer file is lowered to fit, and finish() says so.
      if (summary.overload && !is_integer(format_.samples_for(item.output))) {
        summary.warnings.push_back(describe_overload(*summary.overload) +
                                   "; `format=pcm24` applies it");
      }
      job.console.warn(summary.warnings);
      job.console.warn(audio.finish());
    }
    tell(job.console, findings, source->shape());
    if (!report_.is_wanted()) return;
    const AudioReaders repaired = audio.read_back();
    report_.write(job, report::repair_report(*source, *repaired.front(),
                                             labels_of(diagnosis.faults, source->shape())));
  }

  void tell(Console& console, const Faults& faults, const AudioShape& shape) const {
    const std::size_t listed = only_list_ ? faults.size() : std::min(faults.size(), kMostListed);
    for (std::size_t n = 0; n < listed && (only_list_ || !console.quiet); ++n) {
      console.print(describe_fault(faults[n], shape) + "\n");
    }
    if (listed < faults.size()) {
      console.say("... and {} more; --list shows them all.", faults.size() - listed);
    }
    if (const std::string counts = count_faults(faults); !counts.empty()) {
      console.say("{} {}.", output_ ? "Repaired" : "Found", counts);
    } else if (!output_ && faults.empty()) {
      console.say("Found nothing to repair.");
    } else if (!output_) {
      console.say("Found {} possible fault(s), which only --doubtful repairs.", faults.size());
    }
  }

  std::vector<Path> operands_;
  std::optional<Path> output_;
  std::optional<Path> regions_;
  std::optional<Path> labels_;
  bool only_list_ = false;
  RepairOptions options_;
  AudioFormat format_;
  ReportOption report_;
};

}  // namespace

std::unique_ptr<Command> make_repair_command() { return std::make_unique<RepairCommand>(); }

}  // namespace stemfill::app
