#include "factor/psdtf_pass.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "factor/psdtf_kernel.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// Symmetric matrices as the kernel stores them, zero at first.
class TiledMatrices {
 public:
  TiledMatrices(Index count, Index tiles)
      : size_(tile_offset(tiles, 0)),
        values_(hwy::AllocateAligned<float>(std::max<Index>(count * size_, 1))) {
    if (!values_) throw std::bad_alloc();
    std::fill_n(values_.get(), count * size_, 0.0F);
  }

  [[nodiscard]] float* data(Index matrix) const { return values_.get() + matrix * size_; }
  [[nodiscard]] Eigen::Map<Eigen::ArrayXf> flat(Index matrix) const {
    return {data(matrix), size_};
  }
  /// For column <= row.
  [[nodiscard]] float& at(Index matrix, Index row, Index column) const {
    return data(matrix)[tile_offset(row / kTileSide, column / kTileSide) +
                        row % kTileSide * kTileSide + column % kTileSide];
  }

 private:
  Index size_;
  hwy::AlignedFreeUniquePtr<float[]> values_;
};

// Sides are padded to whole tiles with the identity, which leaves the rest of an inverse as it is.
TiledMatrices tiled(const std::vector<Eigen::MatrixXf>& bases, Index tiles) {
  TiledMatrices packed(std::ssize(bases), tiles);
  const Index side = bases.front().rows();
  for (Index k = 0; k < std::ssize(bases); ++k) {
    for (Index row = 0; row < side; ++row) {
      const Index end = std::min(side, round_up(row + 1, kTileSide));
      for (Index column = 0; column < end; ++column) {
        packed.at(k, row, column) = bases[k].col(row)[column];  // symmetric, and contiguous
      }
    }
    for (Index row = side; row < tiles * kTileSide; ++row) packed.at(k, row, row) = 1;
  }
  return packed;
}

// Basis `k`'s sum over the runs, in order.
Eigen::MatrixXd total_of(const TiledMatrices& sums, Index runs, Index rank, Index k, Index side) {
  for (Index run = 1; run < runs; ++run) sums.flat(k) += sums.flat(run * rank + k);
  Eigen::MatrixXd total(side, side);
  for (Index i = 0; i < side; ++i) {
    for (Index j = 0; j <= i; ++j) total(i, j) = total(j, i) = sums.at(k, i, j);
  }
  return total;
}

}  // namespace

PsdtfPass run_psdtf_pass(const std::vector<Eigen::MatrixXf>& bases, const Grid& data,
                         const Grid& activations, PsdtfUpdate update, const Progress& progress) {
  constexpr Index kMinRunLength = 16;
  constexpr Index kOperationsPerReport = Index{1} << 31;
  const bool for_update = update != PsdtfUpdate::kNothing;
  const bool has_traces = update == PsdtfUpdate::kBoth;
  const Index rank = std::ssize(bases);
  const Index side = data.rows();
  const Index frames = data.cols();
  const Index tiles = ceil_div(side, kTileSide);
  const Index run_length = std::max(ceil_div(frames, kMaxPsdtfRuns), kMinRunLength);
  const Index runs = ceil_div(frames, run_length);
  const Index stride = ceil_div(kOperationsPerReport, side * side * side);

  const TiledMatrices packed = tiled(bases, tiles);
  const TiledMatrices sums(for_update ? runs * rank : 0, tiles);
  Grid padded = Grid::Zero(tiles * kTileSide, frames);
  padded.topRows(side) = data;
  Grid solutions(padded.rows(), frames);
  PsdtfPass pass;
  pass.log_determinants.resize(frames);
  if (has_traces) pass.traces.resize(rank, frames);

  std::atomic<Index> done = 0;
  parallel_chunks(frames, run_length, [&](Index start, Index length) {
    for (Index first = start; first < start + length; first += stride) {
      const Index count = std::min(stride, start + length - first);
      solve_frames({.tiles = tiles,
                    .rank = rank,
                    .count = count,
                    .bases = packed.data(0),
                    .activations = activations.col(first).data(),
                    .data = padded.col(first).data(),
                    .solutions = solutions.col(first).data(),
                    .log_determinants = &pass.log_determinants[first],
                    .traces = has_traces ? pass.traces.col(first).data() : nullptr,
                    .inverse_sums = for_update ? sums.data(start / run_length * rank) : nullptr});
      progress(done += count, frames);
    }
  });

  pass.solutions = solutions.topRows(side);
  if (!for_update) return pass;
  pass.traces -= static_cast<float>(padded.rows() - side);
  pass.inverse_sums.resize(rank);
  parallel_for(rank, [&](Index k) { pass.inverse_sums[k] = total_of(sums, runs, rank, k, side); });
  return pass;
}

}  // namespace stemfill
