#include "factor/options.h"

namespace stemfill {

void declare_options(NmfOptions& options, OptionTable& table) {
  table.number("rank", "N", options.rank, "components").within(kRankLimits);
  table.number("iterations", "N", options.iterations, "the most updates").within(kIterationLimits);
  table
      .number("tolerance", "SHARE", options.tolerance,
              "stop when ten updates lower the cost by less than this share; 0 runs them all")
      .within(kToleranceLimits);
  table.number("restarts", "N", options.restarts, "random starts, of which the best is kept")
      .within(kRestartLimits);
  table.number("seed", "N", options.seed, "the random seed");
  table
      .number("penalty", "WEIGHT", options.penalty_weight,
              "the weight of l1, cosine or else a ridge, for the data scaled to a mean of 1")
      .within(kPenaltyLimits);
  table.number("nu", "NU", options.degrees_of_freedom, "degrees of freedom of `method=t`")
      .within(kNuLimits);
  table
      .number("anneal_from", "NU", options.anneal_from,
              "move the degrees of freedom from this to `nu` over half of the iterations")
      .within(kNuLimits);
  table.number("fixed_bases", "N", options.fixed_bases,
               "this many leading bases keep their starting values");
}

void declare_options(FactorizeOptions& options, OptionTable& table) {
  table.choice("method", options.method, kNmfMethodNames,
               "the divergence; l1 and cosine are KL with that penalty");
  declare_options(options.settings, table);
}

NmfOptions FactorizeOptions::nmf() const {
  const NmfOptions named = nmf_options_for(method);
  NmfOptions options = settings;
  options.divergence = named.divergence;
  options.penalty = named.penalty;
  return options;
}

void NmfOptions::validate() const {
  check_limits(*this);
  require_range("`fixed_bases`", fixed_bases, 0, rank);
  if ((penalty == Penalty::kL1 || penalty == Penalty::kCosine) && divergence != Divergence::kKl) {
    throw UsageError("the l1 and cosine penalties go with the KL divergence only");
  }
}

}  // namespace stemfill
