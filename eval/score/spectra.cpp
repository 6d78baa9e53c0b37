#include "score/spectra.h"

#include <algorithm>

#include "spectral/fft.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// A block of eight filter lengths wastes an eighth of its work on overlap, and a longer one falls
// out of the cache.
constexpr Index kTapsPerBlock = 8;
constexpr Index kLeastTransform = 1024;
constexpr Index kBinsPerTask = 16 * kBinGroup;

}  // namespace

Index block_transform_size(Index taps, Index length) {
  const Index size = std::max(std::min(kTapsPerBlock * taps, length + 2 * taps), kLeastTransform);
  return power_of_two_from(size);
}

Spectra::Spectra(Index size, Index rows, Index columns) {
  const Index bins = round_up(size / 2 + 1, kBinGroup);
  const std::size_t count = 2 * bins * rows * columns;
  storage_ = std::make_unique_for_overwrite<double[]>(count + kBinGroup);
  void* start = storage_.get();
  std::size_t space = (count + kBinGroup) * sizeof(double);
  std::align(kBinGroup * sizeof(double), count * sizeof(double), start, space);
  view_ = {static_cast<double*>(start), bins, rows, columns, 2 * bins * columns, 2 * bins};
}

void Spectra::transform(Index row, Index column, double imaginary_sign, RealFft<double>& fft) {
  fft.forward();
  const auto bins = fft.bins();
  double* real = view_.at(row, column);
  double* imag = real + view_.bins;
  split_bins(bins.data(), bins.size(), imaginary_sign, real, imag);
  std::fill(real + bins.size(), real + view_.bins, 0);
  std::fill(imag + bins.size(), imag + view_.bins, 0);
}

void Spectra::whiten(Index row, Index column) {
  Eigen::Map<Eigen::ArrayX2d> parts(view_.at(row, column), view_.bins, 2);
  const Eigen::ArrayXd power = parts.col(0).square() + parts.col(1).square();
  parts.colwise() /= power.sqrt().max(std::numeric_limits<double>::min()).eval();
}

Eigen::Map<const Eigen::ArrayXd> Spectra::signal(Index row, Index column,
                                                 RealFft<double>& fft) const {
  auto bins = fft.bins();
  const double scale = 1 / static_cast<double>(fft.time().size());
  const double* real = view_.at(row, column);
  join_bins(real, real + view_.bins, bins.size(), scale, bins.data());
  fft.backward();
  return {fft.time().data(), fft.time().size()};
}

void multiply(const SpectraView& left, const SpectraView& right, const SpectraView& product,
              Accumulate accumulate) {
  parallel_chunks(product.bins, kBinsPerTask, [&](Index first, Index count) {
    multiply_spectra(left, right, product, accumulate, first, count);
  });
}

}  // namespace stemfill
