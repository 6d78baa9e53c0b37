#include "score/options.h"

#include "core/numbers.h"

namespace stemfill {
namespace {

constexpr Index kMaxFilterLength = 16384;
constexpr double kLongestDuration = 1e12;

Option& declare_duration(OptionTable& table, const std::string& name,
                         std::optional<Duration>& target, std::string help) {
  return table.custom(name, "LENGTH", std::move(help), [&target, name](const std::string& text) {
    target = Duration::parse(text, "`" + name + "`");
  });
}

}  // namespace

void declare_options(ScoreOptions& options, OptionTable& table) {
  table.choice("variant", options.variant, kScoreVariantNames, "the kind of BSS-Eval")
      .by_default("sources for mono, otherwise images");
  table.choice("pairing", options.pairing, kPairingNames,
               "which estimate is whose; best is by SIR, as for names that say nothing");
  table.choice("lag", options.lag, kLagPolicyNames, "for an estimate that is late or early");
  declare_duration(table, "window_size", options.window,
                   "take the median over windows of so many samples, or seconds as in 2s")
      .by_default("1s for museval");
  declare_duration(table, "hop", options.hop, "from one window to the next")
      .by_default("the window");
  table.flag("keep_windows", options.keep_windows,
             "where one stem is silent, still score the others");
  table.flag("sdr_only", options.sdr_only, "only SDR and SI-SDR, which is faster");

  table.number("filter_length", "N", options.filter_length, "taps of the distortion filters")
      .within({1, kMaxFilterLength})
      .research();
  table.flag("refit", options.refit, "fit the filters in each window, as BSS-Eval v3 does")
      .research();
}

Duration Duration::parse(std::string_view text, std::string_view option) {
  if (const auto count = parse_number<Index>(text)) return samples(*count);
  if (text.ends_with('s')) {
    if (const auto count = parse_number<double>(text.substr(0, text.size() - 1)))
      return seconds(*count);
  }
  throw UsageError("{} is '{}', but must be whole samples such as 44100, or seconds such as 1.5s",
                   option, text);
}

void validate(const ScoreOptions& options) {
  check_limits(options);
  for (const auto& [name, duration] :
       {std::pair("`window_size`", options.window), std::pair("`hop`", options.hop)}) {
    if (duration)
      require_range(name, duration->value, duration->in_seconds ? 1e-6 : 1, kLongestDuration);
  }
  if (options.pairing == Pairing::kBestPerWindow && !options.refit) {
    throw UsageError("`pairing=best-per-window` needs filters for each window; add `refit`");
  }
}

}  // namespace stemfill
