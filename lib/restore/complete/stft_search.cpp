#include "restore/complete/stft_search.h"

#include <algorithm>
#include <array>

#include "restore/complete/mask_recovery.h"
#include "restore/complete/stft_probe.h"
#include "spectral/fft.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// In fewer windows than this, the free frames at the ends would let any stem pass for masked.
constexpr Index kMinWindows = 4;
constexpr Index kMinDenseWindows = 8;
constexpr int kScreeningSteps = 8;
constexpr std::size_t kFinalists = 3;
// A band tells the offset to within this part of a window.
constexpr Index kOffsetResolution = 256;

// In dB. A band's edges keep its misfit above about this.
constexpr double kBandFloor = -25;
// With less rise than this, a grid is not looked at further, unless it fits as closely as the next.
constexpr double kPromisingRise = 2;
constexpr double kCloseMisfit = -14;
// A codec's noise can leave this little on a dense grid.
constexpr double kFaintRise = 1;
// The usual choice, such as no offset or a periodic window, gives way only to this much better a
// fit.
constexpr double kClearlyBetter = 2;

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
  return trial.probe->misfit(trial.settings, kScreeningSteps).decibels();
}
double measure_band(const Trial& trial) {
  return trial.probe->band_misfit(trial.settings, recovery_steps(trial.settings));
}
double measure_all(const Trial& trial) {
  return trial.probe->misfit(trial.settings, recovery_steps(trial.settings)).decibels();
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

// Three window shapes stand for all.
std::vector<Window> stand_ins() { return {Window::kBlackman, Window::kHann, Window::kSqrtHann}; }

// The right grid shows mostly in how the misfit swings with the offset, and a little in its depth.
double score_of(double least, double most) { return least - most + least / 4; }

void keep_best(std::vector<Trial>& trials, std::size_t count) {
  std::ranges::stable_sort(trials, {}, &Trial::misfit);
  trials.resize(std::min(trials.size(), count));
}

// The denser a grid, the better its binary masks imitate any others.
double density_allowance(const StftSettings& grid) {
  return 3 * std::max(std::log2(grid.redundancy() / 2), 0.0);
}

// Student's t for the mean of paired differences.
double t_statistic(const Eigen::ArrayXd& before, const Eigen::ArrayXd& after) {
  const Index count = std::min(before.size(), after.size());
  const Eigen::ArrayXd differences = after.head(count) - before.head(count);
  const double variance = (differences - differences.mean()).square().mean();
  return differences.mean() / std::sqrt(variance / static_cast<double>(count) + 1e-12);
}

// A grid that was fitted to a few windows may suit them by chance, so unless it fits all but
// exactly it must hold over many more. Binary masks show there even under a codec's noise, which
// unlike the error of rounding a soft mask has no direction.
StftMatch judged(const Trial& trial, const StemExcerpt& excerpt) {
  constexpr double kCertainRise = 18;
  constexpr Index kWindowsToVerify = 48;
  constexpr Index kFewestWindows = 15;
  constexpr double kLeastRise = 3;
  constexpr double kBeyondChance = 6;  // of t; clean and soft-masked stems reach 4.1
  constexpr double kMostMisfit = -5;
  constexpr double kMostPliableMisfit = -15;
  constexpr double kMostSoftness = 0.35;
  const StftSettings& grid = trial.settings;
  StftMatch match{grid, trial.misfit, rise_off_grid(trial, measure_all), true};
  if (match.rise > kCertainRise && match.misfit < kExactMisfit) return match;

  const StftProbe probe(excerpt, grid, kWindowsToVerify);
  std::array<Eigen::ArrayXd, 2> misfits;
  parallel_for(2, [&](Index n) {
    misfits.at(n) = probe.misfit(grid.shifted(n * grid.hop / 2), recovery_steps(grid))
                        .decibels_by_run(ceil_div(grid.size, grid.hop));
  });
  // Clean tracks that meet only at a few edits fit some grid there.
  const bool is_close = match.rise > kCertainRise && match.misfit < kBandFloor;
  if (std::min(misfits[0].size(), misfits[1].size()) <
      (is_close ? kFewestWindows / 3 : kFewestWindows))
    return {};
  match.misfit = is_close ? match.misfit : misfits[0].mean();
  match.rise = misfits[1].mean() - misfits[0].mean();
  // Steady tones that repeat with the hop can imitate noisy masks, most easily on these grids.
  const bool is_pliable =
      grid.padding > 0 || grid.window == Window::kRectangular || grid.size < kSmallestSizeToSearch;
  const double most_misfit =
      is_pliable ? kMostPliableMisfit : kMostMisfit - density_allowance(grid);
  const bool is_steady =
      !is_pliable && grid.offset == 0 && t_statistic(misfits[0], misfits[1]) > kBeyondChance;
  const double least_rise = is_steady ? kFaintRise : (is_pliable ? 2 : 1) * kLeastRise;
  match.is_binary = match.rise > least_rise && match.misfit < most_misfit &&
                    (match.misfit < kBandFloor || trial.probe->softness(grid) < kMostSoftness);
  return match;
}

class GridSearch {
 public:
  GridSearch(const StemExcerpt& excerpt, const StftOptions& known,
             const std::vector<StftSettings>& grids)
      : excerpt_(excerpt), known_(known), probes_(grids.size()), grids_(grids.size()) {
    parallel_for(std::ssize(grids), [&](Index n) {
      grids_[n] = {&probes_[n].emplace(excerpt, grids[n]), grids[n]};
    });
  }

  StftMatch run(const Progress& progress) {
    std::vector<Trial> screened = grids_;
    parallel_for(std::ssize(screened), [&](Index n) {
      progress(0);
      screened[n] = screen(screened[n]);
    });
    keep_best(screened, kFinalists);
    for (const Trial& grid : screened) {
      progress(0);
      if (!found_.is_exact() && std::isfinite(grid.misfit)) refine(grid);
    }
    if (!found_.is_settled() &&
        known_.window.value_or(Window::kRectangular) == Window::kRectangular) {
      try_rectangular_window();
    }
    return found_;
  }

 private:
  [[nodiscard]] std::vector<Trial> with_windows(Trial trial, std::vector<Window> windows) const {
    if (known_.window) windows = {*known_.window};
    std::vector<Trial> trials;
    for (const Window window : windows) {
      trial.settings.window = window;
      if (window != Window::kRectangular && trial.settings.is_invertible()) trials.push_back(trial);
    }
    return trials;
  }

  void consider(const StftMatch& match) {
    if (match.beats(found_)) found_ = match;
  }

  // A glance at each stand-in, at four offsets. The misfit returned is a score.
  [[nodiscard]] Trial screen(const Trial& grid) const {
    const Index quarter = grid.settings.hop / 4;
    Trial best = grid;
    for (const Trial& shape : with_windows(grid, stand_ins())) {
      std::vector trials{shape, shape.shifted(2 * quarter)};
      if (!known_.offset)
        trials.insert(trials.end(), {shape.shifted(quarter), shape.shifted(3 * quarter)});
      trials = measured(trials, glance_at_band);
      auto [least, most] = std::ranges::minmax(trials, {}, &Trial::misfit);
      if (known_.offset) least = trials.front();
      least.misfit = score_of(least.misfit, most.misfit);
      if (least.misfit < best.misfit) best = least;
    }
    return best;
  }

  void refine(Trial best) {
    const std::vector windows{Window::kBlackman, Window::kHann, Window::kHamming, Window::kSqrtHann,
                              Window::kGaussian};
    const Index hop = best.settings.hop;
    best.misfit = measure_band(best);
    // Steady sounds show their grid only under the very window that cut them.
    const double close_fit = kCloseMisfit - density_allowance(best.settings);
    // With no window or offset to choose, chance has less room.
    const auto promising = [&](double rise) {
      return known_.window && known_.offset ? kFaintRise : rise;
    };
    if (best.misfit > close_fit && rise_off_grid(best, measure_band) < promising(kPromisingRise))
      return;
    if (!known_.offset) refine_offset(best, hop / 8, hop / 16, measure_band);
    challenge(best, with_windows(best, windows), measure_band);
    if (!known_.offset) {
      refine_offset(best, hop / 16, best.settings.size / kOffsetResolution, measure_band);
      challenge(best, {best.shifted(-best.settings.offset)}, measure_band, -1);
    }
    if (best.misfit > kBandFloor) try_paddings(best);
    if (rise_off_grid(best, measure_band) <
        promising(kPromisingRise + 1 + density_allowance(best.settings) / 2))
      return;

    // Windows differ most in their sidelobes, which the band's edges hide.
    best.misfit = measure_all(best);
    if (best.misfit > kExactMisfit) challenge(best, with_windows(best, windows), measure_all);
    const StftMatch rough = judged(best, excerpt_);
    if (!rough.is_binary) return consider(rough);
    const StftSettings unpolished = best.settings;
    polish(best);
    consider(best.settings == unpolished ? rough : judged(best, excerpt_));
  }

  // More bins fit any stem a few dB better, and the stem that they cut far better.
  void try_paddings(Trial& best) const {
    constexpr double kFarBetter = 7;
    if (known_.fft_size || best.settings.padding > 0) return;
    const Index size = best.settings.size;
    for (const Index fft_size : {power_of_two_from(size + 1), 2 * size, 4 * size}) {
      Trial rival = best;
      rival.settings.padding = fft_size - size;
      if (best.misfit > kBandFloor && rival.settings.redundancy() <= 8)
        challenge(best, {rival}, measure_band, kFarBetter);
    }
  }

  // Its sidelobes reach into any band, and an offset that is nearly right is no use. But its frames
  // leave clicks, which give the offset exactly.
  void try_rectangular_window() {
    constexpr double kHopelessMisfit = -6;
    std::vector<Trial> grids = grids_;
    for (const Trial& grid : grids_) {
      if (known_.offset) break;
      const StftSettings aligned = excerpt_.aligned_to_clicks(grid.settings);
      if (aligned.offset != 0) grids.push_back({grid.probe, aligned});
    }
    parallel_for(std::ssize(grids), [&](Index n) {
      grids[n].misfit = glance_at_band(grids[n]);
      grids[n].misfit = -rise_off_grid(grids[n], glance_at_band);
    });
    keep_best(grids, kFinalists);
    std::erase_if(grids, [](const Trial& grid) { return -grid.misfit < kPromisingRise / 2; });
    Trial best;
    challenge(best, grids, glance_at_all);
    if (best.misfit > kHopelessMisfit) return;
    best.misfit = measure_all(best);
    consider(judged(best, excerpt_));
  }

  // The last few samples of the offset, and whether the window is symmetric.
  void polish(Trial& best) const {
    if (!known_.offset && (best.settings.offset != 0 || best.misfit > kExactMisfit)) {
      Trial moved = best;
      refine_offset(moved, std::max<Index>(best.settings.size / kOffsetResolution, 2), 1,
                    measure_all);
      if (best.settings.offset != 0 || moved.misfit < best.misfit - 2 * kClearlyBetter)
        best = moved;
    }
    if (known_.symmetric) return;
    std::vector rivals{best};
    rivals.front().settings.symmetric = true;
    // A symmetric window's centre is half a sample early.
    if (!known_.offset && best.settings.offset != 0) rivals.push_back(rivals.front().shifted(1));
    challenge(best, rivals, measure_all, kClearlyBetter);
  }

  const StemExcerpt& excerpt_;
  const StftOptions& known_;
  std::vector<std::optional<StftProbe>> probes_;
  std::vector<Trial> grids_;
  StftMatch found_;
};

}  // namespace

StftMatch match_grids(const StemExcerpt& excerpt, const StftOptions& known,
                      std::vector<StftSettings> grids, const Progress& progress) {
  std::vector<StftSettings> allowed;
  for (StftSettings& grid : grids) {
    const Index size = known.size.value_or(grid.size);
    const Index fft_size = known.fft_size.value_or(size == grid.size ? grid.fft_size() : size);
    grid = StftSettings{Window::kRectangular, size,           known.hop.value_or(grid.hop), 0,
                        known.symmetric,      fft_size - size}
               .shifted(known.offset.value_or(0));
    const bool is_valid = size >= kMinWindowSize && size <= fft_size && grid.hop <= size &&
                          size <= kMaxRedundancy * grid.hop &&
                          size <= known.size.value_or(kLargestSizeToSearch);
    const Index windows = grid.is_dense() ? kMinDenseWindows : kMinWindows;
    if (is_valid && windows * size <= excerpt.stem.size() &&
        std::ranges::count(allowed, grid) == 0) {
      allowed.push_back(grid);
    }
  }
  return GridSearch(excerpt, known, allowed).run(progress);
}

double nearest_misfit(const StemExcerpt& excerpt) {
  std::vector<StftSettings> grids;
  for (Index size = kSmallestSizeToSearch; size <= kLargestSizeToSearch; size *= 2) {
    if (kMinWindows * size > excerpt.stem.size()) break;
    for (const Index frames : {2, 4}) grids.push_back({Window::kHann, size, size / frames});
  }
  Eigen::ArrayXd misfits = Eigen::ArrayXd::Zero(std::ssize(grids) + 1);
  parallel_for(std::ssize(grids), [&](Index n) {
    misfits[n] = StftProbe(excerpt, grids[n]).band_misfit(grids[n], kScreeningSteps);
  });
  return misfits.minCoeff();
}

}  // namespace stemfill
