#include "restore/complete/likelihood_kernel.h"

#include <algorithm>
#include <array>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "restore/complete/likelihood_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {
namespace {

// Minus the derivative of a bit's cost.
template <class Tag>
HWY_INLINE hn::Vec<Tag> shortfall(Tag tag, hn::Vec<Tag> margin) {
  return hn::Max(hn::Neg(margin), hn::Zero(tag));
}

// Calls `visit(bit, of_winner, of_loser)` for the bits of some bins, with `of(stem)` for each.
template <class Tag, class Of, class Visit>
HWY_INLINE void for_each_bit(Tag tag, const MaskFrame& frame, std::ptrdiff_t bin, const Of& of,
                             const Visit& visit) {
  const auto winner = hn::LoadU(tag, frame.winner + bin);
  const auto is_after = [&](std::ptrdiff_t stem)
                            HWY_ATTR { return winner > hn::Set(tag, static_cast<float>(stem)); };
  auto own = of(0);
  auto best = own;
  for (std::ptrdiff_t stem = 1; stem < frame.stems; ++stem) {
    best = hn::IfThenElse(is_after(stem - 1), of(stem), best);
  }
  for (std::ptrdiff_t stem = 0; stem + 1 < frame.stems; ++stem) {
    const auto next = of(stem + 1);
    visit(stem * frame.bins + bin, best, hn::IfThenElse(is_after(stem), own, next));
    own = next;
  }
}

template <class Tag>
HWY_INLINE ComplexVec<Tag> stem_value(Tag tag, const MaskFrame& frame, std::ptrdiff_t stem,
                                      std::ptrdiff_t bin) {
  return load_complex(tag, frame.values[stem * frame.stride] + bin);
}

}  // namespace

void model_bits_lanes(const MaskFrame& given, const BitModel& model, float* sharpness,
                      float* targets) {
  for_each_vector(given.bins, [=, frame = given](auto tag, std::ptrdiff_t bin) HWY_ATTR {
    const auto size = hn::LoadU(tag, model.magnitude + bin);
    auto last = load_complex(tag, frame.phase + bin) * size;
    auto total = hn::Set(tag, 1e-12F);
    for (std::ptrdiff_t stem = 0; stem + 1 < frame.stems; ++stem) {
      const auto own = stem_value(tag, frame, stem, bin);
      total = total + along(own, own);
      last = last - own;
    }
    total = total + along(last, last);
    const auto deviation = [&](std::ptrdiff_t stem) HWY_ATTR {
      return hn::Sqrt(hn::LoadU(tag, model.variances[stem] + bin));
    };
    for_each_bit(tag, frame, bin, deviation, [&](std::ptrdiff_t bit, auto a, auto b) HWY_ATTR {
      const auto uncertainty = (a + b) * (a + b);
      const auto power = hn::MulAdd(uncertainty, hn::Set(tag, 0.05F), total);
      const auto error = hn::Set(tag, model.softness) * power;
      const auto variance = hn::Set(tag, model.spread) * uncertainty +
                            error * (error / (size * size + hn::Set(tag, 0.05F) * power));
      const auto sigma = hn::Sqrt(variance);
      const auto sharp = hn::LoadU(tag, model.confidence + bin) / sigma;
      const auto target = hn::Min(hn::Set(tag, model.target_in_sigmas) * sigma,
                                  hn::Set(tag, model.target_in_mixtures) * size);
      hn::StoreU(sharp, tag, sharpness + bit);
      hn::StoreU(target * sharp, tag, targets + bit);
    });
  });
}

void measure_margins_lanes(const MaskFrame& given, const float* magnitude, const float* sharpness,
                           float* margins) {
  for_each_vector(given.bins, [=, frame = given](auto tag, std::ptrdiff_t bin) HWY_ATTR {
    const auto phase = load_complex(tag, frame.phase + bin);
    const auto size = magnitude != nullptr ? hn::LoadU(tag, magnitude + bin) : hn::Zero(tag);
    auto last = size;
    for (std::ptrdiff_t stem = 0; stem + 1 < frame.stems; ++stem) {
      last = last - along(stem_value(tag, frame, stem, bin), phase);
    }
    const auto part = [&](std::ptrdiff_t stem) HWY_ATTR {
      const auto own =
          stem + 1 < frame.stems ? along(stem_value(tag, frame, stem, bin), phase) : last;
      return hn::NegMulAdd(hn::Set(tag, frame.biases[stem] / 2), size, own);
    };
    for_each_bit(tag, frame, bin, part, [&](std::ptrdiff_t bit, auto won, auto lost) HWY_ATTR {
      hn::StoreU((won - lost) * hn::LoadU(tag, sharpness + bit), tag, margins + bit);
    });
  });
}

// Each bit raises the winner and lowers its loser, and the last stem moves against all others.
void likelihood_gradient_lanes(const MaskFrame& given, const float* sharpness, const float* margins,
                               float weight) {
  constexpr std::ptrdiff_t kMostBits = 64;
  for_each_vector(given.bins, [=, frame = given](auto tag, std::ptrdiff_t bin) HWY_ATTR {
    const std::ptrdiff_t last = frame.stems - 1;
    std::array<hn::Vec<decltype(tag)>, kMostBits> forces;  // NOLINT(*-member-init): filled below
    auto total = hn::Zero(tag);
    for (std::ptrdiff_t n = 0; n < last; ++n) {
      const std::ptrdiff_t bit = n * frame.bins + bin;
      forces[n] = shortfall(tag, hn::LoadU(tag, margins + bit)) * hn::LoadU(tag, sharpness + bit) *
                  hn::Set(tag, weight);
      total = total + forces[n];
    }
    const auto winner = hn::LoadU(tag, frame.winner + bin);
    const auto gradient = [&](std::ptrdiff_t stem) HWY_ATTR {
      const auto index = hn::Set(tag, static_cast<float>(stem));
      const auto lost = hn::IfThenElse(winner > index, forces[std::min(stem, last - 1)],
                                       forces[std::max<std::ptrdiff_t>(stem - 1, 0)]);
      return hn::IfThenElse(winner == index, hn::Neg(total), lost);
    };
    const auto phase = load_complex(tag, frame.phase + bin);
    const auto of_last = gradient(last);
    for (std::ptrdiff_t stem = 0; stem < last; ++stem) {
      store_complex(phase * (gradient(stem) - of_last), frame.values[stem * frame.stride] + bin);
    }
  });
}

LineDerivatives line_derivatives_lanes(const float* margins, const float* slopes,
                                       std::ptrdiff_t count, float step) {
  const hn::ScalableTag<float> whole;
  auto firsts = hn::Zero(whole);
  auto seconds = hn::Zero(whole);
  LineDerivatives sums;
  for_each_vector(count, [&](auto tag, std::ptrdiff_t n) HWY_ATTR {
    const auto slope = hn::LoadU(tag, slopes + n);
    const auto margin = hn::MulAdd(slope, hn::Set(tag, step), hn::LoadU(tag, margins + n));
    const auto first = shortfall(tag, margin) * slope;
    const auto second = hn::IfThenElseZero(margin < hn::Zero(tag), slope * slope);
    if constexpr (std::is_same_v<decltype(tag), hn::ScalableTag<float>>) {
      firsts = firsts + first;
      seconds = seconds + second;
    } else {
      sums = {sums.first - hn::GetLane(first), sums.second + hn::GetLane(second)};
    }
  });
  return {sums.first - sum_of_lanes(whole, firsts), sums.second + sum_of_lanes(whole, seconds)};
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(model_bits_lanes);
HWY_EXPORT(measure_margins_lanes);
HWY_EXPORT(likelihood_gradient_lanes);
HWY_EXPORT(line_derivatives_lanes);

void model_bits(const MaskFrame& frame, const BitModel& model, float* sharpness, float* targets) {
  HWY_DYNAMIC_DISPATCH(model_bits_lanes)(frame, model, sharpness, targets);
}

void measure_margins(const MaskFrame& frame, const float* magnitude, const float* sharpness,
                     float* margins) {
  HWY_DYNAMIC_DISPATCH(measure_margins_lanes)(frame, magnitude, sharpness, margins);
}

void likelihood_gradient(const MaskFrame& frame, const float* sharpness, const float* margins,
                         float weight) {
  HWY_DYNAMIC_DISPATCH(likelihood_gradient_lanes)(frame, sharpness, margins, weight);
}

LineDerivatives line_derivatives(const float* margins, const float* slopes, std::ptrdiff_t count,
                                 float step) {
  return HWY_DYNAMIC_DISPATCH(line_derivatives_lanes)(margins, slopes, count, step);
}

}  // namespace stemfill
#endif
