#include "factor/matrix/ridge_kernel.h"

#include <algorithm>
#include <cmath>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "factor/matrix/ridge_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {
namespace {

using Count = std::ptrdiff_t;
constexpr hn::ScalableTag<float> kTag;
constexpr auto kLanes = static_cast<Count>(hn::MaxLanes(kTag));
constexpr Count kSystems = std::tuple_size_v<Ridges>;

// The Cholesky factors L of all the systems, found side by side so that their sums hide each
// other's latency. The target is a last row of each matrix, where it turns into L^-1 target.
class RidgeFactors {
 public:
  RidgeFactors(const float* gram, const float* target, Count size, const Ridges& ridges)
      : size_(size), stride_((size / kLanes + 1) * kLanes), values_(size * kSystems * stride_) {
    for (Count j = 0; j < size; ++j) {
      for (Count system = 0; system < kSystems; ++system) {
        std::copy(gram + j * size + j, gram + (j + 1) * size, column(j, system) + j);
        column(j, system)[j] += ridges[system];
        column(j, system)[size] = target[j];
      }
    }
    for (Count j = 0; j < size; ++j) {
      subtract_earlier_columns(j);
      for (Count system = 0; system < kSystems; ++system) normalise(j, system, ridges[system]);
    }
  }

  // x = L'^-1 (L^-1 target)
  void substitute(float* solutions) {
    std::vector<float> padded(kSystems * stride_);
    for (Count j = size_ - 1; j >= 0; --j) {
      for (Count system = 0; system < kSystems; ++system) {
        const float* factor = column(j, system);
        float* x = &padded[system * stride_];
        auto sum = hn::Zero(kTag);
        for (Count row = j / kLanes * kLanes; row < size_; row += kLanes) {
          sum = hn::MulAdd(hn::LoadU(kTag, factor + row), hn::LoadU(kTag, x + row), sum);
        }
        solutions[system * size_ + j] = x[j] =
            (factor[size_] - hn::GetLane(hn::SumOfLanes(kTag, sum))) / factor[j];
      }
    }
  }

 private:
  float* column(Count j, Count system) { return &values_[(j * kSystems + system) * stride_]; }

  void subtract_earlier_columns(Count j) {
    for (Count row = j / kLanes * kLanes; row < stride_; row += kLanes) {
      hn::Vec<hn::ScalableTag<float>> sums[kSystems];
      HWY_UNROLL(3)
      for (Count n = 0; n < kSystems; ++n) sums[n] = hn::LoadU(kTag, column(j, n) + row);
      for (Count k = 0; k < j; ++k) {
        HWY_UNROLL(3)
        for (Count n = 0; n < kSystems; ++n) {
          sums[n] = hn::NegMulAdd(hn::LoadU(kTag, column(k, n) + row),
                                  hn::Set(kTag, column(k, n)[j]), sums[n]);
        }
      }
      const auto is_above = hn::FirstN(kTag, std::max<Count>(j - row, 0));
      HWY_UNROLL(3)
      for (Count n = 0; n < kSystems; ++n) {
        hn::StoreU(hn::IfThenZeroElse(is_above, sums[n]), kTag, column(j, n) + row);
      }
    }
  }

  // Only rounding can take a pivot below the ridge.
  void normalise(Count j, Count system, float ridge) {
    float* values = column(j, system);
    const float root = std::sqrt(std::max(values[j], ridge));
    const auto scale = hn::Set(kTag, 1 / root);
    for (Count row = j / kLanes * kLanes; row < stride_; row += kLanes) {
      hn::StoreU(hn::LoadU(kTag, values + row) * scale, kTag, values + row);
    }
    values[j] = root;
  }

  Count size_;
  Count stride_;
  std::vector<float> values_;
};

}  // namespace

void solve_ridges_lanes(const float* gram, const float* target, std::ptrdiff_t size,
                        const Ridges& ridges, float* solutions) {
  RidgeFactors(gram, target, size, ridges).substitute(solutions);
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(solve_ridges_lanes);

void solve_ridges(const float* gram, const float* target, std::ptrdiff_t size, const Ridges& ridges,
                  float* solutions) {
  HWY_DYNAMIC_DISPATCH(solve_ridges_lanes)(gram, target, size, ridges, solutions);
}

}  // namespace stemfill
#endif
