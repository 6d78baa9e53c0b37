#include "stemfill/restore/repair/repair.h"

#include "restore/repair/patches.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

/// How many of `patches` to mend at once. Their total length bounds the memory on any number of
/// threads; a few long ones still use every core, since the work within each is parallel too.
Index batch_size(std::span<const Patch> patches) {
  constexpr Index kBatchSamples = 3 << 20;
  Index size = 0;
  for (Index samples = 0; size < std::ssize(patches) && samples < kBatchSamples; ++size) {
    samples += patches[size].excerpt.size();
  }
  return size;
}

}  // namespace

void repair(const AudioSource& source, const Faults& faults, AudioSink& sink,
            const Progress& progress) {
  constexpr Index kBlock = 1 << 15;
  const Index length = source.shape().length;
  std::vector<Patch> patches = plan_patches(faults, source.shape());
  const Index count = std::ssize(patches);

  Tally tally(progress, count);

  Interval mended;  // the patches that may still hold samples
  for (Index start = 0; start < length; start += kBlock) {
    const Index end = std::min(start + kBlock, length);
    while (mended.end < count && patches[mended.end].span.start < end) {
      const Index size = batch_size(std::span(patches).subspan(mended.end));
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
