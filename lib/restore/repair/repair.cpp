#include "stemfill/restore/repair/repair.h"

#include "restore/repair/patches.h"

namespace stemfill {

RepairSummary repair(const AudioSource& source, const Faults& faults, AudioSink& sink,
                     const Progress& progress) {
  constexpr double kBytesPerSample = 128;
  const std::vector<Patch> patches = plan_patches(faults, source.shape());
  BlockPlan plan{.shape = source.shape(), .originals = {&source}};
  for (const Patch& patch : patches) {
    plan.blocks.push_back(patch.block);
    plan.bytes_per_block = std::max(plan.bytes_per_block,
                                    kBytesPerSample * static_cast<double>(patch.block.read.size()));
  }
  RepairSummary summary;
  const auto mend = [&](Index index, const Progress& own) {
    const Block& block = patches[index].block;
    Waveform sound = patches[index].mended(source, own);
    const double peak = block.kept.shifted(-block.read.start).of(sound).abs().maxCoeff();
    BlockResult result;
    result.outputs.emplace_back(std::move(sound));
    result.gather = [&summary, peak] {
      if (peak > summary.overload.value_or(1)) summary.overload = peak;
    };
    return result;
  };
  run_blocks(plan, mend, {&sink}, progress);
  if (faults.empty()) {
    summary.warnings.emplace_back("there is nothing to repair, so the audio is unchanged");
  }
  return summary;
}

std::string describe_overload(double peak) {
  const double decibels = std::ceil(200 * std::log10(peak)) / 10;
  return fmt::format(
      "the restored peaks reach +{0:.1f} dBFS, and will clip again if they are played or converted "
      "as they are. A gain of -{0:.1f} dB makes them fit",
      decibels);
}

}  // namespace stemfill
