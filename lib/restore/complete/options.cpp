#include "restore/complete/options.h"

#include <algorithm>

#include "factor/options.h"
#include "restore/complete/stft_search.h"
#include "restore/complete/thesis_fill.h"
#include "spectral/options.h"

namespace stemfill {

void declare_options(CompleteOptions& options, OptionTable& table) {
  table.flag("add_up", options.add_up,
             "share out all that the stems leave of the mixture, so that they sum to it exactly");
  table.flag("keep_soft", options.keep_soft, "leave stems without binary masks as they are");
  const std::string found = "found from the stems";
  declare_options(options.stft, table, {found, found, found, found, found});
  table.number("doubt", "X", options.doubt, "how far to distrust the masks; 0 for ideal ones")
      .within({0, 1})
      .by_default("estimated");

  const NmfOptions nmf;
  table
      .choice("method", options.method, kNmfMethodNames,
              "fill by plain masked NMF, as in Wake (2024), which may make stems worse")
      .by_default("posterior completion")
      .research();
  table.number("rank", "N", options.rank, "components for each stem")
      .within(kRankLimits)
      .by_default(fmt::format("{}; {} with a method", kPosteriorRank, kThesisRank))
      .research();
  table.number("iterations", "N", options.iterations, "rounds, or a method's updates")
      .within(kIterationLimits)
      .by_default(fmt::format("{}; {} with a method", kPosteriorRounds, nmf.iterations))
      .research();
  table.number("seed", "N", options.seed, "the random seed").research();
  table.number("penalty", "WEIGHT", options.penalty, "the weight of a method's penalty")
      .within(kPenaltyLimits)
      .by_default("the thesis's for l1 and cosine, otherwise none")
      .research();
  table
      .number("tolerance", "SHARE", options.tolerance,
              "stop a method when its cost falls by less than this share")
      .within(kToleranceLimits)
      .by_default("never")
      .research();
  table.number("restarts", "N", options.restarts, "a method's random starts")
      .within(kRestartLimits)
      .by_default(fmt::format("{}", nmf.restarts))
      .research();
  table.number("nu", "NU", options.degrees_of_freedom, "degrees of freedom of `method=t`")
      .within(kNuLimits)
      .by_default(fmt::format("{}", nmf.degrees_of_freedom))
      .research();
}

void CompleteOptions::validate() const {
  check_limits(*this);
  thesis_nmf(*this).validate();
  if (method && doubt) throw UsageError("`doubt` goes with the default method only");
  require_use_for_nu(degrees_of_freedom, method);
  if (!method && (penalty || tolerance || restarts)) {
    throw UsageError("`penalty`, `tolerance` and `restarts` go with a method, such as `method=l1`");
  }
  if (stft.size || stft.hop) {
    StftOptions whole = stft;
    if (!stft.size) {
      const Index hop = stft.hop.value_or(0);
      require_range("`hop`", static_cast<double>(hop), 1, kMaxWindowSize);
      if (hop < kSmallestSizeToSearch / kMaxRedundancy) {
        throw UsageError("a hop of {} needs `window_size` too", hop);
      }
      whole.size = std::clamp(hop, kMinWindowSize / 2, kMaxWindowSize / 2) * 2;
      whole.fft_size.reset();
    }
    std::ignore = whole.over({.window = Window::kHamming});
  }
}

}  // namespace stemfill
