#include "separate/options.h"

#include "core/numbers.h"
#include "factor/options.h"
#include "spectral/options.h"

namespace stemfill {
namespace {

Index parse_band(std::string_view text) {
  if (lower_case(text) == "full") return kFullBand;
  if (const auto bins = parse_number<Index>(text)) return *bins;
  throw UsageError("`band` is '{}', but must be a number of bins or 'full'", text);
}

}  // namespace

void declare_options(SeparationOptions& options, OptionTable& table) {
  table
      .number("max_reduction", "DB", options.max_reduction,
              "lower the noise by at most this much; 12 to 20 keeps a natural background")
      .within({0, 100})
      .by_default("no limit");
  table
      .number("sources", "N", options.sources,
              "find this many sources blind; give either this or examples")
      .within({2, kMaxStems});
  table.flag("rest", options.rest,
             "add a stem, rest, for what no example covers; with one example it is always there");
  table.flag("binary", options.binary, "give each bin to one stem, on the STFT that mask uses")
      .research();
  declare_options(options.stft, table,
                  {"sqrt-hann, or hann with examples", "64 to 93 ms", "a quarter of the window",
                   "0", std::nullopt, true});

  table.choice("method", options.method, kMethodNames, "one plain model")
      .by_default("the best for the mixture")
      .research();
  table
      .number("rank", "N", options.rank,
              "components in all, or for each example or microphone array's source")
      .within(kRankLimits)
      .by_default("chosen from the mixture")
      .research();
  table.number("iterations", "N", options.iterations, "updates of the method")
      .within(kIterationLimits)
      .by_default("enough for it")
      .research();
  table
      .number("tolerance", "SHARE", options.tolerance,
              "stop when the cost falls by less than this share; 0 runs every iteration")
      .within(kToleranceLimits)
      .research();
  table.number("restarts", "N", options.restarts, "starts of NMF, of which the best is kept")
      .within(kRestartLimits)
      .by_default("by the rank")
      .research();
  table.number("seed", "N", options.seed, "the random seed").research();
  table.number("penalty", "WEIGHT", options.penalty, "the weight of l1, cosine or the ridge")
      .within(kPenaltyLimits)
      .by_default("none; the cosine's is set from the mixture")
      .research();
  table
      .number("nu", "NU", options.degrees_of_freedom,
              "degrees of freedom of t, t-psdtf, fastmnmf and ilrma; 1 is Cauchy")
      .within(kNuLimits)
      .research();
  table
      .number("anneal_from", "NU", options.anneal_from,
              "move the degrees of freedom from this to `nu` over half of the iterations")
      .within(kNuLimits)
      .research();
  table
      .custom("band", "N|full", "PSDTF's block width in bins; full is the exact model",
              [&options](const std::string& text) { options.band = parse_band(text); })
      .research();
  table
      .flag("free_activations", options.free_activations,
            "let PSDTF update NMF's activations too, as in the papers")
      .research();
}

void SeparationOptions::validate() const {
  if (stft.fft_size) throw UsageError("separation takes no `fft_size`");
  check_limits(*this);
  if (rank && sources && !asks_for_array()) require_range("`rank`", *rank, *sources, kMaxRank);
  if (band) require_range("`band`", static_cast<double>(*band), 1, kFullBand);
  if (sources && rest) throw UsageError("`rest` goes with examples, not with `sources`");
  if (max_reduction && (sources || binary)) {
    throw UsageError("`max_reduction` goes with examples, and not with `{}`",
                     sources ? "sources" : "binary");
  }
  if ((band || free_activations) && !asks_for_psdtf()) {
    throw UsageError("{} goes with the methods psdtf and t-psdtf only",
                     band ? "`band`" : "`free_activations`");
  }
  if (asks_for_array()) {
    if (binary || penalty || anneal_from || tolerance > 0) {
      throw UsageError(
          "fastmnmf and ilrma take no `binary`, `penalty`, `anneal_from` or `tolerance`");
    }
    return;
  }
  if ((degrees_of_freedom || anneal_from) && method != Method::kT && method != Method::kTPsdtf) {
    throw UsageError(
        "`nu` and `anneal_from` go with the methods t and t-psdtf only, and `nu` with fastmnmf and "
        "ilrma too");
  }
  nmf(1, 1).validate();
  psdtf().validate();
}

bool SeparationOptions::asks_for_psdtf() const {
  if (!method) return band || free_activations;
  return method == Method::kPsdtf || method == Method::kTPsdtf;
}

bool SeparationOptions::asks_for_array() const {
  return method == Method::kFastMnmf || method == Method::kIlrma;
}

bool SeparationOptions::names_a_model() const { return method || penalty || asks_for_psdtf(); }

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
