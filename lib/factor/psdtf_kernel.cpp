#include "factor/psdtf_kernel.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cmath>
#include <new>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "factor/psdtf_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {
namespace {

using Tag = hn::CappedTag<float, kTileSide>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr auto kLanes = static_cast<Index>(hn::MaxLanes(kTag));
constexpr Index kVectorsPerRow = kTileSide / kLanes;
// Eight independent sums keep two multiply-add units busy, and fit in sixteen registers.
constexpr Index kSums = std::max<Index>(8, kVectorsPerRow);

// Where a row is one vector, there are 32 registers, and two tiles at once nearly halve the loads.
constexpr Index kTilesAtOnce = kVectorsPerRow == 1 ? 2 : 1;

// out -= a' b, for one tile a and a row of `Tiles` in b and out. Most of the time is spent here.
template <Index Tiles>
HWY_INLINE void subtract_product(const float* HWY_RESTRICT a, const float* HWY_RESTRICT b,
                                 float* HWY_RESTRICT out) {
  const auto offset = [](Index n) { return n % Tiles * kTileArea + n / Tiles * kLanes; };
  for (Index row = 0; row < kTileSide; row += kSums / kVectorsPerRow) {
    float* rows = out + row * kTileSide;
    Vector sums[kSums * Tiles];
    HWY_UNROLL(16)
    for (Index n = 0; n < kSums * Tiles; ++n) sums[n] = hn::Load(kTag, rows + offset(n));
    HWY_UNROLL(4)
    for (Index k = 0; k < kTileArea; k += kTileSide) {
      HWY_UNROLL(16)
      for (Index n = 0; n < kSums * Tiles; ++n) {
        constexpr Index kAcross = kVectorsPerRow * Tiles;
        sums[n] = hn::NegMulAdd(hn::Set(kTag, a[k + row + n / kAcross]),
                                hn::Load(kTag, b + k + offset(n % kAcross)), sums[n]);
      }
    }
    HWY_UNROLL(16)
    for (Index n = 0; n < kSums * Tiles; ++n) hn::Store(sums[n], kTag, rows + offset(n));
  }
}

// The Cholesky factor U of one tile, with tile = U' U.
class TileFactor {
 public:
  explicit TileFactor(const float* tile) {
    // Far below any loading: it only keeps the result finite if rounding has eaten a pivot.
    constexpr float kMinPivotShare = 1e-7F;
    std::copy_n(tile, kTileArea, upper_);
    for (Index k = 0; k < kTileSide; ++k) {
      float* pivot_row = upper_ + k * kTileSide;
      const float least = kMinPivotShare * tile[k * kTileSide + k];
      reciprocals_[k] = 1 / std::sqrt(std::max(pivot_row[k], least));
      Vector scaled[kVectorsPerRow];
      HWY_UNROLL(16)
      for (Index n = 0; n < kVectorsPerRow; ++n) {
        scaled[n] = hn::Load(kTag, pivot_row + n * kLanes) * hn::Set(kTag, reciprocals_[k]);
        hn::Store(scaled[n], kTag, pivot_row + n * kLanes);
      }
      for (Index row = k + 1; row < kTileSide; ++row) {
        const Vector factor = hn::Set(kTag, pivot_row[row]);
        HWY_UNROLL(16)
        for (Index n = 0; n < kVectorsPerRow; ++n) {
          float* values = upper_ + row * kTileSide + n * kLanes;
          hn::Store(hn::NegMulAdd(factor, scaled[n], hn::Load(kTag, values)), kTag, values);
        }
      }
    }
  }

  [[nodiscard]] double log_determinant() const {
    double product = 1;
    for (const float reciprocal : reciprocals_) product *= reciprocal;
    return -2 * std::log(product);
  }

  // tile = U'^-1 tile. Substitution stays accurate where a product with the inverse would not.
  void solve(float* tile) const {
    for (Index column = 0; column < kTileSide; column += kLanes) {
      Vector rows[kTileSide];
      HWY_UNROLL(16)
      for (Index row = 0; row < kTileSide; ++row) {
        Vector value = hn::Load(kTag, tile + row * kTileSide + column);
        HWY_UNROLL(16)
        for (Index k = 0; k < row; ++k) {
          value = hn::NegMulAdd(hn::Set(kTag, upper_[k * kTileSide + row]), rows[k], value);
        }
        rows[row] = value * hn::Set(kTag, reciprocals_[row]);
        hn::Store(rows[row], kTag, tile + row * kTileSide + column);
      }
    }
  }

  // x = U'^-1 x
  void solve_forward(float* x) const {
    for (Index k = 0; k < kTileSide; ++k) {
      x[k] *= reciprocals_[k];
      for (Index n = k + 1; n < kTileSide; ++n) x[n] -= upper_[k * kTileSide + n] * x[k];
    }
  }

  // x = U^-1 x
  void solve_backward(float* x) const {
    for (Index k = kTileSide - 1; k >= 0; --k) {
      for (Index n = k + 1; n < kTileSide; ++n) x[k] -= upper_[k * kTileSide + n] * x[n];
      x[k] *= reciprocals_[k];
    }
  }

 private:
  alignas(64) float upper_[kTileArea];
  float reciprocals_[kTileSide];
};

HWY_INLINE void transpose(const float* HWY_RESTRICT tile, float* HWY_RESTRICT out) {
  for (Index i = 0; i < kTileSide; ++i) {
    HWY_UNROLL(16)
    for (Index j = 0; j < kTileSide; ++j) out[i * kTileSide + j] = tile[j * kTileSide + i];
  }
}

// Rows or columns of tiles, up to but not including `end`.
struct TileRange {
  Index first;
  Index end;
};

// Subtracts panel' panel from the triangle, in these rows and columns.
void subtract_panel(const float* panel, TileRange range, float* matrix) {
  for (Index row = range.first; row < range.end; ++row) {
    const float* left = panel + row * kTileArea;
    float* out = matrix + tile_offset(row, 0);
    Index at = range.first * kTileArea;
    for (; at + (kTilesAtOnce - 1) * kTileArea <= row * kTileArea; at += kTilesAtOnce * kTileArea) {
      subtract_product<kTilesAtOnce>(left, panel + at, out + at);
    }
    if (at == row * kTileArea) subtract_product<1>(left, left, out + at);
  }
}

// The pivot's row of tiles without the zeros at its ends, which change nothing. Bases start with
// little but their diagonals, so a fit's first pass needs only a few tiles of each row.
TileRange envelope_of(const float* matrix, Index tiles, Index pivot) {
  const auto is_zero = [=](Index row, Index column) HWY_ATTR {
    const float* tile = matrix + tile_offset(row, column);
    for (Index at = 0; at < kTileArea; at += kLanes) {
      if (!hn::AllTrue(kTag, hn::Load(kTag, tile + at) == hn::Zero(kTag))) return false;
    }
    return true;
  };
  TileRange range{0, tiles};
  while (range.first < pivot && is_zero(pivot, range.first)) ++range.first;
  while (range.end > pivot + 1 && is_zero(range.end - 1, pivot)) --range.end;
  return range;
}

// Moves that part of the pivot's row into `panel`, with minus the identity in place of the diagonal
// tile.
void take_row(float* matrix, TileRange range, Index pivot, float* panel) {
  float* left = matrix + tile_offset(pivot, range.first);
  std::copy_n(left, (pivot - range.first) * kTileArea, panel + range.first * kTileArea);
  std::fill_n(left, (pivot - range.first + 1) * kTileArea, 0.0F);
  float* diagonal = panel + pivot * kTileArea;
  std::fill_n(diagonal, kTileArea, 0.0F);
  for (Index k = 0; k < kTileSide; ++k) diagonal[k * kTileSide + k] = -1;
  for (Index below = pivot + 1; below < range.end; ++below) {
    float* mirror = matrix + tile_offset(below, pivot);
    transpose(mirror, panel + below * kTileArea);
    std::fill_n(mirror, kTileArea, 0.0F);
  }
}

// Replaces a positive definite matrix by minus its inverse, and returns its log-determinant.
//
// This is the sweep operator, a tile at a time. It costs as much as Cholesky and inversion, but
// every step is one and the same update of the whole triangle, which small matrices need to be
// fast.
double sweep(float* matrix, Index tiles, float* panel) {
  double log_determinant = 0;
  for (Index pivot = 0; pivot < tiles; ++pivot) {
    const TileFactor factor(matrix + tile_offset(pivot, pivot));
    log_determinant += factor.log_determinant();
    const TileRange range = envelope_of(matrix, tiles, pivot);
    take_row(matrix, range, pivot, panel);
    for (Index n = range.first; n < range.end; ++n) factor.solve(panel + n * kTileArea);
    subtract_panel(panel, range, matrix);
  }
  return log_determinant;
}

// x = matrix^-1 x by Cholesky's factor U, in a third of sweep()'s time. Each tile below the
// diagonal is left as its mirror image in U. Returns the log-determinant.
double solve_once(float* matrix, Index tiles, float* panel, float* x) {
  double log_determinant = 0;
  for (Index pivot = 0; pivot < tiles; ++pivot) {
    const TileFactor factor(matrix + tile_offset(pivot, pivot));
    log_determinant += factor.log_determinant();
    factor.solve_forward(x + pivot * kTileSide);
    for (Index below = pivot + 1; below < tiles; ++below) {
      float* tile = panel + below * kTileArea;
      transpose(matrix + tile_offset(below, pivot), tile);
      factor.solve(tile);
      std::copy_n(tile, kTileArea, matrix + tile_offset(below, pivot));
      for (Index n = 0; n < kTileSide; n += kLanes) {
        Vector rest = hn::LoadU(kTag, x + below * kTileSide + n);
        for (Index k = 0; k < kTileSide; ++k) {
          rest = hn::NegMulAdd(hn::Set(kTag, x[pivot * kTileSide + k]),
                               hn::Load(kTag, tile + k * kTileSide + n), rest);
        }
        hn::StoreU(rest, kTag, x + below * kTileSide + n);
      }
    }
    subtract_panel(panel, {pivot + 1, tiles}, matrix);
  }
  for (Index pivot = tiles - 1; pivot >= 0; --pivot) {
    for (Index k = 0; k < kTileSide; ++k) {
      Vector dot = hn::Zero(kTag);
      for (Index n = (pivot + 1) * kTileSide; n < tiles * kTileSide; n += kLanes) {
        const float* values =
            matrix + tile_offset(n / kTileSide, pivot) + k * kTileSide + n % kTileSide;
        dot = hn::MulAdd(hn::Load(kTag, values), hn::LoadU(kTag, x + n), dot);
      }
      x[pivot * kTileSide + k] -= sum_of_lanes(kTag, dot);
    }
    TileFactor(matrix + tile_offset(pivot, pivot)).solve_backward(x + pivot * kTileSide);
  }
  return log_determinant;
}

void blend(const float* bases, const float* weights, Index rank, Index size, float* out) {
  for (Index start = 0; start < size; start += kSums * kLanes) {
    Vector sums[kSums];
    HWY_UNROLL(16)
    for (Vector& sum : sums) sum = hn::Zero(kTag);
    for (Index k = 0; k < rank; ++k) {
      const Vector weight = hn::Set(kTag, weights[k]);
      HWY_UNROLL(16)
      for (Index n = 0; n < kSums; ++n) {
        sums[n] =
            hn::MulAdd(weight, hn::Load(kTag, bases + k * size + start + n * kLanes), sums[n]);
      }
    }
    HWY_UNROLL(16)
    for (Index n = 0; n < kSums; ++n) hn::Store(sums[n], kTag, out + start + n * kLanes);
  }
}

// out = -matrix x.
void multiply_negated(const float* matrix, Index tiles, const float* x, float* out) {
  std::fill_n(out, tiles * kTileSide, 0.0F);
  for (Index i = 0; i < tiles * kTileSide; ++i) {
    const Index row = i / kTileSide;
    const Vector own = hn::Set(kTag, x[i]);
    Vector dot = hn::Zero(kTag);
    for (Index column = 0; column <= row; ++column) {
      const float* values = matrix + tile_offset(row, column) + i % kTileSide * kTileSide;
      HWY_UNROLL(16)
      for (Index n = 0; n < kTileSide; n += kLanes) {
        const Index j = column * kTileSide + n;
        const Vector value = hn::Load(kTag, values + n);
        dot = hn::MulAdd(value, hn::LoadU(kTag, x + j), dot);
        if (column == row) continue;
        hn::StoreU(hn::NegMulAdd(value, own, hn::LoadU(kTag, out + j)), kTag, out + j);
      }
    }
    out[i] -= sum_of_lanes(kTag, dot);
  }
}

// trace(basis inverse), given minus the inverse.
float trace_with(const float* negated, Index tiles, const float* basis) {
  double trace = 0;
  for (Index row = 0; row < tiles; ++row) {
    for (Index column = 0; column <= row; ++column) {
      Vector dots[2] = {hn::Zero(kTag), hn::Zero(kTag)};
      HWY_UNROLL(8)
      for (Index n = 0; n < kTileArea / kLanes; ++n) {
        const Index at = tile_offset(row, column) + n * kLanes;
        dots[n % 2] =
            hn::MulAdd(hn::Load(kTag, negated + at), hn::Load(kTag, basis + at), dots[n % 2]);
      }
      trace -= (column == row ? 1.0 : 2.0) * sum_of_lanes(kTag, dots[0] + dots[1]);
    }
  }
  return static_cast<float>(trace);
}

// Adds weight x inverse to each of the `rank` sums, given minus the inverse.
void add_to_sums(const float* negated, const float* weights, Index rank, Index size, float* sums) {
  for (Index tile = 0; tile < size; tile += kTileArea) {
    for (Index k = 0; k < rank; ++k) {
      const Vector weight = hn::Set(kTag, weights[k]);
      float* sum = sums + k * size;
      HWY_UNROLL(8)
      for (Index at = tile; at < tile + kTileArea; at += kLanes) {
        hn::Store(hn::NegMulAdd(hn::Load(kTag, negated + at), weight, hn::Load(kTag, sum + at)),
                  kTag, sum + at);
      }
    }
  }
}

}  // namespace

void solve_frames_lanes(const PsdtfFrames& frames) {
  const Index tiles = frames.tiles;
  const Index side = tiles * kTileSide;
  const Index size = tile_offset(tiles, 0);
  const auto scratch = hwy::AllocateAligned<float>(size + tiles * kTileArea);
  if (!scratch) throw std::bad_alloc();
  float* matrix = scratch.get();
  for (Index frame = 0; frame < frames.count; ++frame) {
    const float* weights = frames.activations + frame * frames.rank;
    blend(frames.bases, weights, frames.rank, size, matrix);
    const float* data = frames.data + frame * side;
    float* solution = frames.solutions + frame * side;
    if (frames.inverse_sums == nullptr) {
      std::copy_n(data, side, solution);
      frames.log_determinants[frame] = solve_once(matrix, tiles, matrix + size, solution);
      continue;
    }
    frames.log_determinants[frame] = sweep(matrix, tiles, matrix + size);
    multiply_negated(matrix, tiles, data, solution);
    add_to_sums(matrix, weights, frames.rank, size, frames.inverse_sums);
    for (Index k = 0; k < frames.rank && frames.traces != nullptr; ++k) {
      frames.traces[frame * frames.rank + k] = trace_with(matrix, tiles, frames.bases + k * size);
    }
  }
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(solve_frames_lanes);

void solve_frames(const PsdtfFrames& frames) { HWY_DYNAMIC_DISPATCH(solve_frames_lanes)(frames); }

}  // namespace stemfill
#endif
