#pragma once

#include "core/options.h"
#include "stemfill/factor/method.h"

namespace stemfill {

// The limits of every job that passes these options on to NMF.
constexpr Limits kRankLimits{1, kMaxRank};
constexpr Limits kIterationLimits{1, kMaxIterations};
constexpr Limits kToleranceLimits{0, 1};
constexpr Limits kRestartLimits{1, kMaxRestarts};
constexpr Limits kPenaltyLimits{0, 1e12};
constexpr Limits kNuLimits{1e-3, 1e9};

/// One NMF as users ask for it: a method's name stands for its divergence and penalty.
struct FactorizeOptions {
  Method method = Method::kKl;
  NmfOptions settings;

  /// The settings, with the method's divergence and penalty.
  [[nodiscard]] NmfOptions nmf() const;
};

void declare_options(NmfOptions& options, OptionTable& table);
void declare_options(FactorizeOptions& options, OptionTable& table);

}  // namespace stemfill
