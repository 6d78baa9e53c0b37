#include "factor/matrix/neighbours_kernel.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "factor/product_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "factor/matrix/neighbours_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {
namespace {

using Tag = hn::CappedTag<float, kRowGroup>;
constexpr Tag kTag;
constexpr auto kLanes = static_cast<Index>(hn::MaxLanes(kTag));
constexpr Index kSystems = std::tuple_size_v<Ridges>;

Index in_whole_vectors(Index count) { return (count + kLanes - 1) / kLanes * kLanes; }

// Distances with their places. Infinite ones fill the last vector.
class Shortlist {
 public:
  explicit Shortlist(std::span<const float> distances)
      : size_(std::ssize(distances)),
        distances_(size_ + kLanes, HUGE_VALF),
        places_(size_ + kLanes) {
    std::ranges::copy(distances, distances_.begin());
    std::iota(places_.begin(), places_.end(), 0);
  }

  // By bisection on the distance, which has none of the unpredictable branches of a selection.
  std::vector<int> nearest(Index count) {
    constexpr int kMostHalvings = 40;
    auto [low, high] = range();
    for (int halving = 0; halving < kMostHalvings && size_ > count; ++halving) {
      const float middle = (low + high) / 2;
      const bool is_enough = count_within(middle) >= count;
      if (is_enough) keep_within(middle);
      (is_enough ? high : low) = middle;
    }
    // Any excess is of ties at the greatest distance.
    std::vector<int> chosen;
    chosen.reserve(count);
    for (Index i = 0, excess = size_ - count; i < size_; ++i) {
      if (excess > 0 && distances_[i] > low) {
        --excess;
      } else if (std::ssize(chosen) < count) {
        chosen.push_back(places_[i]);
      }
    }
    return chosen;
  }

 private:
  [[nodiscard]] HWY_INLINE hn::Vec<Tag> at(Index i) const {
    return hn::LoadU(kTag, &distances_[i]);
  }

  [[nodiscard]] std::pair<float, float> range() const {
    auto low = hn::Set(kTag, HUGE_VALF);
    auto high = hn::Neg(low);
    for (Index i = 0; i < size_; i += kLanes) {
      low = hn::Min(low, at(i));
      high = hn::IfThenElse(at(i) < hn::Set(kTag, HUGE_VALF), hn::Max(high, at(i)), high);
    }
    return {hn::GetLane(hn::MinOfLanes(kTag, low)), hn::GetLane(hn::MaxOfLanes(kTag, high))};
  }

  [[nodiscard]] Index count_within(float reach) const {
    Index count = 0;
    for (Index i = 0; i < size_; i += kLanes) {
      count += hn::CountTrue(kTag, at(i) <= hn::Set(kTag, reach));
    }
    return count;
  }

  void keep_within(float reach) {
    const hn::RebindToSigned<Tag> whole;
    Index kept = 0;
    for (Index i = 0; i < size_; i += kLanes) {
      const auto is_near = at(i) <= hn::Set(kTag, reach);
      hn::StoreU(hn::Compress(hn::LoadU(whole, &places_[i]), hn::RebindMask(whole, is_near)), whole,
                 &places_[kept]);
      hn::StoreU(hn::Compress(at(i), is_near), kTag, &distances_[kept]);
      kept += hn::CountTrue(kTag, is_near);
    }
    size_ = kept;
    hn::StoreU(hn::Set(kTag, HUGE_VALF), kTag, &distances_[size_]);
  }

  Index size_;
  std::vector<float> distances_;
  std::vector<int> places_;
};

// The Cholesky factors L of all the systems, found side by side so that their sums hide each
// other's latency. The target is a last row of each matrix, where it turns into L^-1 target.
class RidgeFactors {
 public:
  // The lower triangle of `gram` is read. Its columns are padded to whole vectors, `height` high.
  RidgeFactors(const float* gram, Index height, StridedMatrix<float> target, Index size,
               const Ridges& ridges)
      : size_(size),
        stride_(in_whole_vectors(size + 1)),
        values_(size * kSystems * stride_),
        reciprocals_(size * kSystems) {
    for (Index j = 0; j < size; ++j) {
      for (Index system = 0; system < kSystems; ++system) {
        for (Index row = j / kLanes * kLanes; row < height; row += kLanes) {
          hn::StoreU(hn::LoadU(kTag, gram + j * height + row), kTag, column(j, system) + row);
        }
        column(j, system)[j] += ridges[system];
        column(j, system)[size] = target.at[j * target.row_stride];
      }
    }
    for (Index j = 0; j < size; ++j) {
      subtract_earlier_columns(j);
      for (Index system = 0; system < kSystems; ++system) normalise(j, system, ridges[system]);
    }
  }

  // x = L'^-1 (L^-1 target), in columns that are padded like those of the Gram matrix.
  std::vector<float> solutions() {
    const Index height = in_whole_vectors(size_);
    std::vector<float> all(kSystems * height);
    for (Index j = size_ - 1; j >= 0; --j) {
      for (Index system = 0; system < kSystems; ++system) {
        const float* factor = column(j, system);
        float* x = &all[system * height];
        auto sum = hn::Zero(kTag);
        for (Index row = j / kLanes * kLanes; row < size_; row += kLanes) {
          sum = hn::MulAdd(hn::LoadU(kTag, factor + row), hn::LoadU(kTag, x + row), sum);
        }
        x[j] = (factor[size_] - sum_of_lanes(kTag, sum)) * reciprocals_[j * kSystems + system];
      }
    }
    return all;
  }

 private:
  float* column(Index j, Index system) { return &values_[(j * kSystems + system) * stride_]; }

  void subtract_earlier_columns(Index j) {
    for (Index row = j / kLanes * kLanes; row < stride_; row += kLanes) {
      hn::Vec<Tag> sums[kSystems];
      HWY_UNROLL(3)
      for (Index n = 0; n < kSystems; ++n) sums[n] = hn::LoadU(kTag, column(j, n) + row);
      for (Index k = 0; k < j; ++k) {
        HWY_UNROLL(3)
        for (Index n = 0; n < kSystems; ++n) {
          sums[n] = hn::NegMulAdd(hn::LoadU(kTag, column(k, n) + row),
                                  hn::Set(kTag, column(k, n)[j]), sums[n]);
        }
      }
      const auto is_above = hn::FirstN(kTag, std::max<Index>(j - row, 0));
      HWY_UNROLL(3)
      for (Index n = 0; n < kSystems; ++n) {
        hn::StoreU(hn::IfThenZeroElse(is_above, sums[n]), kTag, column(j, n) + row);
      }
    }
  }

  // Only rounding can take a pivot below the ridge.
  void normalise(Index j, Index system, float ridge) {
    float* values = column(j, system);
    const float reciprocal = 1 / std::sqrt(std::max(values[j], ridge));
    reciprocals_[j * kSystems + system] = reciprocal;
    const auto scale = hn::Set(kTag, reciprocal);
    for (Index row = j / kLanes * kLanes; row < stride_; row += kLanes) {
      hn::StoreU(hn::LoadU(kTag, values + row) * scale, kTag, values + row);
    }
  }

  Index size_;
  Index stride_;
  std::vector<float> values_;
  std::vector<float> reciprocals_;  // of the diagonals
};

// D holds the differences dₖ in the target's observed cells, scaled by cₖ = 1 / |dₖ|. Up to a
// factor, the weights are then c ⊙ (D'D + r I)^-1 c. Below D lies c', so that one product gives D
// D' and D c.
class LocalSystem {
 public:
  explicit LocalSystem(const Neighbourhood& near)
      : count_(std::ssize(near.neighbours)),
        seen_(std::count_if(near.weights, near.weights + near.rows, [](float w) { return w > 0; })),
        height_(in_whole_vectors(seen_ + 1)),
        width_(in_whole_vectors(count_)),
        differences_(height_ * width_ + kLanes),
        nearness_(width_) {
    gather(near);
    normalise();
  }

  // A column for each ridge, padded to whole vectors.
  [[nodiscard]] std::vector<float> weights(const Ridges& ridges) const {
    std::vector<float> all = seen_ < count_ ? solve_by_rows(ridges) : solve_by_columns(ridges);
    for (Index system = 0; system < kSystems; ++system) {
      for (Index k = 0; k < count_; ++k) all[system * width_ + k] *= nearness_[k];
    }
    return all;
  }

 private:
  // Leaves the squared lengths in `nearness_`.
  void gather(const Neighbourhood& near) {
    std::vector<float> roots(near.rows);
    for (Index row = 0; row < near.rows; row += kLanes) {
      hn::StoreU(hn::Sqrt(hn::LoadU(kTag, near.weights + row)), kTag, &roots[row]);
    }
    for (Index k = 0; k < count_; ++k) {
      const float* neighbour = near.columns + near.neighbours[k] * near.rows;
      float* end = &differences_[k * height_];
      auto squares = hn::Zero(kTag);
      for (Index row = 0; row < near.rows; row += kLanes) {
        const auto root = hn::LoadU(kTag, &roots[row]);
        const auto is_seen = root > hn::Zero(kTag);
        const auto d =
            (hn::LoadU(kTag, neighbour + row) - hn::LoadU(kTag, near.target + row)) * root;
        squares = hn::MulAdd(d, d, squares);
        hn::StoreU(hn::Compress(d, is_seen), kTag, end);
        end += hn::CountTrue(kTag, is_seen);
      }
      hn::StoreU(hn::IfThenElseZero(hn::FirstN(kTag, 1), hn::Set(kTag, 1)), kTag, end);
      nearness_[k] = sum_of_lanes(kTag, squares);
    }
  }

  void normalise() {
    const float mean = std::reduce(nearness_.begin(), nearness_.end()) / static_cast<float>(count_);
    for (Index k = 0; k < width_; k += kLanes) {
      const auto squares =
          hn::Max(hn::LoadU(kTag, &nearness_[k]), hn::Set(kTag, kTwinDistance * mean + 1e-20F));
      hn::StoreU(hn::Set(kTag, 1) / hn::Sqrt(squares), kTag, &nearness_[k]);
    }
    for (Index k = 0; k < count_; ++k) {
      const auto scale = hn::Set(kTag, nearness_[k]);
      for (Index at = k * height_; at < (k + 1) * height_; at += kLanes) {
        hn::StoreU(hn::LoadU(kTag, &differences_[at]) * scale, kTag, &differences_[at]);
      }
    }
  }

  [[nodiscard]] StridedMatrix<float> d() const { return {differences_.data(), 1, height_}; }
  [[nodiscard]] StridedMatrix<float> d_transposed() const {
    return {differences_.data(), height_, 1};
  }

  [[nodiscard]] std::vector<float> solve_by_columns(const Ridges& ridges) const {
    std::vector<float> gram(width_ * width_);
    store_product({d_transposed(), d(), width_, seen_, count_, true}, gram.data());
    return RidgeFactors(gram.data(), width_, {nearness_.data(), 1, 0}, count_, ridges).solutions();
  }

  // Woodbury's identity: r (D'D + r I)^-1 c = c − D' (D D' + r I)^-1 D c.
  [[nodiscard]] std::vector<float> solve_by_rows(const Ridges& ridges) const {
    std::vector<float> gram(height_ * height_);
    store_product({d(), d_transposed(), height_, count_, seen_, true}, gram.data());
    const std::vector<float> x =
        RidgeFactors(gram.data(), height_, {&gram[seen_], height_, 0}, seen_, ridges).solutions();
    const Index length = std::ssize(x) / kSystems;
    std::vector<float> all(kSystems * width_);
    for (Index k = 0; k < count_; ++k) {
      hn::Vec<Tag> sums[kSystems];
      for (auto& sum : sums) sum = hn::Zero(kTag);
      for (Index row = 0; row < length; row += kLanes) {
        const auto values = hn::LoadU(kTag, &differences_[k * height_ + row]);
        HWY_UNROLL(3)
        for (Index n = 0; n < kSystems; ++n) {
          sums[n] = hn::MulAdd(values, hn::LoadU(kTag, &x[n * length + row]), sums[n]);
        }
      }
      HWY_UNROLL(3)
      for (Index n = 0; n < kSystems; ++n)
        all[n * width_ + k] = nearness_[k] - sum_of_lanes(kTag, sums[n]);
    }
    return all;
  }

  Index count_;
  Index seen_;
  Index height_;
  Index width_;
  std::vector<float> differences_;
  std::vector<float> nearness_;
};

}  // namespace

std::vector<int> nearest_lanes(std::span<const float> distances, Index count) {
  return Shortlist(distances).nearest(count);
}

void mix_lanes(const Neighbourhood& near, const Ridges& ridges, float* mixes) {
  const std::vector<float> weights = LocalSystem(near).weights(ridges);
  const Index count = std::ssize(near.neighbours);
  const Index width = in_whole_vectors(count);
  Ridges totals;
  for (Index n = 0; n < kSystems; ++n) {
    totals[n] = std::reduce(&weights[n * width], &weights[n * width] + count);
  }
  for (Index row = 0; row < near.rows; row += kLanes) {
    hn::Vec<Tag> sums[kSystems];
    for (auto& sum : sums) sum = hn::Zero(kTag);
    for (Index k = 0; k < count; ++k) {
      const auto values = hn::LoadU(kTag, near.columns + near.neighbours[k] * near.rows + row);
      HWY_UNROLL(3)
      for (Index n = 0; n < kSystems; ++n) {
        sums[n] = hn::MulAdd(values, hn::Set(kTag, weights[n * width + k]), sums[n]);
      }
    }
    HWY_UNROLL(3)
    for (Index n = 0; n < kSystems; ++n) {
      if (!(totals[n] > 0)) continue;
      hn::StoreU(sums[n] / hn::Set(kTag, totals[n]), kTag, mixes + n * near.rows + row);
    }
  }
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(nearest_lanes);
HWY_EXPORT(mix_lanes);

std::vector<int> nearest_places(std::span<const float> distances, std::ptrdiff_t count) {
  return HWY_DYNAMIC_DISPATCH(nearest_lanes)(distances, count);
}

void mix_neighbours(const Neighbourhood& near, const Ridges& ridges, float* mixes) {
  HWY_DYNAMIC_DISPATCH(mix_lanes)(near, ridges, mixes);
}

}  // namespace stemfill
#endif
