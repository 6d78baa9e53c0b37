#include "stemfill/eval/score/score.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "score/comparison.h"
#include "score/lag.h"

namespace stemfill {
namespace {

constexpr Index kMaxScoredChannels = 128;  // of all references, and of all estimates
constexpr Index kMaxUnknowns = 65536;      // reference channels x taps
constexpr Index kMaxWindows = 200000;
// The longest STFT window, by which a separator's output can differ from its input.
constexpr Index kLengthSlack = 16384;

Index samples_in(const Duration& duration, int rate, std::string_view option) {
  const double samples = duration.in_seconds ? duration.value * rate + 1e-6 : duration.value;
  if (samples < 1) throw UsageError("{} is shorter than a sample at {} Hz", option, rate);
  return static_cast<Index>(samples);
}

std::vector<Interval> windows_of(const ScoreOptions& options, const AudioShape& shape) {
  const Index window =
      samples_in(options.window.value_or(Duration::seconds(1)), shape.rate, "`window_size`");
  if (window >= shape.length) return {{0, shape.length}};
  const Index hop = options.hop ? samples_in(*options.hop, shape.rate, "`hop`") : window;
  const Index count = (shape.length - window) / hop + 1;
  if (count > kMaxWindows) {
    throw Error("a hop of {} samples makes {} windows, but the limit is {}; use a longer one", hop,
                count, kMaxWindows);
  }
  std::vector<Interval> windows;
  for (Index index = 0; index < count; ++index)
    windows.push_back({index * hop, index * hop + window});
  return windows;
}

std::vector<Metric> metrics_of(const ScoreOptions& options) {
  using enum Metric;
  if (options.sdr_only) return {kSdr, kSiSdr};
  if (options.variant == ScoreVariant::kSources) return {kSdr, kSir, kSar, kSiSdr};
  return {kSdr, kIsr, kSir, kSar, kSiSdr};
}

AudioSources baseline_of(const ScoreInputs& inputs) {
  return inputs.mixture != nullptr ? AudioSources{inputs.mixture} : inputs.baseline;
}

void check_counts(const ScoreInputs& inputs, const ScoreOptions& options) {
  if (inputs.references.empty() || inputs.estimates.empty()) {
    throw UsageError("at least one reference and one estimate are needed");
  }
  if (inputs.mixture != nullptr && !inputs.baseline.empty()) {
    throw UsageError("give either a baseline or a mixture, not both");
  }
  const bool is_one_to_one =
      options.pairing == Pairing::kOrder || options.pairing == Pairing::kBestPerWindow;
  for (const AudioSources* stems : {&inputs.references, &inputs.estimates, &inputs.baseline}) {
    if (stems->empty()) continue;
    if (is_one_to_one && stems->size() != inputs.references.size()) {
      throw Error("there are {} references but {} stems to score, and pairing '{}' needs as many",
                  inputs.references.size(), stems->size(), name_of(kPairingNames, options.pairing));
    }
    const Index channels = std::ssize(*stems) * stems->front()->shape().channels;
    if (channels > kMaxScoredChannels || channels * options.filter_length > kMaxUnknowns) {
      throw Error(
          "the stems have {} channels in all, but the limit is {} with filters of {} taps; score "
          "fewer at once, or use shorter filters",
          channels, std::min(kMaxScoredChannels, kMaxUnknowns / options.filter_length),
          options.filter_length);
    }
  }
}

/// That of the longest reference, once every input is known to be near it.
AudioShape scored_shape(const ScoreInputs& inputs, std::vector<std::string>& notes) {
  AudioSources all = inputs.references;
  for (const AudioSources& more : {inputs.estimates, baseline_of(inputs)}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  const AudioShape shape = common_shape(inputs.references, std::numeric_limits<Index>::max());
  common_shape(all, std::min(kLengthSlack, shape.length / 4));
  for (const AudioSource* source : all) {
    if (const Index excess = source->shape().length - shape.length; excess != 0) {
      notes.push_back(fmt::format("{} is {} sample(s) too {}", source->name(), std::abs(excess),
                                  excess > 0 ? "long and was cut" : "short and was padded"));
    }
  }
  return shape;
}

NamedStems named_stems(const AudioSources& sources, Index length, Pairing pairing) {
  NamedStems stems;
  for (const AudioSource* source : sources) {
    const std::string name = stem_name(*source);
    if (const auto twin = find_stem(stems, name); twin && pairing == Pairing::kName) {
      throw Error("{} and {} have the same name, so neither can be paired by it; rename one",
                  sources[*twin]->name(), source->name());
    }
    stems.push_back({name, Excerpt({source}, {0, length}), {std::ssize(stems)}});
  }
  return stems;
}

void check_lags(const NamedStems& references, NamedStems& stems, const AudioSources& sources,
                LagPolicy policy, ScoreSummary& summary) {
  if (policy == LagPolicy::kIgnore || stems.empty()) return;
  Signals signals;
  for (const NamedStem& stem : references) signals.references.push_back(stem.audio);
  for (const NamedStem& stem : stems) signals.estimates.push_back(stem.audio);
  const std::vector<Index> lags = find_lags(signals, summary.shape.rate);
  for (std::size_t index = 0; index < stems.size(); ++index) {
    const Index lag = stems[index].lag = lags[index];
    if (lag == 0) continue;
    const bool aligns = policy == LagPolicy::kAlign;
    if (aligns) stems[index].audio = stems[index].audio.cut({lag, lag + summary.shape.length});
    summary.notes.push_back(fmt::format(
        "{} is {} sample(s) {}{}", sources[index]->name(), std::abs(lag),
        lag > 0 ? "late" : "early",
        aligns ? " and was aligned" : ", which lowers its scores; use `lag=align` to undo that"));
  }
}

void note_undefined(ScoreSummary& summary) {
  for (const StemScores& stem : summary.stems) {
    std::map<std::string, std::vector<std::string_view>> labels;
    for (const auto& [metric, reason] : stem.estimate.reasons) {
      labels[reason].push_back(label_of(metric));
    }
    for (const auto& [reason, metrics] : labels) {
      summary.notes.push_back(
          fmt::format("{} of {} undefined: {}", fmt::join(metrics, ", "), stem.name, reason));
    }
  }
}

}  // namespace

ScoreSummary score(const ScoreInputs& inputs, const ScoreOptions& options,
                   const Progress& progress) {
  validate(options);
  check_counts(inputs, options);
  ScoreSummary summary;
  summary.shape = scored_shape(inputs, summary.notes);
  summary.variant = options.variant.value_or(summary.shape.channels == 1 ? ScoreVariant::kSources
                                                                         : ScoreVariant::kImages);
  ScoreOptions settled = options;
  settled.variant = summary.variant;
  summary.metrics = metrics_of(settled);
  summary.is_median =
      summary.variant == ScoreVariant::kMuseval || options.window || options.hop || options.refit;
  if (summary.is_median || options.curves) summary.windows = windows_of(options, summary.shape);

  const auto stems_of = [&](const AudioSources& sources) {
    return named_stems(sources, summary.shape.length, options.pairing);
  };
  Scenario whole{stems_of(inputs.references), stems_of(inputs.estimates),
                 stems_of(baseline_of(inputs)), inputs.mixture != nullptr};
  check_lags(whole.references, whole.estimates, inputs.estimates, options.lag, summary);
  check_lags(whole.references, whole.baseline, baseline_of(inputs), options.lag, summary);

  const bool by_name = options.pairing == Pairing::kName;
  std::vector<Scenario> scenarios = by_name ? split_by_names(whole) : std::vector{whole};
  for (Index index = 0; Scenario & scenario : scenarios) {
    if (by_name && summary.variant == ScoreVariant::kMuseval) {
      for (const std::string& name : drop_unestimated(scenario)) {
        summary.notes.push_back(
            fmt::format("the reference {} has no estimate and is left out, as in museval", name));
      }
    }
    compare(scenario, settled, summary, progress.step(index++, std::ssize(scenarios)));
  }
  if (by_name) std::ranges::sort(summary.stems, {}, &StemScores::name);
  note_undefined(summary);
  progress(1.0);
  return summary;
}

}  // namespace stemfill
