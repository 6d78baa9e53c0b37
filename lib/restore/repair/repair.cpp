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
  const auto mend = [&](Index index, const Progress& own) {
    BlockResult result;
    result.outputs.emplace_back(patches[index].mended(source, own));
    return result;
  };
  run_blocks(plan, mend, {&sink}, progress);
  if (faults.empty()) return {{"there is nothing to repair, so the audio is unchanged"}};
  return {};
}

}  // namespace stemfill
