#pragma once

// An estimator keeps its tuned constants in one struct, each with its meaning and unit:
//
//   struct DeclipTuning {
//     /// The length of a gradient step, in units of the safe one.
//     float stride = tunable("repair.declip.stride", 2.8F, 1, 4);
//   };
//   inline const DeclipTuning kDeclip;
//
// In the library a constant is just its value. The program stemfill-tunable links another
// tuned_value(), through which `python -m eval.quality.tune` lists, sets and ablates them.

#include <string_view>
#include <type_traits>

namespace stemfill {

struct TunedConstant {
  std::string_view name;  ///< "JOB.ESTIMATOR.CONSTANT"
  double value;
  double low;  ///< the range to search
  double high;
  bool is_whole;
};

double tuned_value(const TunedConstant& constant) noexcept;

template <class Number>
Number tunable(std::string_view name, Number value, double low, double high) noexcept {
  return static_cast<Number>(
      tuned_value({name, static_cast<double>(value), low, high, std::is_integral_v<Number>}));
}

}  // namespace stemfill
