#include "spectral/smoothing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stemfill/core/parallel.h"

namespace stemfill {

Grid smoothed(const Grid& values, const std::vector<float>& along_bins,
              const std::vector<float>& along_frames) {
  constexpr Index kBinsPerTask = 1 << 14;
  const auto total = [](const std::vector<float>& weights) {
    return 2 * std::accumulate(weights.begin(), weights.end(), 0.0F) - weights.front();
  };
  const float scale = 1 / (total(along_bins) * total(along_frames));
  const Index bins = values.rows();
  const Index reach = std::ssize(along_bins) - 1;
  const auto column = [&](Index frame) {
    return values.col(std::clamp<Index>(frame, 0, values.cols() - 1));
  };

  Grid result(bins, values.cols());
  parallel_chunks(values.cols(), ceil_div(kBinsPerTask, bins), [&](Index first, Index count) {
    Signal padded(bins + 2 * reach);
    auto inner = padded.segment(reach, bins);
    for (Index frame = first; frame < first + count; ++frame) {
      inner = scale * along_frames.front() * column(frame);
      for (Index lag = 1; lag < std::ssize(along_frames); ++lag) {
        inner += scale * along_frames[lag] * (column(frame - lag) + column(frame + lag));
      }
      padded.head(reach) = inner[0];
      padded.tail(reach) = inner[bins - 1];
      result.col(frame) = along_bins.front() * inner;
      for (Index lag = 1; lag <= reach; ++lag) {
        result.col(frame) += along_bins[lag] * (padded.segment(reach - lag, bins) +
                                                padded.segment(reach + lag, bins));
      }
    }
  });
  return result;
}

Grid gaussian_smoothed(const Grid& values, float bins, float frames) {
  const auto kernel = [](float deviation) {
    std::vector<float> weights{1};
    for (int lag = 1; static_cast<float>(lag) <= 2.5F * deviation; ++lag) {
      weights.push_back(std::exp(-0.5F * static_cast<float>(lag * lag) / (deviation * deviation)));
    }
    return weights;
  };
  return smoothed(values, kernel(bins), kernel(frames));
}

}  // namespace stemfill
