#pragma once

#include <array>
#include <limits>
#include <span>

#include "stemfill/core/names.h"

namespace stemfill {

/// The ratios of Vincent, Gribonval and Févotte (2006), and the SI-SDR of Le Roux et al. (2019).
enum class Metric { kSdr, kIsr, kSir, kSar, kSiSdr };
inline constexpr Names<Metric, 5> kMetricNames{{{"sdr", Metric::kSdr},
                                                {"isr", Metric::kIsr},
                                                {"sir", Metric::kSir},
                                                {"sar", Metric::kSar},
                                                {"si_sdr", Metric::kSiSdr}}};

/// The name as it is printed: "SDR", "SI-SDR".
std::string_view label_of(Metric metric);

inline constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

/// One value per metric, in dB: NaN where it is undefined or not computed, and possibly infinite.
class Scores {
 public:
  Scores() { values_.fill(kUndefined); }

  double& operator[](Metric metric) { return values_.at(static_cast<std::size_t>(metric)); }
  double operator[](Metric metric) const { return values_.at(static_cast<std::size_t>(metric)); }

  friend Scores operator-(Scores left, const Scores& right);

 private:
  std::array<double, kMetricNames.size()> values_{};
};

/// Metric by metric, over the values that are defined.
Scores mean_scores(std::span<const Scores> scores);
Scores median_scores(std::span<const Scores> scores);

}  // namespace stemfill
