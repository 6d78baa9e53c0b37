#include "factor/nmf_kernel.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "factor/nmf_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "factor/panel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {
namespace {

using Tag = hn::ScalableTag<float>;
using Vec = hn::Vec<Tag>;

constexpr Tag kTag;
constexpr Index kVectors = 2;
constexpr Index kWidth = kVectors * kLanes;
// Columns whose terms wait in the first-level cache between the two products.
constexpr Index kStrip = 72;

// The strip of columns that begins at `first`.
NmfPanel strip_of(NmfPanel panel, Index first) {
  panel.length = std::min(kStrip, panel.length - first);
  panel.data += first * kWidth;
  if (panel.weights != nullptr) panel.weights += first * kWidth;
  panel.other += first * panel.rank;
  return panel;
}

// Gives `finish` each vector of the model, with the data there and their offset.
template <class Finish>
HWY_INLINE void for_each_model_vector(const NmfPanel& strip, const Finish& finish) {
  const float* data = strip.data;
  multiply_panel<kVectors>(strip.own, strip.rank, {strip.other, 1, strip.rank}, strip.length,
                           [&](Vec model, Index offset) HWY_ATTR {
                             finish(hn::LoadU(kTag, data + offset),
                                    model + hn::Set(kTag, kModelFloor), offset);
                           });
}

// sums += terms x other'
HWY_NOINLINE void add_product(const float* terms, const NmfPanel& strip, float* sums) {
  multiply_panel<kVectors>(terms, strip.length, {strip.other, strip.rank, 1}, strip.rank,
                           [=](Vec sum, Index offset) HWY_ATTR {
                             hn::StoreU(sum + hn::LoadU(kTag, sums + offset), kTag, sums + offset);
                           });
}

// Each cell's share of the gradient's two parts, before weighting. For KL, `below` is all ones.
template <Divergence Kind>
HWY_NOINLINE void compute_terms(const NmfPanel& strip, float* above, float* below) {
  const float freedom = strip.degrees_of_freedom;
  for_each_model_vector(strip, [=](Vec x, Vec y, Index offset) HWY_ATTR {
    if constexpr (Kind == Divergence::kKl) {
      hn::Store(x / y, kTag, above + offset);
    } else if constexpr (Kind == Divergence::kEuclidean) {
      hn::Store(x, kTag, above + offset);
      hn::Store(y, kTag, below + offset);
    } else {
      const Vec inverse = hn::Set(kTag, 1) / y;
      Vec ratio = x * inverse;
      if constexpr (Kind == Divergence::kStudentT) {
        ratio = hn::Set(kTag, 2 + freedom) * ratio / (ratio + ratio + hn::Set(kTag, freedom));
      }
      hn::Store(ratio * inverse, kTag, above + offset);
      hn::Store(inverse, kTag, below + offset);
    }
  });
}

void apply_weights(const NmfPanel& strip, float* terms) {
  if (strip.weights == nullptr) return;
  const float* weights = strip.weights;
  for (Index offset = 0, end = strip.length * kWidth; offset < end; offset += kLanes) {
    hn::Store(hn::Load(kTag, terms + offset) * hn::LoadU(kTag, weights + offset), kTag,
              terms + offset);
  }
}

void add_strip_gradient(const NmfPanel& strip, float* numerator, float* denominator) {
  HWY_ALIGN float above[kStrip * kWidth];
  HWY_ALIGN float below[kStrip * kWidth];
  switch (strip.divergence) {
    case Divergence::kKl:
      compute_terms<Divergence::kKl>(strip, above, below);
      break;
    case Divergence::kItakuraSaito:
      compute_terms<Divergence::kItakuraSaito>(strip, above, below);
      break;
    case Divergence::kStudentT:
      compute_terms<Divergence::kStudentT>(strip, above, below);
      break;
    case Divergence::kEuclidean:
      if (strip.weights == nullptr) return add_product(strip.data, strip, numerator);
      compute_terms<Divergence::kEuclidean>(strip, above, below);
      break;
  }
  apply_weights(strip, above);
  add_product(above, strip, numerator);
  if (strip.divergence != Divergence::kKl) {
    apply_weights(strip, below);
    add_product(below, strip, denominator);
  } else if (strip.weights != nullptr) {
    add_product(strip.weights, strip, denominator);
  }
}

// Majorisation-minimisation, so the cost cannot rise. With data X, weights M and Y = WH, the
// gradient in W is B - A, and H is updated as the W of the transposed problem:
//
//                  A                B             update
//   KL             (M X / Y) H^T    M H^T         W A / B        Wake (2024), (2.30) and (2.31)
//   Euclidean      (M X) H^T        (M Y) H^T     W A / B        Lee and Seung (2001)
//   Itakura-Saito  (M X / Y^2) H^T  (M / Y) H^T   W sqrt(A / B)  Fevotte and Idier (2011)
//
// Student's t is Itakura-Saito with (2 + nu) / (2 / Y + nu / X) for X (Yoshii, Itoyama and Goto,
// 2016). An L1 weight is added to B (Wake, (4.41)). A ridge r adds r W to B; then KL takes the
// positive root of r W'^2 + B W' = W A, and the exponent 1/2 becomes 1/3.
HWY_INLINE Vec step_of(const NmfRule& rule, Vec own, Vec above, Vec below) {
  constexpr float kTiny = 1e-30F;
  below += hn::Set(kTag, rule.l1 + kTiny);
  const Vec ridge = hn::Set(kTag, rule.ridge) * own;
  if (rule.divergence == Divergence::kKl && rule.ridge > 0) {
    return (above + above) / (below + hn::Sqrt(below * below + hn::Set(kTag, 4) * ridge * above));
  }
  const Vec ratio = above / (below + ridge);
  if (rule.divergence == Divergence::kKl || rule.divergence == Divergence::kEuclidean) return ratio;
  if (rule.ridge == 0) return hn::Sqrt(ratio);
  return hn::Exp(kTag, hn::Log(kTag, hn::Max(ratio, hn::Set(kTag, kTiny))) / hn::Set(kTag, 3));
}

HWY_INLINE Vec divergence_of(const NmfPanel& panel, Vec x, Vec y) {
  if (panel.divergence == Divergence::kEuclidean) return hn::Set(kTag, 0.5F) * (x - y) * (x - y);
  const Vec ratio = hn::Max(x / y, hn::Set(kTag, 1e-30F));
  const Vec log_ratio = hn::Log(kTag, ratio);
  if (panel.divergence == Divergence::kKl) return hn::MulAdd(x, log_ratio, y - x);
  const Vec excess = ratio - hn::Set(kTag, 1);
  if (panel.divergence == Divergence::kItakuraSaito) return excess - log_ratio;
  const Vec power = hn::Set(kTag, 1 + panel.degrees_of_freedom / 2);
  return hn::MulSub(power, hn::Log1p(kTag, excess / power), log_ratio);
}

}  // namespace

Index panel_width_lanes() { return kWidth; }

void add_gradient_lanes(const NmfPanel& panel, float* numerator, float* denominator) {
  for (Index first = 0; first < panel.length; first += kStrip) {
    add_strip_gradient(strip_of(panel, first), numerator, denominator);
  }
}

void apply_rule_lanes(NmfRule rule, Index rank, const float* numerator, const float* denominator,
                      float* own) {
  for (Index at = 0; at < rank * kWidth; at += kLanes) {
    const Vec old = hn::LoadU(kTag, own + at);
    const Vec step =
        step_of(rule, old, hn::LoadU(kTag, numerator + at), hn::LoadU(kTag, denominator + at));
    hn::StoreU(hn::Max(old * step, hn::Set(kTag, kFactorFloor)), kTag, own + at);
  }
}

double divergence_lanes(const NmfPanel& panel, Index rows) {
  HWY_ALIGN float model[kStrip * kWidth];
  HWY_ALIGN float costs[kStrip * kWidth];
  double total = 0;
  for (Index first = 0; first < panel.length; first += kStrip) {
    const NmfPanel strip = strip_of(panel, first);
    compute_terms<Divergence::kEuclidean>(strip, costs, model);  // the data and the model
    for (Index at = 0; at < strip.length * kWidth; at += kLanes) {
      const Vec x = hn::Load(kTag, costs + at);
      hn::Store(divergence_of(strip, x, hn::Load(kTag, model + at)), kTag, costs + at);
    }
    apply_weights(strip, costs);
    for (Index row = 0; row < rows; row += kLanes) {
      Vec sum = hn::Zero(kTag);
      for (Index at = row; at < strip.length * kWidth; at += kWidth) {
        sum += hn::Load(kTag, costs + at);
      }
      sum = hn::IfThenElseZero(hn::FirstN(kTag, rows - row), sum);
      total += sum_of_lanes(kTag, sum);
    }
  }
  return total;
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(panel_width_lanes);
HWY_EXPORT(add_gradient_lanes);
HWY_EXPORT(apply_rule_lanes);
HWY_EXPORT(divergence_lanes);

std::ptrdiff_t nmf_panel_width() { return HWY_DYNAMIC_DISPATCH(panel_width_lanes)(); }

void add_nmf_gradient(const NmfPanel& panel, float* numerator, float* denominator) {
  HWY_DYNAMIC_DISPATCH(add_gradient_lanes)(panel, numerator, denominator);
}

void apply_nmf_rule(const NmfRule& rule, std::ptrdiff_t rank, const float* numerator,
                    const float* denominator, float* own) {
  HWY_DYNAMIC_DISPATCH(apply_rule_lanes)(rule, rank, numerator, denominator, own);
}

double nmf_divergence(const NmfPanel& panel, std::ptrdiff_t rows) {
  return HWY_DYNAMIC_DISPATCH(divergence_lanes)(panel, rows);
}

}  // namespace stemfill
#endif
