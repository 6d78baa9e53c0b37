#include "score/spectra.h"

#include <algorithm>
#include <span>

#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// A block of eight filter lengths wastes an eighth of its work on overlap, and a longer one falls
// out of the cache.
constexpr Index kTapsPerBlock = 8;
constexpr Index kLeastTransform = 1024;
constexpr Index kGroupsPerTask = 16;

}  // namespace

Index block_transform_size(Index taps, Index length) {
  const Index size = std::max(std::min(kTapsPerBlock * taps, length + 2 * taps), kLeastTransform);
  return power_of_two_from(size);
}

Spectra::Spectra(Index size, Index rows, Index columns) {
  const Index groups = size / 2 / BinGroup::kSize;
  const Index stride = groups + 1;  // keeps the entries from competing for the same cache sets
  storage_ = make_fft_buffer<BinGroup>(stride * rows * columns);
  view_ = {storage_.get(), groups, rows, columns, stride * columns, stride};
}

void Spectra::whiten(Index row, Index column) {
  using Parts = Eigen::Array<double, BinGroup::kSize, 1>;
  for (BinGroup& group : std::span(view_.at(row, column), view_.groups)) {
    auto real = Parts::Map(group.real);
    auto imag = Parts::Map(group.imag);
    const Parts gains =
        (real.square() + imag.square()).max(std::numeric_limits<double>::min()).rsqrt();
    real *= gains;
    imag *= gains;
  }
}

void multiply(const SpectraView& left, const SpectraView& right, const SpectraView& product,
              Accumulate accumulate) {
  parallel_chunks(product.groups, kGroupsPerTask, [&](Index first, Index count) {
    multiply_spectra(left, right, product, accumulate, first, count);
  });
}

}  // namespace stemfill
