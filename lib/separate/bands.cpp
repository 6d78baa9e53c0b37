#include "separate/bands.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/tunable.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct BandTuning {
  /// Bands grow one bin wider after each so many bins.
  Index bins_per_widening = tunable("separate.bands.bins_per_widening", Index{256}, 32, 1024);
};
const BandTuning kBandLayout;

constexpr Index kFramesPerTask = 16;

}  // namespace

Bands::Bands(const StftSettings& settings, int rate)
    : Bands(settings, rate, kBandLayout.bins_per_widening) {}

Bands::Bands(const StftSettings& settings, int rate, Index bins_per_widening)
    : edges_{0},
      window_size_(settings.size),
      bin_spacing_(rate / static_cast<double>(settings.size)) {
  while (bins() < settings.bins()) {
    edges_.push_back(std::min(bins() + 1 + bins() / bins_per_widening, settings.bins()));
    band_of_bin_.resize(bins(), count() - 1);
  }
}

double Bands::frequency(Index band) const {
  return bin_spacing_ * static_cast<double>(edges_[band] + edges_[band + 1] - 1) / 2;
}

Index Bands::count_below(double frequency) const {
  const auto bin = static_cast<Index>(frequency / bin_spacing_);
  return bin < bins() ? band_of_bin_[bin] : count();
}

Grid Bands::magnitudes(std::span<const Spectrogram> channels) const {
  constexpr float kFloor = 1e-6F;  // the bins' mean power is about 1
  const float share = 1 / static_cast<float>(channels.size());
  Grid rows = Grid::Zero(count(), channels.front().cols());
  parallel_chunks(rows.cols(), kFramesPerTask, [&](Index first, Index frames) {
    Eigen::ArrayXf values(bins());
    for (Index frame = first; frame < first + frames; ++frame) {
      values.setZero();
      for (const Spectrogram& channel : channels) values += channel.col(frame).abs2();
      values = (share * values).sqrt() + kFloor;
      sum_frame(values.data(), &rows(0, frame));
    }
  });
  return rows;
}

Eigen::ArrayXf Bands::widths() const { return sums(Grid::Ones(bins(), 1)); }

Grid Bands::sums(const Grid& values) const {
  Grid narrow(count(), values.cols());
  for (Index frame = 0; frame < values.cols(); ++frame) {
    sum_frame(&values(0, frame), &narrow(0, frame));
  }
  return narrow;
}

Grid Bands::spread(const Grid& values) const {
  Grid wide(bins(), values.cols());
  for (Index frame = 0; frame < values.cols(); ++frame) {
    spread_frame(&values(0, frame), &wide(0, frame));
  }
  return wide;
}

void Bands::sum_frame(const float* bins, float* bands) const {
  for (Index band = 0; band < count(); ++band) {
    bands[band] = std::accumulate(bins + edges_[band], bins + edges_[band + 1], 0.0F);
  }
}

void Bands::spread_frame(const float* bands, float* bins) const {
  std::ranges::transform(band_of_bin_, bins, [=](Index band) { return bands[band]; });
}

// Each band collects what lay in the stretch of frequency that moves into it.
Grid Bands::transposed(const Grid& columns, double semitones) const {
  const double ratio = std::exp2(semitones / 12);
  const auto edge = [&](Index band) { return static_cast<double>(edges_[band]) - 0.5; };
  Grid moved = Grid::Zero(count(), columns.cols());
  for (Index to = 0, from = 0; to < count() && from < count();) {
    const double low = std::max(edge(to), ratio * edge(from));
    const double high = std::min(edge(to + 1), ratio * edge(from + 1));
    const double share = (high - low) / (ratio * static_cast<double>(width(from)));
    moved.row(to) += static_cast<float>(std::max(share, 0.0)) * columns.row(from);
    ++(edge(to + 1) < ratio * edge(from + 1) ? to : from);
  }
  return moved;
}

}  // namespace stemfill
