#include "separate/bleed/take_excerpts.h"

#include <algorithm>
#include <cmath>

#include "spectral/fft.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {
namespace {

constexpr Index kExcerptFrames = 32;
constexpr Index kMostExcerpts = 220;
constexpr Index kMostExcerptBins = 1024;
constexpr Index kCellBins = 16;

}  // namespace

TakeExcerpts::TakeExcerpts(const AudioSource& take, Index window_size, const Progress& progress)
    : take_(take),
      window_(Stft({Window::kHann, window_size, window_size / 2}, window_size).window()),
      bins_(std::min(kMostExcerptBins, window_size / 2 / kCellBins * kCellBins)),
      frames_(std::min(kExcerptFrames, ceil_div(take.shape().length, window_size))),
      available_(ceil_div(take.shape().length, frames_ * window_size)),
      runs_(std::min(available_, kMostExcerpts)) {
  Eigen::ArrayXXd norms(runs_, take.shape().channels);
  parallel_for(runs_, progress, [&](Index run, const Progress& own) {
    own(0);
    norms.row(run) = read(run).matrix().colwise().stableNorm();
  });
  for (const auto& column : norms.colwise()) {
    levels_.emplace_back(column.matrix().stableNorm() /
                         std::sqrt(static_cast<double>(2 * runs_ * frames_)));
  }
}

Index TakeExcerpts::bands() const { return bins_ / kCellBins; }

Samples TakeExcerpts::read(Index run) const {
  const Index length = frames_ * window_.size();
  return take_.read(run * available_ / runs_ * length, length);
}

std::vector<Spectrogram> TakeExcerpts::spectra_of(Index run) const {
  const Samples samples = read(run);
  const Index size = window_.size();
  std::vector<Spectrogram> spectra(samples.cols(), Spectrogram(bins_, frames_));
  parallel_for(samples.cols(), [&](Index m) {
    RealFft<float> fft(size);
    for (Index frame = 0; frame < frames_; ++frame) {
      fft.time() = window_ * levels_[m].normalised(samples.col(m).segment(frame * size, size));
      fft.forward();
      spectra[m].col(frame) = fft.bins().head(bins_);
    }
  });
  return spectra;
}

Grid TakeExcerpts::cells(const Progress& progress) const {
  const Index count = frames_ * bands();
  Grid cells(runs_ * count, std::ssize(levels_));
  parallel_for(runs_, progress, [&](Index run, const Progress& own) {
    own(0);
    for (Index m = 0; const Spectrogram& spectra : spectra_of(run)) {
      cells.col(m++).segment(run * count, count) =
          spectra.reshaped(kCellBins, count).abs2().colwise().mean();
    }
  });
  return cells;
}

TakeExcerpts::Phases TakeExcerpts::phases(const Grid& is_own, const Progress& progress) const {
  const Index channels = std::ssize(levels_);
  const Index count = frames_ * bands();
  Phases sums{Spectrogram::Zero(bins_, channels * channels),
              Spectrogram::Zero(bins_, channels * channels)};
  Signal totals = Signal::Constant(channels, 1e-9F);
  std::vector<Grid> powers(channels);
  std::vector<Grid> own(channels, Grid(bins_, frames_));
  for (Index run = 0; run < runs_; ++run) {
    progress(run, runs_);
    std::vector<Spectrogram> phasors = spectra_of(run);
    parallel_for(channels, [&](Index m) {
      powers[m] = phasors[m].abs2();
      phasors[m] *= Grid((powers[m] + 1e-12F).rsqrt());
      // The weak bins of a cell may hold another player.
      for (Index cell = 0; cell < count; ++cell) {
        const auto power = powers[m].reshaped().segment<kCellBins>(cell * kCellBins);
        own[m].reshaped().segment<kCellBins>(cell * kCellBins) =
            is_own(run * count + cell, m) * power / (power + 0.3F * power.mean() + 0.01F);
      }
      totals[m] += own[m].sum();
    });
    parallel_for(channels * channels, [&](Index pair) {
      const auto [m, k] = std::div(pair, channels);
      if (m == k) return;
      const Grid louder = (powers[k] / (powers[k] + powers[m] + 1e-6F)).square();
      Eigen::ArrayXcf cross;
      for (Index frame = 0; frame < frames_; ++frame) {
        cross = phasors[m].col(frame) * phasors[k].col(frame).conjugate();
        sums.of_others.col(pair) += cross * louder.col(frame);
        sums.of_own.col(pair) += cross * own[m].col(frame);
      }
    });
  }
  for (Index m = 0; m < channels; ++m) sums.of_own.middleCols(m * channels, channels) /= totals[m];
  return sums;
}

}  // namespace stemfill
