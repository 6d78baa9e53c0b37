#include "factor/matrix/options.h"

#include "factor/options.h"

namespace stemfill {

void declare_options(MatrixOptions& options, OptionTable& table) {
  table.flag("zeros_missing", options.zeros_are_missing, "fill zeros too");
  table.flag("whole_numbers", options.whole_numbers,
             "fill the columns that hold only whole numbers with whole numbers");

  ModelRequest& model = options.model;
  table
      .choice("method", model.method, kNmfMethodNames,
              "this NMF alone; with `rank` too, the fit is exact: nothing is tuned")
      .by_default("chosen and blended")
      .research();
  table.number("rank", "N", model.rank, "components")
      .within(kRankLimits)
      .by_default("chosen")
      .research();
  table.number("penalty", "WEIGHT", model.penalty, "the weight of l1, cosine or the ridge")
      .within(kPenaltyLimits)
      .by_default("chosen; none if exact")
      .research();
  table.number("iterations", "N", model.iterations, "the most updates")
      .within(kIterationLimits)
      .by_default(fmt::format("{}; {} if exact", kTunedMatrixIterations, kExactMatrixIterations))
      .research();
  table
      .number("tolerance", "SHARE", model.tolerance,
              "stop when ten updates lower the cost by less than this share; 0 runs them all")
      .within(kToleranceLimits)
      .by_default(fmt::format("{}; 0 for l1 and cosine; {} if exact", kTunedMatrixTolerance,
                              kExactMatrixTolerance))
      .research();
  table.number("restarts", "N", model.restarts, "fits to average or, if exact, to keep the best of")
      .within(kRestartLimits)
      .by_default(
          fmt::format("{}; 1 if exact or only the start of a regression", kAveragedMatrixFits))
      .research();
  table.number("nu", "NU", model.degrees_of_freedom, "degrees of freedom of `method=t`")
      .within(kNuLimits)
      .by_default(fmt::format("{}", NmfOptions().degrees_of_freedom))
      .research();
  table.number("seed", "N", model.seed, "of the random starts and the held-out cells").research();
}

}  // namespace stemfill
