#pragma once

#include "separate/splitter.h"

namespace stemfill {

/// Separation by SteadyNoise, if the options name no model and the examples of all stems but one
/// are of steady noise. Otherwise there is no result. With `keeps_stft` the request's STFT replaces
/// the filter's own two.
std::optional<Splitter> learn_noise(const SeparationRequest& request, bool keeps_stft,
                                    SeparationSummary& summary);

}  // namespace stemfill
