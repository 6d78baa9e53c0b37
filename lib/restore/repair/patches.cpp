#include "restore/repair/patches.h"

#include "core/tunable.h"
#include "restore/repair/bands.h"
#include "restore/repair/click_removal.h"
#include "restore/repair/coverage.h"
#include "restore/repair/declip.h"
#include "restore/repair/gaps.h"

namespace stemfill {
namespace {

struct PatchTuning {
  /// The seconds of sound beside a fault that its repair draws on.
  double context = tunable("repair.patches.context", 0.3, 0.1, 1);
  /// In seconds. Longer patches spend less on margins and give NMF more to learn from.
  double longest = tunable("repair.patches.longest", 8.0, 2, 12);
  /// The cross-fade between patches, in seconds.
  double fade = tunable("repair.patches.fade", 0.02, 0.002, 0.1);
};
const PatchTuning kPatches;

constexpr Index kMostPatchSamples = 1 << 19;

Waveform read_channel(const AudioSource& source, Index channel, Interval range) {
  constexpr Index kBlock = 1 << 14;  // all channels are read together
  Waveform samples(range.size());
  for (Index done = 0; done < range.size(); done += kBlock) {
    const Index count = std::min(kBlock, range.size() - done);
    samples.segment(done, count) = source.read(range.start + done, count).col(channel);
  }
  return samples;
}

/// The faults of an excerpt in its own sample numbers, by the treatment they get.
struct Treatments {
  std::vector<ClippedPassage> clipping;
  std::vector<std::pair<Interval, double>> wraps;
  Intervals clicks;
  Intervals gaps;
  std::vector<SpectralBox> short_boxes;
  std::vector<SpectralBox> long_boxes;

  Treatments(const std::vector<const Fault*>& faults, Interval excerpt) {
    for (const Fault* fault : faults) {
      const Interval span = fault->span.within(excerpt).shifted(-excerpt.start);
      if (span.empty()) continue;
      if (fault->band) {
        (fault->is_too_long ? long_boxes : short_boxes).push_back({span, *fault->band});
      } else if (fault->wrap != 0) {
        wraps.emplace_back(span, fault->wrap);
      } else if (is_click(*fault)) {
        clicks.push_back(span);
      } else if (is_gap(*fault)) {
        gaps.push_back(span);
      }
      for (ClippedPassage passage : fault->passages) {
        passage.span = passage.span.shifted(-excerpt.start);
        clipping.push_back(passage);
      }
    }
    clicks = merged(std::move(clicks));
    gaps = merged(std::move(gaps));
  }
};

void plan_channel(const Faults& faults, Index channel, const AudioShape& shape,
                  std::vector<Patch>& patches) {
  // An excerpt must hold the whole of any gap that reaches into its patch, and that gap's context.
  const Index margin = samples_in(kLongestRebuilt + kPatches.context, shape.rate) + 1;
  const Index longest =
      std::clamp<Index>(samples_in(kPatches.longest, shape.rate), 1, kMostPatchSamples);
  const Index crossfade = samples_in(kPatches.fade, shape.rate);
  const auto reach_of = [&](const Fault& fault) {
    const Index spread = fault.band ? std::max(samples_in(kBandSpread, shape.rate), Index{16}) : 0;
    return fault.span.widened(spread).within({0, shape.length});
  };

  Intervals damaged;
  for (const Fault& fault : faults) {
    if (fault.affects(channel)) damaged.push_back(reach_of(fault));
  }
  const auto first = std::ssize(patches);
  Intervals excerpts;
  for (const Interval& stretch : merged(std::move(damaged), margin)) {
    const Index count = ceil_div(stretch.size(), longest);
    for (Index n = 0; n < count; ++n) {
      const Interval own = part_of(stretch, n, count);
      const Index overlap = n > 0 ? crossfade : 0;
      const Interval span{own.start - overlap, own.end};
      excerpts.push_back(span.widened(margin).within({0, shape.length}));
      patches.push_back({{excerpts.back(), span, overlap, channel}, {}});
    }
  }
  for (const Fault& fault : faults) {
    if (!fault.affects(channel)) continue;
    for (const Interval& excerpt : overlapping(excerpts, fault.span)) {
      patches[first + (&excerpt - excerpts.data())].faults.push_back(&fault);
    }
  }
}

}  // namespace

Waveform Patch::mended(const AudioSource& source, const Progress& progress) const {
  const int rate = source.shape().rate;

  const Interval excerpt = block.read;
  const Treatments todo(faults, excerpt);
  Waveform sound = read_channel(source, *block.channel, excerpt);

  // Declipping and declicking are dear, so the outer margin goes without.
  const Interval near = block.kept.widened(samples_in(kPatches.context, rate)).within(excerpt);
  for (const auto& [span, wrap] : todo.wraps) span.of(sound) += wrap;
  for (const Interval& gap : todo.gaps) gap.of(sound).setZero();
  declip(sound, todo.clipping, todo.gaps, near.shifted(-excerpt.start), rate,
         progress.part(0, 0.8));
  if (const auto clicks = overlapping(todo.clicks, near.shifted(-excerpt.start)); !clicks.empty()) {
    remove_clicks(sound, {clicks.begin(), clicks.end()}, todo.gaps, rate);
  }
  if (!todo.long_boxes.empty()) erase_boxes(todo.long_boxes, rate, sound, progress.part(0.8, 0.9));

  // A short box is filled at all frequencies, like a gap, and then only its band is taken.
  Intervals unknown = todo.gaps;
  for (const SpectralBox& box : todo.short_boxes) unknown.push_back(box.span);
  if (!unknown.empty()) {
    Waveform filled = sound;
    fill_gaps(filled, merged(std::move(unknown)), rate, progress.part(0.9, 1));
    for (const Interval& gap : todo.gaps) gap.of(sound) = gap.of(filled);
    if (!todo.short_boxes.empty()) take_boxes_from(filled, todo.short_boxes, rate, sound);
  }
  return sound;
}

std::vector<Patch> plan_patches(const Faults& faults, const AudioShape& shape) {
  std::vector<Patch> patches;
  for (Index channel = 0; channel < shape.channels; ++channel) {
    plan_channel(faults, channel, shape, patches);
  }
  std::ranges::stable_sort(patches, {}, [](const Patch& patch) { return patch.block.kept.start; });
  return patches;
}

}  // namespace stemfill
