#include "stemfill/separate/separation.h"

#include "core/numbers.h"

namespace stemfill {

Index parse_band(std::string_view text) {
  if (lower_case(text) == "full") return kFullBand;
  if (const auto bins = parse_number<Index>(text)) return *bins;
  throw UsageError("band is '{}', but must be a number of bins or 'full'", text);
}

void SeparationOptions::validate() const {
  if (sources) require_range("sources", *sources, 2, kMaxStems);
  if (rank) require_range("rank", *rank, sources.value_or(1), kMaxRank);
  if (band) require_range("band", static_cast<double>(*band), 1, kFullBand);
  if (sources && rest) throw UsageError("rest goes with examples, not with a number of sources");
  if ((band || free_activations) && !asks_for_psdtf()) {
    throw UsageError("{} goes with the methods psdtf and t-psdtf only",
                     band ? "band" : "free activations");
  }
  if ((degrees_of_freedom || anneal_from) && method != Method::kT && method != Method::kTPsdtf) {
    throw UsageError("degrees of freedom go with the methods t and t-psdtf only");
  }
  nmf(1, 1).validate();
  psdtf().validate();
}

bool SeparationOptions::asks_for_psdtf() const {
  if (!method) return band || free_activations;
  return method == Method::kPsdtf || method == Method::kTPsdtf;
}

NmfOptions SeparationOptions::nmf(int default_iterations, int default_restarts) const {
  NmfOptions options = nmf_options_for(method && !asks_for_psdtf() ? *method : Method::kKl);
  options.iterations = default_iterations;
  options.restarts = restarts.value_or(default_restarts);
  options.seed = seed;
  options.penalty_weight = penalty.value_or(0);
  options.keep_history = false;
  if (asks_for_psdtf()) return options;
  options.iterations = iterations.value_or(default_iterations);
  options.tolerance = tolerance;
  options.degrees_of_freedom = degrees_of_freedom.value_or(options.degrees_of_freedom);
  options.anneal_from = anneal_from;
  return options;
}

PsdtfOptions SeparationOptions::psdtf() const {
  // A frame has hundreds of values, so it takes this many to be as mild as 2 is for one bin.
  constexpr double kFrameDegreesOfFreedom = 1000;
  PsdtfOptions options;
  if (!asks_for_psdtf()) return options;
  options.iterations = iterations.value_or(options.iterations);
  options.tolerance = tolerance;
  options.free_activations = free_activations;
  if (method == Method::kTPsdtf) {
    options.degrees_of_freedom = degrees_of_freedom.value_or(kFrameDegreesOfFreedom);
    options.anneal_from = anneal_from;
  }
  return options;
}

}  // namespace stemfill
