#include "restore/repair/shared_curves.h"

#include <map>

#include "restore/repair/rails.h"
#include "restore/repair/saturation.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

/// The level of the highest rail that `patch` restores; 0 if it has none.
double highest_rail(const Patch& patch) {
  double height = 0;
  for (const Fault* fault : patch.faults) {
    for (const auto& [span, rail, count] : fault->passages) {
      if (span.overlaps(patch.block.kept)) height = std::max(height, std::abs(rail.edge()));
    }
  }
  return height;
}

/// The sets of `patches` that have a channel and a highest rail in common, two or more in each.
std::vector<std::vector<Patch*>> group_by_rail(std::vector<Patch>& patches) {
  std::multimap<std::pair<Index, double>, Patch*> sorted;
  for (Patch& patch : patches) {
    if (const double height = highest_rail(patch); height > 0)
      sorted.emplace(std::pair(*patch.block.channel, height), &patch);
  }
  std::vector<std::vector<Patch*>> groups;
  for (auto next = sorted.begin(); next != sorted.end();) {
    const auto [channel, height] = next->first;
    const auto end = sorted.upper_bound({channel, (1 + kMirrored) * height});
    for (groups.emplace_back(); next != end; ++next) groups.back().push_back(next->second);
  }
  std::erase_if(groups, [](const auto& group) { return group.size() == 1; });
  return groups;
}

/// The curve that the longest patches of `group` show.
Curve curve_of(const AudioSource& source, std::vector<Patch*> group) {
  constexpr Index kMostPatches = 32;
  std::ranges::stable_sort(group, std::greater(),
                           [](const Patch* patch) { return patch->block.kept.size(); });
  std::vector<Flanks> found(std::min(std::ssize(group), kMostPatches));
  parallel_for(std::ssize(found), [&](Index n) { found[n] = group[n]->flanks(source); });
  return fit_saturation(pooled(std::move(found)));
}

}  // namespace

void share_curves(const AudioSource& source, std::vector<Patch>& patches,
                  const Progress& progress) {
  const auto groups = group_by_rail(patches);
  Tally tally(progress, std::ssize(groups));
  parallel_for(std::ssize(groups), [&](Index n) {
    const Curve curve = curve_of(source, groups[n]);
    for (Patch* patch : groups[n]) patch->shared_curve = curve;
    tally.add();
  });
}

}  // namespace stemfill
