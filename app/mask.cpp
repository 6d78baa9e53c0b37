#include <deque>

#include "command.h"
#include "restore/masking_options.h"
#include "stemfill/io/stem_folder.h"
#include "stemfill/restore/ideal_masking.h"
#include "stemfill/spectral/mask_store.h"

namespace stemfill::app {
namespace {

class MaskCommand final : public Command {
  [[nodiscard]] About about() const override {
    return {"mask", "Mix sources, then cut the mixture into stems with ideal masks",
            "stemfill mask guitar.wav piano.wav -o cut/"};
  }

  void declare(Arguments& arguments) override {
    arguments.operands("SOURCE...|DIR", operands_);
    arguments.output("DIR", folder_, "gets mixture.wav, stems/NAME.wav and masks/NAME.npy");
    declare_options(options_, arguments);
    arguments.format(format_);
  }

  void run(Job& job) override {
    const StemFiles files = gather_stems(operands_);
    if (files.mixture) {
      job.console.warn(fmt::format("{} is a mixture, so it is not used", files.mixture->string()));
    }
    const AudioReaders sources = job.open_stems(files);
    const IdealMasking masking(sources_of(sources), options_);
    const AudioShape& shape = masking.shape();
    const StftSettings& stft = masking.stft();

    AudioOutputs audio(job.outputs(), format_);
    std::deque<MaskWriter> masks;
    MaskingSinks sinks;
    sinks.mixture = &audio.add(format_.path_in(folder_, "mixture"), *sources.front(), shape.length);
    for (const auto& source : sources) {
      const std::string name = source->path().stem();
      sinks.stems.push_back(
          &audio.add(format_.path_in(folder_ / "stems", name), *source, shape.length));
      masks.emplace_back(job.outputs().create(folder_ / "masks" / (name + ".npy")), shape.channels,
                         stft.bins(), stft.frames(shape.length), !options_.soft);
    }
    sinks.masks = [&](Index source, const std::vector<Grid>& mask) { masks[source].write(mask); };

    masking.run(sinks, job.console.progress());
    job.console.warn(audio.finish());
    job.console.say("Cut {} stems with {} masks: {}.", sources.size(),
                    options_.soft ? "Wiener" : "binary", stft.describe());
  }

  std::vector<Path> operands_;
  Path folder_;
  MaskingOptions options_;
  AudioFormat format_;
};

}  // namespace

std::unique_ptr<Command> make_mask_command() { return std::make_unique<MaskCommand>(); }

}  // namespace stemfill::app
