#include "stemfill/restore/repair/repair.h"

#include "stemfill/core/parallel.h"
#include "stemfill/restore/repair/patches.h"

namespace stemfill {

void repair(const AudioSource& source, const Faults& faults, AudioSink& sink,
            const Progress& progress) {
  constexpr Index kBlock = 1 << 15;
  constexpr Index kPatchesPerThread = 4;  // enough that few threads wait for a batch's last patch
  const Index length = source.shape().length;
  std::vector<Patch> patches = plan_patches(faults, source.shape());
  const Index count = std::ssize(patches);
  const Index batch = kPatchesPerThread * thread_count();

  Tally tally(progress, count);

  Interval mended;  // the patches that may still hold samples
  for (Index start = 0; start < length; start += kBlock) {
    const Index end = std::min(start + kBlock, length);
    while (mended.end < count && patches[mended.end].span.start < end) {
      const Index size = std::min(batch, count - mended.end);
      parallel_for(size, [&](Index n) {
        patches[mended.end + n].mend(source, tally.waiting());
        tally.add();
      });
      mended.end += size;
    }
    Samples block = source.read(start, end - start);
    for (Index n = mended.start; n < mended.end; ++n) {
      patches[n].lay(start, block);
      if (patches[n].span.end <= end) patches[n].samples.resize(0);
    }
    while (!mended.empty() && patches[mended.start].span.end <= end) ++mended.start;
    sink.write(block);
    (count > 0 ? tally.waiting() : progress)(end, length);
  }
}

}  // namespace stemfill
