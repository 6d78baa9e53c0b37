#include "score/statistics.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/indices.h"
#include "core/random.h"
#include "stemfill/core/array.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr Index kResamples = 9999;
constexpr Index kTail = 250;  // 2.5% of the resamples and the sample itself
constexpr Index kSamplesAtOnce = 32;
constexpr Index kMostExactRanks = 50;

Statistic with_interval(double value, Eigen::ArrayXd resampled) {
  if (resampled.isNaN().any()) return {value};  // infinities of both signs
  const auto nth = [&](Index place) {
    std::nth_element(resampled.begin(), resampled.begin() + place, resampled.end());
    return resampled[place];
  };
  return {value, nth(kTail - 1), nth(kResamples - kTail)};
}

// Each row is a sorted sample. They share the draws, whose middle two then give every median.
std::vector<Averages> bootstrap_rows(const Eigen::ArrayXXd& sorted) {
  const Index size = sorted.cols();
  Eigen::ArrayXXd medians(sorted.rows(), kResamples + 1);
  Eigen::ArrayXXd means = Eigen::ArrayXXd::Zero(sorted.rows(), kResamples + 1);
  Random random(0);
  std::vector<Index> draws = indices_below(size);  // first the sample itself
  for (Index resample = 0; resample <= kResamples; ++resample) {
    for (const Index draw : draws) means.col(resample) += sorted.col(draw);
    const auto middle = draws.begin() + size / 2;
    std::ranges::nth_element(draws, middle);
    const Index lower = size % 2 == 1 ? *middle : *std::max_element(draws.begin(), middle);
    medians.col(resample) = (sorted.col(lower) + sorted.col(*middle)) / 2;
    for (Index& draw : draws) draw = static_cast<Index>(random.next() % size);
  }
  means /= static_cast<double>(size);

  std::vector<Averages> results;
  for (Index row = 0; row < sorted.rows(); ++row) {
    results.push_back({with_interval(medians(row, 0), medians.row(row).tail(kResamples)),
                       with_interval(means(row, 0), means.row(row).tail(kResamples))});
  }
  return results;
}

// The chance that a random subset of `ranks` sums to at most `limit`.
double exact_tail(const std::vector<Index>& ranks, Index limit) {
  std::vector<double> chances(limit + 1);
  chances[0] = 1;
  for (const Index rank : ranks) {
    for (Index sum = limit; sum >= 0; --sum) {
      chances[sum] = (chances[sum] + (sum >= rank ? chances[sum - rank] : 0)) / 2;
    }
  }
  return std::accumulate(chances.begin(), chances.end(), 0.0);
}

}  // namespace

std::vector<Averages> bootstrap_averages(std::vector<Sample> samples) {
  std::vector<Averages> results(samples.size());
  std::map<Index, std::vector<Index>> by_size;
  for (Index place = 0; place < std::ssize(samples); ++place) {
    Sample& sample = samples[place];
    std::ranges::sort(sample);
    if (sample.size() == 1) results[place] = {{sample.front()}, {sample.front()}};
    if (sample.size() > 1) by_size[std::ssize(sample)].push_back(place);
  }
  for (const auto& group : by_size) {
    const Index size = group.first;
    const std::vector<Index>& places = group.second;
    parallel_chunks(std::ssize(places), kSamplesAtOnce, [&](Index first, Index count) {
      Eigen::ArrayXXd sorted(count, size);
      for (Index row = 0; row < count; ++row) {
        std::ranges::copy(samples[places[first + row]], sorted.row(row).begin());
      }
      for (const Averages& averages : bootstrap_rows(sorted)) results[places[first++]] = averages;
    });
  }
  return results;
}

double signed_rank_p(Sample differences) {
  std::erase(differences, 0.0);
  const auto size_of = [](double difference) { return std::abs(difference); };
  std::ranges::sort(differences, {}, size_of);
  std::vector<Index> ranks;  // doubled, so that shared ones are whole too
  Index positive = 0;
  double squares = 0;
  for (const double difference : differences) {
    const auto ties = std::ranges::equal_range(differences, size_of(difference), {}, size_of);
    ranks.push_back(2 * (ties.begin() - differences.begin()) + std::ssize(ties) + 1);
    if (difference > 0) positive += ranks.back();
    squares += std::pow(ranks.back(), 2);
  }
  const Index total = std::ssize(ranks) * (std::ssize(ranks) + 1);
  if (std::ssize(ranks) <= kMostExactRanks) {
    return std::min(1.0, 2 * exact_tail(ranks, std::min(positive, total - positive)));
  }
  // The sum of the signed ranks has the variance Σ rank².
  return std::erfc(static_cast<double>(std::abs(2 * positive - total)) / std::sqrt(2 * squares));
}

std::vector<double> holm_adjusted(const std::vector<double>& p_values) {
  std::vector<double> adjusted(p_values.size());
  double highest = 0;
  for (std::size_t left = p_values.size(); const Index test : sorting_indices(p_values)) {
    highest = std::max(highest, static_cast<double>(left--) * p_values[test]);
    adjusted[test] = std::min(highest, 1.0);
  }
  return adjusted;
}

}  // namespace stemfill
