#include "restore/complete/stft_search.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "restore/complete/mask_recovery.h"
#include "restore/complete/stft_probe.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr Index kMaxRedundancyToSearch = 8;
// In fewer windows than this, the free frames at the ends would let any stem pass for masked.
constexpr Index kMinWindows = 4;
constexpr Index kMinDenseWindows = 8;
constexpr int kScreeningSteps = 8;
constexpr std::size_t kFinalistsPerOverlap = 2;
// A band tells the offset to within this part of a window.
constexpr Index kOffsetResolution = 256;

// Misfits, in dB. A grid that fits worse than this in its band is not looked at further.
constexpr double kHopelessMisfit = -9;
// No other size or hop can beat a grid that fits this well ...
constexpr double kSettledMisfit = -26;
// ... nor another window or offset one that fits this well.
constexpr double kCertainMisfit = -40;
// Shifting the grid by half a hop spoils a binary mask by more than this, and nothing else does.
constexpr double kMinRise = 5;

struct Trial {
  const StftProbe* probe = nullptr;
  StftSettings settings;
  double misfit = HUGE_VAL;

  [[nodiscard]] Trial shifted(Index samples) const { return {probe, settings.shifted(samples)}; }
};

using Measure = double (*)(const Trial&);

double glance_at_band(const Trial& trial) {
  return trial.probe->band_misfit(trial.settings, kScreeningSteps);
}
double glance_at_all(const Trial& trial) {
  return trial.probe->misfit(trial.settings, kScreeningSteps);
}
double measure_band(const Trial& trial) {
  return trial.probe->band_misfit(trial.settings, recovery_steps(trial.settings));
}
double measure_all(const Trial& trial) {
  return trial.probe->misfit(trial.settings, recovery_steps(trial.settings));
}

std::vector<Trial> measured(std::vector<Trial> trials, Measure measure) {
  parallel_for(std::ssize(trials), [&](Index n) { trials[n].misfit = measure(trials[n]); });
  return trials;
}

// A rival must win by `margin`, so that the usual setting holds against noise.
void challenge(Trial& best, const std::vector<Trial>& rivals, Measure measure, double margin = 0) {
  double bar = best.misfit - margin;
  for (const Trial& rival : measured(rivals, measure)) {
    if (rival.misfit >= bar) continue;
    best = rival;
    bar = rival.misfit;
  }
}

// The misfit grows smoothly with the error in the offset, so halving steps find its least.
void refine_offset(Trial& best, Index first_step, Index last_step, Measure measure) {
  for (Index step = first_step; step >= std::max<Index>(last_step, 1); step /= 2) {
    challenge(best, {best.shifted(step), best.shifted(-step)}, measure);
  }
}

double rise_off_grid(const Trial& trial, Measure measure) {
  return measure(trial.shifted(trial.settings.hop / 2)) - trial.misfit;
}

class StftSearch {
 public:
  StftSearch(const StemExcerpt& excerpt, const StftOptions& known)
      : excerpt_(excerpt), known_(known) {
    for (Index size = kSmallestSizeToSearch; size <= kLargestSizeToSearch; size *= 2) {
      if (!known.hop || (size >= *known.hop && size <= kMaxRedundancy * *known.hop)) {
        sizes_.push_back(size);
      }
    }
    if (known.size) sizes_ = {*known.size};
    std::erase_if(sizes_, [&](Index size) { return kMinWindows * size > excerpt.stem.size(); });
    probes_.resize(sizes_.size());
    parallel_for(std::ssize(sizes_), [&](Index n) {
      probes_[n].emplace(excerpt, sizes_[n], hop_of(sizes_[n], kMaxRedundancyToSearch));
    });
  }

  // Sparse grids come first, as they cost least and leave least room for error.
  std::optional<StftSettings> run(const Progress& progress) {
    for (Index redundancy = known_.hop ? kMaxRedundancyToSearch : 2;
         redundancy <= kMaxRedundancyToSearch && !is_settled(); redundancy *= 2) {
      std::vector<Trial> grids;
      for (std::size_t n = 0; n < sizes_.size(); ++n) {
        const StftSettings grid{Window::kRectangular, sizes_[n], hop_of(sizes_[n], redundancy), 0,
                                known_.symmetric};
        if (grid.is_dense() && kMinDenseWindows * grid.size > excerpt_.stem.size()) continue;
        grids.push_back({&*probes_[n], grid.shifted(known_.offset.value_or(0))});
      }
      try_tapered_windows(grids);
      if (!is_settled() && allows(Window::kRectangular)) try_rectangular_window(grids);
      progress(redundancy, kMaxRedundancyToSearch);
    }
    if (found_.probe == nullptr) return std::nullopt;
    if (found_.settings.window != Window::kRectangular) polish(found_);
    return found_.settings;
  }

 private:
  [[nodiscard]] Index hop_of(Index size, Index redundancy) const {
    return known_.hop.value_or(size / redundancy);
  }
  [[nodiscard]] bool allows(Window window) const {
    return window == known_.window.value_or(window);
  }
  [[nodiscard]] bool is_settled() const { return found_.misfit < kSettledMisfit; }

  [[nodiscard]] std::vector<Trial> with_windows(Trial trial, std::vector<Window> windows) const {
    if (known_.window) windows = {*known_.window};
    std::vector<Trial> trials;
    for (const Window window : windows) {
      trial.settings.window = window;
      if (window != Window::kRectangular && trial.settings.is_invertible()) trials.push_back(trial);
    }
    return trials;
  }

  void consider(const Trial& trial) {
    // The denser a grid, the better its binary masks imitate soft ones.
    const double caution = 3 * std::max(std::log2(trial.settings.redundancy() / 2), 0.0);
    if (trial.misfit < std::min(kMaxBinaryMisfit - caution, found_.misfit) &&
        rise_off_grid(trial, measure_all) > kMinRise + caution) {
      found_ = trial;
    }
  }

  void try_tapered_windows(std::vector<Trial> grids) {
    parallel_for(std::ssize(grids), [&](Index n) { grids[n] = screen(grids[n]); });
    std::ranges::stable_sort(grids, {}, &Trial::misfit);
    grids.resize(std::min(grids.size(), kFinalistsPerOverlap));
    for (const Trial& grid : grids) {
      if (!is_settled() && std::isfinite(grid.misfit)) refine(grid);
    }
  }

  // Three window shapes stand for all, at four offsets. The right grid shows mostly in the misfit's
  // swing over the offsets, so the misfit returned is a score made of that and of its depth.
  [[nodiscard]] Trial screen(const Trial& grid) const {
    const Index quarter = grid.settings.hop / 4;
    Trial best = grid;
    for (const Trial& shape :
         with_windows(grid, {Window::kBlackman, Window::kHann, Window::kSqrtHann})) {
      const std::vector<Trial> trials = measured(
          {shape, shape.shifted(quarter), shape.shifted(2 * quarter), shape.shifted(3 * quarter)},
          glance_at_band);
      auto [least, most] = std::ranges::minmax(trials, {}, &Trial::misfit);
      if (known_.offset) least = trials.front();
      least.misfit += least.misfit / 4 - most.misfit;
      if (least.misfit < best.misfit) best = least;
    }
    return best;
  }

  void refine(Trial best) {
    const std::vector windows{Window::kBlackman, Window::kHann, Window::kHamming, Window::kSqrtHann,
                              Window::kGaussian};
    const Index hop = best.settings.hop;
    best.misfit = measure_band(best);
    if (!known_.offset) refine_offset(best, hop / 8, hop / 16, measure_band);
    challenge(best, with_windows(best, windows), measure_band);
    if (!known_.offset) {
      refine_offset(best, hop / 16, best.settings.size / kOffsetResolution, measure_band);
      challenge(best, {best.shifted(-best.settings.offset)}, measure_band, -1);
    }
    if (best.misfit > kHopelessMisfit || rise_off_grid(best, measure_band) < kMinRise / 2) return;

    // Windows differ most in their sidelobes, which the band's edges hide.
    best.misfit = measure_all(best);
    if (best.misfit > kCertainMisfit && best.misfit < kHopelessMisfit) {
      challenge(best, with_windows(best, windows), measure_all);
    }
    consider(best);
  }

  // Its sidelobes reach into any band, and an offset that is nearly right is no use. But its frames
  // leave clicks, which give the offset exactly.
  void try_rectangular_window(std::vector<Trial> grids) {
    for (std::size_t n = 0, count = grids.size(); n < count && !known_.offset; ++n) {
      const StftSettings aligned = excerpt_.aligned_to_clicks(grids[n].settings);
      if (aligned.offset != 0) grids.push_back({grids[n].probe, aligned});
    }
    Trial best;
    challenge(best, grids, glance_at_all);
    if (best.misfit > kHopelessMisfit) return;
    best.misfit = measure_all(best);
    consider(best);
  }

  // The last few samples of the offset, and whether the window is symmetric. The usual choices, no
  // offset and a periodic window, give way only to a clearly better fit.
  void polish(Trial& best) const {
    constexpr double kClearly = 2;
    if (!known_.offset && (best.settings.offset != 0 || best.misfit > kCertainMisfit)) {
      Trial moved = best;
      refine_offset(moved, std::max<Index>(best.settings.size / kOffsetResolution, 2), 1,
                    measure_all);
      if (best.settings.offset != 0 || moved.misfit < best.misfit - 2 * kClearly) best = moved;
    }
    if (known_.symmetric) return;
    std::vector rivals{best};
    rivals.front().settings.symmetric = true;
    // A symmetric window's centre is half a sample early.
    if (!known_.offset && best.settings.offset != 0) rivals.push_back(rivals.front().shifted(1));
    challenge(best, rivals, measure_all, kClearly);
  }

  const StemExcerpt& excerpt_;
  const StftOptions& known_;
  std::vector<Index> sizes_;
  std::vector<std::optional<StftProbe>> probes_;
  Trial found_;
};

}  // namespace

std::optional<StftSettings> find_stft(const StemExcerpt& excerpt, const StftOptions& known,
                                      const Progress& progress) {
  return StftSearch(excerpt, known).run(progress);
}

}  // namespace stemfill
