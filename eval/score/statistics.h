#pragma once

// What can be said of a system from its scores on a sample of tracks.

#include <vector>

#include "stemfill/eval/score/scores.h"

namespace stemfill {

/// Values without NaN.
using Sample = std::vector<double>;

/// A statistic with its 95% confidence interval. A single value has none.
struct Statistic {
  double value = kUndefined;
  double low = kUndefined;
  double high = kUndefined;
};

struct Averages {
  Statistic median;
  Statistic mean;
};

/// Percentile bootstrap intervals (Efron, 1979) from 9,999 resamples. These are seeded, and each
/// sample's result is the same with or without the others.
std::vector<Averages> bootstrap_averages(std::vector<Sample> samples);

/// The two-sided p-value of Wilcoxon's (1945) signed-rank test that `differences` are symmetric
/// about zero. Zeros are dropped and ties share their ranks. It is exact up to 50 differences, and
/// the normal approximation beyond.
double signed_rank_p(Sample differences);

/// The p-values of a family of tests, adjusted by Holm's (1979) step-down method.
std::vector<double> holm_adjusted(const std::vector<double>& p_values);

}  // namespace stemfill
