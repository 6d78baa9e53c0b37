// Separation tries three models in turn, each in its folder: steady noise, sources in a room that
// an array of microphones tells apart, and factors of the spectrogram, which fit any recording.

#include "stemfill/separate/separation.h"

#include <algorithm>
#include <cmath>

#include "core/tunable.h"
#include "separate/array/learn_array.h"
#include "separate/excerpt.h"
#include "separate/factors/learn_factors.h"
#include "separate/noise/learn_noise.h"

namespace stemfill {
namespace {

struct StftTuning {
  /// The window is the power of two nearest to this many seconds.
  double window = tunable("separate.stft.window", 0.07, 0.02, 0.25);
};
const StftTuning kSeparationStft;

constexpr std::string_view kRestName = "rest";

StftSettings separation_stft(int rate, const SeparationOptions& options) {
  if (options.binary) return thesis_stft(rate);
  // PSDTF learns a window's leakage and undoes it, so it gains from a narrow main lobe.
  const Index size = window_size_near(kSeparationStft.window, rate);
  return {
      .window = options.sources ? Window::kSqrtHann : Window::kHann, .size = size, .hop = size / 4};
}

}  // namespace

std::string SeparationSummary::describe() const {
  if (hum_lines == 0) return "a model of steady noise";
  if (hum_lines) return fmt::format("a model of steady noise and {} line(s) of hum", *hum_lines);
  const std::string_view name = name_of(kMethodNames, method);
  if (models > 1) return fmt::format("{} {} models of up to rank {}", models, name, rank);
  return fmt::format("{} at rank {}{}", name, rank,
                     band ? fmt::format(" in blocks of {} bins", *band) : "");
}

Separation::Separation(const AudioSource& mixture, const std::vector<Example>& examples,
                       const SeparationOptions& options)
    : mixture_(mixture), options_(options) {
  if (options.sources.has_value() == !examples.empty()) {
    throw UsageError("give either a number of sources or examples of them{}",
                     options.sources ? ", not both" : "");
  }
  options.validate();
  stft_ = options.stft.over(separation_stft(mixture.shape().rate, options));
  name_stems(examples);
  check_factor_model(mixture.shape(), stft_, std::ssize(names_), std::ssize(examples_), options);
}

void Separation::name_stems(const std::vector<Example>& examples) {
  for (int source = 1; source <= options_.sources.value_or(0); ++source) {
    names_.push_back(fmt::format("source{}", source));
  }
  for (const Example& example : examples) {
    // Some file systems would take names that differ only in case for one.
    const auto source = static_cast<std::size_t>(
        std::ranges::find(names_, lower_case(example.name), lower_case) - names_.begin());
    if (source == names_.size()) names_.push_back(example.name);
    examples_.resize(names_.size());
    examples_[source].push_back(&audio_of(example));
  }
  if (options_.rest || examples_.size() == 1) {
    if (std::ranges::count(names_, kRestName, lower_case) > 0) {
      throw UsageError("'{}' is the stem for what no example covers; give the example another name",
                       kRestName);
    }
    names_.emplace_back(kRestName);
  }
  require_range("the number of stems", static_cast<double>(names_.size()), 2, kMaxStems);
}

const AudioSource& Separation::audio_of(const Example& example) {
  if (example.audio == nullptr && !example.range) {
    throw UsageError("the example '{}' has neither audio nor a range", example.name);
  }
  const AudioSource& whole = example.audio != nullptr ? *example.audio : mixture_;
  return example.range ? *excerpts_.emplace_back(excerpt_of(whole, *example.range, example.name))
                       : whole;
}

// For the time left. Learning passes over a frame several times for each time that filtering does.
double Separation::learning_share() const {
  constexpr double kNmfPasses = 6;
  const PsdtfOptions psdtf = options_.psdtf();
  const bool by_psdtf = options_.asks_for_psdtf() && !psdtf.free_activations;
  const Index frames = stft_.frames(mixture_.shape().length);
  const Index trained = std::min(frames, TrainingSet::capacity(stft_, mixture_.shape().channels));
  const double work = (by_psdtf ? psdtf.iterations : kNmfPasses) * static_cast<double>(trained);
  return work / (work + static_cast<double>(frames));
}

Splitter Separation::learn(SeparationSummary& summary, const Progress& progress) const {
  const TrainingSet training = training_set_of(mixture_, stft_, progress.part(0, 0.01));
  const SeparationRequest request{mixture_, stft_, training, names_, examples_, options_};
  const bool is_stft_given = stft_ != separation_stft(mixture_.shape().rate, options_);
  std::optional<Splitter> splitter = learn_noise(request, is_stft_given, summary);
  if (!splitter) splitter = learn_array(request, summary, progress.part(0.01, 1));
  if (!splitter) splitter = learn_factors(request, summary, progress.part(0.01, 1));
  summary.is_silent = training.is_silent;
  if (summary.is_silent) {
    summary.warnings = {fmt::format("{} is silent, and so are its stems", mixture_.name())};
  }
  return *std::move(splitter);
}

SeparationSummary Separation::run(const AudioSinks& stems, const Progress& progress) const {
  if (stems.size() != names_.size()) {
    throw UsageError("there are {} stems to write, but {} sinks", names_.size(), stems.size());
  }
  SeparationSummary summary;
  summary.stft = stft_;
  const Splitter splitter = learn(summary, progress.part(0, learning_share()));
  const bool is_limited = options_.max_reduction && splitter.wanted;
  if (options_.max_reduction && !is_limited) {
    summary.warnings.emplace_back(
        "`max_reduction` had no effect: no example is of steady noise, and there is no rest");
  }
  const auto split = [&](Index index, const Progress& own) -> BlockResult {
    std::vector<Samples> parts = splitter.split(splitter.plan.blocks[index], own);
    if (is_limited) {
      const double gain = 1 - std::pow(10.0, -*options_.max_reduction / 20);
      hand_over(parts, Eigen::ArrayXd::Constant(std::ssize(parts), gain), *splitter.wanted);
    }
    return {std::move(parts)};
  };
  run_blocks(splitter.plan, split, stems,
             progress.part(summary.hum_lines ? 0.01 * learning_share() : learning_share(), 1));
  return summary;
}

}  // namespace stemfill
