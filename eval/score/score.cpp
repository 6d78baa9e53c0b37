#include "stemfill/eval/score/score.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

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
    const auto twin = std::ranges::find(
        stems, lower_case(name), [](const NamedStem& stem) { return lower_case(stem.name); });
    if (twin != stems.end() && pairing == Pairing::kName) {
      throw Error("{} and {} have the same name, so neither can be paired by it; rename one",
                  sources[twin - stems.begin()]->name(), source->name());
    }
    stems.push_back({name, Excerpt({source}, {0, length}), {std::ssize(stems)}});
  }
  return stems;
}

/// One search for all systems and the baseline, whose lags come last.
std::vector<Index> lags_of(std::span<const ScoreInputs> systems, const AudioShape& shape) {
  Signals signals;
  const auto add = [&](std::vector<Excerpt>& excerpts, const AudioSources& sources) {
    for (const AudioSource* source : sources) excerpts.push_back({{source}, {0, shape.length}});
  };
  add(signals.references, systems.front().references);
  for (const ScoreInputs& system : systems) add(signals.estimates, system.estimates);
  add(signals.estimates, baseline_of(systems.front()));
  return find_lags(signals, shape.rate);
}

void apply_lags(std::span<const Index> lags, NamedStems& stems, const AudioSources& sources,
                LagPolicy policy, ScoreSummary& summary) {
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

/// All that is known before the audio is read.
ScoreSummary planned_summary(const ScoreInputs& inputs, ScoreOptions options) {
  check_counts(inputs, options);
  ScoreSummary summary;
  summary.shape = scored_shape(inputs, summary.notes);
  options.variant = summary.variant = options.variant.value_or(
      summary.shape.channels == 1 ? ScoreVariant::kSources : ScoreVariant::kImages);
  summary.metrics = metrics_of(options);
  summary.is_median =
      summary.variant == ScoreVariant::kMuseval || options.window || options.hop || options.refit;
  if (summary.is_median || options.curves) summary.windows = windows_of(options, summary.shape);
  return summary;
}

/// The scenarios of all systems, in groups that can share their work.
class ScenarioGroups {
 public:
  void add(const Scenario& whole, Pairing pairing, ScoreSummary& summary) {
    if (pairing != Pairing::kName) return enter({whole, &summary});
    for (Scenario& scenario : split_by_names(whole)) {
      if (summary.variant == ScoreVariant::kMuseval) {
        for (const std::string& name : drop_unestimated(scenario)) {
          summary.notes.push_back(
              fmt::format("the reference {} has no estimate and is left out, as in museval", name));
        }
      }
      enter({std::move(scenario), &summary});
    }
  }

  void run(const ScoreOptions& options, const Progress& progress) {
    // A duet's results replace those of the whole.
    std::ranges::stable_partition(
        groups_, [](const auto& group) { return !group.front().scenario.is_duet; });
    for (Index index = 0; const std::vector<Entry>& group : groups_) {
      compare(group, options, progress.step(index++, std::ssize(groups_)));
    }
  }

 private:
  void enter(Entry entry) {
    const auto group = std::ranges::find_if(groups_, [&](const std::vector<Entry>& entries) {
      return can_share_work(entries.front().scenario, entry.scenario);
    });
    (group == groups_.end() ? groups_.emplace_back() : *group).push_back(std::move(entry));
  }

  std::vector<std::vector<Entry>> groups_;
};

}  // namespace

std::vector<ScoreSummary> score_systems(std::span<const ScoreInputs> systems,
                                        const ScoreOptions& options, const Progress& progress) {
  validate(options);
  std::vector<ScoreSummary> summaries;
  for (const ScoreInputs& system : systems) {
    const ScoreInputs& first = systems.front();
    if (system.references != first.references || system.baseline != first.baseline ||
        system.mixture != first.mixture) {
      throw UsageError("the systems must have the same references, baseline and mixture");
    }
    summaries.push_back(planned_summary(system, options));
  }
  if (systems.empty()) return summaries;
  ScoreOptions settled = options;
  settled.variant = summaries.front().variant;
  const AudioShape shape = summaries.front().shape;
  std::vector<Index> lags;
  if (options.lag != LagPolicy::kIgnore) lags = lags_of(systems, shape);

  ScenarioGroups groups;
  for (std::size_t system = 0, first_lag = 0; system < systems.size(); ++system) {
    const ScoreInputs& inputs = systems[system];
    const AudioSources baseline = baseline_of(inputs);
    const auto stems_of = [&](const AudioSources& sources) {
      return named_stems(sources, shape.length, options.pairing);
    };
    Scenario whole{stems_of(inputs.references), stems_of(inputs.estimates), stems_of(baseline),
                   inputs.mixture != nullptr};
    if (!lags.empty()) {
      apply_lags(std::span(lags).subspan(first_lag), whole.estimates, inputs.estimates, options.lag,
                 summaries[system]);
      apply_lags(std::span(lags).last(baseline.size()), whole.baseline, baseline, options.lag,
                 summaries[system]);
      first_lag += inputs.estimates.size();
    }
    groups.add(whole, options.pairing, summaries[system]);
  }
  groups.run(settled, progress);

  for (ScoreSummary& summary : summaries) {
    if (summary.stems.empty()) {
      throw Error(
          "no estimate is named after a reference or resembles one; use `pairing=best` to score "
          "them anyway");
    }
    if (options.pairing == Pairing::kName) std::ranges::sort(summary.stems, {}, &StemScores::name);
    note_undefined(summary);
  }
  progress(1.0);
  return summaries;
}

ScoreSummary score(const ScoreInputs& inputs, const ScoreOptions& options,
                   const Progress& progress) {
  return std::move(score_systems({&inputs, 1}, options, progress).front());
}

}  // namespace stemfill
