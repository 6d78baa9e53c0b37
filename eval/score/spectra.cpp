#include "score/spectra.h"

#include <algorithm>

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
  // The padding keeps the entries from competing for the same cache sets.
  const Index stride = size / 2 + kBinGroup;
  storage_ = make_fft_buffer<std::complex<double>>(stride * rows * columns);
  view_ = {storage_.get(), size / 2, rows, columns, stride * columns, stride};
}

void Spectra::whiten(Index row, Index column) {
  auto bins = Eigen::ArrayXcd::Map(view_.at(row, column), view_.bins);
  bins *= bins.abs2().max(std::numeric_limits<double>::min()).rsqrt();
}

void multiply(const SpectraView& left, const SpectraView& right, const SpectraView& product,
              Accumulate accumulate) {
  parallel_chunks(product.bins, kBinsPerTask, [&](Index first, Index count) {
    multiply_spectra(left, right, product, accumulate, first, count);
  });
}

}  // namespace stemfill
