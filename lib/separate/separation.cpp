#include "stemfill/separate/separation.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/memory.h"
#include "core/tunable.h"
#include "separate/array_model.h"
#include "separate/atoms.h"
#include "separate/blind.h"
#include "separate/excerpt.h"
#include "separate/guided.h"
#include "separate/separation_model.h"
#include "separate/splitter.h"
#include "separate/steady_noise.h"
#include "stemfill/core/parallel.h"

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
  if (!examples.empty()) {
    const Index rank = guided_rank(std::ssize(examples_), options);
    if (rank > kMaxRank) {
      throw UsageError("the examples make {} bases, but the limit is {}; give a lower rank", rank,
                       kMaxRank);
    }
  }
  check_memory();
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

Index Separation::block_frames() const {
  constexpr Index kValuesPerBlock = 1 << 21;
  const Index per_frame = stft_.bins() * mixture_.shape().channels * std::ssize(names_);
  return std::max(std::min<Index>(kValuesPerBlock / per_frame, 512), 4 * context_frames(stft_));
}

double Separation::block_bytes() const {
  // For the mixture and each stem: a spectrogram, a mask or two, and samples in double precision.
  const Index per_frame = (16 * stft_.bins() + 16 * stft_.hop) * mixture_.shape().channels;
  const Index frames =
      std::min(block_frames() + 2 * context_frames(stft_), stft_.frames(mixture_.shape().length));
  return static_cast<double>(per_frame * frames * (std::ssize(names_) + 1));
}

void Separation::check_memory() const {
  const double available = available_memory();
  if (block_bytes() > available) {
    const double fitting = static_cast<double>(stft_.size) * available / block_bytes();
    throw Error(
        "{} stems of {} channel(s) at a window of {} need about {:.0f} MB, but there are {:.0f}; "
        "a window size of {} would fit",
        names_.size(), mixture_.shape().channels, stft_.size, block_bytes() / kMegabyte,
        available / kMegabyte, std::bit_floor(static_cast<std::uint64_t>(fitting)));
  }
  if (!options_.asks_for_psdtf()) return;
  const Index rank =
      options_.sources ? blind_rank(options_) : guided_rank(std::ssize(examples_), options_);
  const auto needed = [&](std::optional<Index> band) {
    return PsdtfFilter::bytes_needed(stft_.bins(), mixture_.shape().channels, band, rank);
  };
  if (needed(options_.band) <= available) return;
  auto band = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(stft_.bins())));
  while (band > 1 && needed(band) > available) band /= 2;
  throw Error(
      "PSDTF at this band, with a window of {} and up to {} components, needs about {:.0f} MB, but "
      "there are {:.0f}; a band of {} would fit",
      stft_.size, rank, needed(options_.band) / kMegabyte, available / kMegabyte, band);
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

// Chooses the model.
Splitter Separation::learn(SeparationSummary& summary, const Progress& progress) const {
  const TrainingSet training = training_set_of(mixture_, stft_, progress.part(0, 0.01));
  std::optional<Splitter> splitter = learn_noise(training, summary);
  if (!splitter) {
    splitter =
        learn_array({mixture_, training, stft_.size, examples_, std::ssize(names_), options_},
                    summary, progress.part(0.01, 1));
  }
  if (!splitter) splitter = learn_factors(training, summary, progress.part(0.01, 1));

  summary.is_silent = training.is_silent;
  if (summary.is_silent) {
    summary.warnings = {fmt::format("{} is silent, and so are its stems", mixture_.name())};
  }
  return *std::move(splitter);
}

// Applies where every stem but one is steady noise.
std::optional<Splitter> Separation::learn_noise(const TrainingSet& training,
                                                SeparationSummary& summary) const {
  if (examples_.empty() || options_.names_a_model() || options_.binary) return std::nullopt;
  const bool keeps_stft = stft_ != separation_stft(mixture_.shape().rate, options_);
  std::vector<std::optional<SteadyNoise>> noises(names_.size());
  parallel_for(std::ssize(examples_), [&](Index source) {
    noises[source] = SteadyNoise::from(names_[source], examples_[source], mixture_.shape(),
                                       training, stft_, keeps_stft);
  });
  const auto is_wanted = [](const std::optional<SteadyNoise>& noise) { return !noise; };
  if (std::ranges::count_if(noises, is_wanted) != 1) return std::nullopt;
  const Index wanted = std::ranges::find_if(noises, is_wanted) - noises.begin();
  for (const auto& noise : noises) {
    if (!noise) continue;
    summary.hum_lines = summary.hum_lines.value_or(0) + noise->lines();
    std::ranges::copy(noise->warnings(), std::back_inserter(summary.warnings));
  }

  BlockPlan plan = noises[wanted == 0 ? 1 : 0]->plan();
  auto split = [this, wanted, noises = std::move(noises)](const Block& block, const Progress& own) {
    std::vector<Samples> stems(noises.size());
    stems[wanted] = mixture_.read(block.read.start, block.read.size());
    for (Index stem = 0; stem < std::ssize(stems); ++stem) {
      if (stem == wanted) continue;
      stems[stem] = noises[stem]->in(
          stems[wanted], own.step(stem - (stem > wanted ? 1 : 0), std::ssize(stems) - 1));
      stems[wanted] -= stems[stem];
    }
    return stems;
  };
  return Splitter{std::move(plan), std::move(split), wanted};
}

Splitter Separation::learn_factors(const TrainingSet& training, SeparationSummary& summary,
                                   const Progress& progress) const {
  const AudioShape& shape = mixture_.shape();
  const double nmf_end = !options_.asks_for_psdtf() ? 1 : options_.band ? 0.01 : 0.2;
  const Progress nmf = progress.part(0, nmf_end);
  const Bands bands(stft_, shape.rate);
  Ensemble ensemble;
  std::optional<Index> rest;
  if (options_.sources) {
    ensemble = learn_blind(training, bands, options_, nmf);
  } else {
    const Grid magnitudes = bands.magnitudes(training.spectra);
    Guidance guidance{std::vector<Grid>(examples_.size()), names_, stft_, shape.rate};
    parallel_for(std::ssize(examples_), [&](Index source) {
      guidance.examples[source] = example_magnitudes(examples_[source], stft_, shape.rate, bands,
                                                     magnitudes.rowwise().mean());
    });
    if (guidance.has_rest()) rest = std::ssize(examples_);
    ensemble = learn_guided(magnitudes, training, guidance, bands, options_, nmf);
  }

  summary.warnings = ensemble.warnings;
  summary.models = std::ssize(ensemble.members);
  for (const Dictionary& dictionary : ensemble.members) {
    summary.rank = std::max(summary.rank, dictionary.bases.cols());
  }
  const bool by_psdtf =
      options_.asks_for_psdtf() || (!options_.method && summary.rank == options_.sources);
  summary.method = options_.method.value_or(by_psdtf ? Method::kPsdtf : Method::kKl);

  const auto model =
      std::make_shared<SeparationModel>(training, bands, std::move(ensemble), std::ssize(names_));
  if (by_psdtf) {
    const double from = options_.asks_for_psdtf() ? nmf_end : 0.4;
    model->learn_psdtf(training, options_, progress.part(from, 1));
  }
  summary.band = model->band();
  const auto split = [this, model](const Block& block, const Progress& own) {
    return model->stems_of({mixture_, stft_, block.read, model->normalisation()}, options_.binary,
                           own);
  };
  return {
      {shape, seamless_blocks(shape.length, block_frames(), stft_), block_bytes()}, split, rest};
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
