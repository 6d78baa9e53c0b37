#pragma once

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "restore/complete/excerpt.h"
#include "stemfill/core/progress.h"

namespace stemfill {

constexpr Index kSmallestSizeToSearch = 256;
constexpr Index kLargestSizeToSearch = 16384;
/// In dB. A misfit below this needs no second look.
constexpr double kExactMisfit = -40;

/// How well binary masks in an STFT explain a stem.
struct StftMatch {
  StftSettings settings{};
  double misfit = HUGE_VAL;  ///< in dB: see Misfit
  /// How much a shift by half a hop raises that. It spoils a binary mask, and nothing else.
  double rise = 0;
  bool is_binary = false;

  /// No other size or hop can do better. A grid that is only near the right one rises by less.
  [[nodiscard]] bool is_settled() const {
    return is_binary && (misfit < -26 || (rise > 6.5 && settings.padding == 0));
  }
  /// Nor can another window, offset or gain.
  [[nodiscard]] bool is_exact() const { return is_binary && misfit < kExactMisfit; }
  [[nodiscard]] bool beats(const StftMatch& other) const {
    if (is_exact() && other.is_exact()) return misfit < other.misfit;
    return std::tuple(is_exact(), is_settled(), is_binary, rise) >
           std::tuple(other.is_exact(), other.is_settled(), other.is_binary, other.rise);
  }
};

/// The best STFT with the size, hop and padding of one of `grids`, as far as `known` allows them.
/// Every window is tried, periodic and symmetric, and any offset.
StftMatch match_grids(const StemExcerpt& excerpt, const StftOptions& known,
                      std::vector<StftSettings> grids, const Progress& progress = {});

/// The least misfit on a few usual grids, which any masked stem comes near whatever cut it.
double nearest_misfit(const StemExcerpt& excerpt);
/// A misfit that is lower by this many dB is not so by chance.
constexpr double kClearlyNearer = 1.5;

/// The samples of a contest that serves every size that is searched, and this one.
constexpr Index contest_length(Index size) { return 16 * std::max(kLargestSizeToSearch, size); }

}  // namespace stemfill
