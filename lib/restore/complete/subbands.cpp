#include "restore/complete/subbands.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "restore/complete/tuning.h"
#include "spectral/fft.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr Index kBandMargin = 6;  // bins: a main lobe on each side of a core's edge
constexpr Index kNarrowestBand = 32;
constexpr Index kLeastSplittingSize = 2048;

// The grid at the rate where `width` bins fill the spectrum.
StftSettings narrowed(const StftSettings& grid, Index width) {
  const Index size = (2 * width * grid.size + grid.fft_size() / 2) / grid.fft_size();
  return {grid.window, size, 2 * width * grid.hop / grid.fft_size(), 0, false, 2 * width - size};
}

std::vector<Subband> plan_bands(const StftSettings& grid, int rate) {
  // Only at multiples of this width is the hop a whole number of a band's samples.
  const Index period = grid.fft_size() / std::gcd(grid.fft_size(), grid.hop);
  const Index top = grid.bins() - 1;
  const double spacing = rate / static_cast<double>(grid.fft_size());
  const double wanted = kPosterior.first_band / spacing;
  Index width =
      period * power_of_two_from(std::max(static_cast<Index>(wanted), kNarrowestBand) / period);
  if (2 * top <= 3 * width) return {{{0, top + 1}, {0, top + 1}, grid, static_cast<double>(rate)}};

  std::vector<Subband> bands;
  for (Index done = 0; done <= top; done = bands.back().core.end) {
    if (bands.size() > 1) width *= 2;
    const Index first = std::max<Index>(done - kBandMargin, 0) / 2 * 2;
    // The last band takes what is left, at a size that the FFT is fast at.
    const bool is_last = 2 * (top - first) <= 3 * width;
    if (is_last) width = round_up(top - first + 1, std::max(width / 4, period));
    bands.push_back({{first, first + width + 1},
                     {done, is_last ? top + 1 : first + width - kBandMargin},
                     narrowed(grid, width),
                     2 * static_cast<double>(width) * spacing});
  }
  return bands;
}

StftSettings splitting_grid(Index size, Index offset) {
  return {Window::kHann, size, size / 2, offset};
}

}  // namespace

Subbands::Subbands(const StftSettings& grid, Index length, int rate)
    : lines_per_bin_(
          round_up(ceil_div(kLeastSplittingSize, grid.fft_size()), 1 + grid.fft_size() % 2)),
      whole_(splitting_grid(lines_per_bin_ * grid.fft_size(), grid.offset), length),
      bands_(plan_bands(grid, rate)) {
  if (bands_.size() == 1) return;
  for (const Subband& band : bands_) {
    parts_.emplace_back(splitting_grid(lines_per_bin_ * band.grid.fft_size(), 0),
                        (grid.frames(length) - 1) * band.grid.hop);
  }
}

Interval Subbands::rows_of(Interval bins) const {
  return Interval{lines_per_bin_ * bins.start, lines_per_bin_ * bins.end}.within(
      {0, whole_.bins()});
}

std::vector<Grid> Subbands::split(const Grid& signals) const {
  if (parts_.empty()) return {signals};
  std::vector<Grid> split;
  for (const Stft& part : parts_) split.emplace_back(part.length(), signals.cols());
  for (Index column = 0; column < signals.cols(); ++column) {
    const Spectrogram whole = whole_.forward(signals.col(column));
    parallel_for(std::ssize(parts_), [&](Index n) {
      const Interval rows = rows_of(bands_[n].bins);
      const Index count = std::min(rows.size(), parts_[n].bins());
      split[n].col(column) = parts_[n].synthesise([&](Index frame, Stft::Bins bins) {
        bins.setZero();
        if (frame < whole.cols()) bins.head(count) = whole.col(frame).segment(rows.start, count);
      }) / parts_[n].coverage();
    });
  }
  return split;
}

Grid Subbands::join(const std::vector<Grid>& parts) const {
  if (parts_.empty()) return parts.front();
  Grid joined(whole_.length(), parts.front().cols());
  for (Index column = 0; column < joined.cols(); ++column) {
    Spectrogram whole = Spectrogram::Zero(whole_.bins(), whole_.frames());
    parallel_for(std::ssize(parts_), [&](Index n) {
      const Interval core = rows_of(bands_[n].core);
      const Interval own = core.shifted(-rows_of(bands_[n].bins).start);
      parts_[n].analyse(parts[n].col(column), [&](Index frame, const Stft::Bins& bins) {
        if (frame < whole.cols()) whole.col(frame).segment(core.start, core.size()) = own.of(bins);
      });
    });
    joined.col(column) = whole_.inverse(whole);
  }
  return joined;
}

}  // namespace stemfill
