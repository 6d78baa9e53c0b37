#include "experiment/audio.h"

#include "experiment/recordings.h"
#include "restore/complete/thesis_fill.h"
#include "stemfill/restore/ideal_masking.h"
#include "stemfill/spectral/stft.h"

namespace stemfill::experiment {
namespace audio {
namespace {

// Hundreds of fits each hold the whole recording, so longer sources are cut to this.
constexpr double kLongestExcerptSeconds = 30;

struct Setting {
  Part part;
  Fit fit;
  double rank = NAN;
  double penalty = NAN;
  int trial = 0;
};

Method method_of(Fit fit) { return value_of(kMethodNames, kFitNames[fit], "method"); }

Sweep grid_of(const SweepOptions& options) {
  const Sweep quick{
      .ranks = {4, 12, 30, 60}, .penalties = {0.01, 1, 100, 1e4}, .trials = 1, .iterations = 200};
  const Sweep section_6_3{.ranks = evenly_spaced(4, 100, 97),
                          .penalties = thesis_penalties(),
                          .trials = 10,
                          .iterations = 500};
  return (options.full ? section_6_3 : quick).with(options);
}

std::vector<Setting> settings_of(const Sweep& sweep) {
  std::vector<Setting> settings{{kTable, kNone}};
  for (int trial = 0; trial < sweep.trials; ++trial) {
    settings.push_back({kTable, kDefault, NAN, NAN, trial});
    for (const Fit fit : {kPlain, kCosine, kL1}) {
      CompleteOptions named;
      named.method = method_of(fit);
      const NmfOptions thesis = thesis_nmf(named);
      settings.push_back(
          {kTable, fit, static_cast<double>(thesis.rank), thesis.penalty_weight, trial});
    }
    for (const double rank : sweep.ranks) {
      settings.push_back({kSweep, kPlain, rank, 0, trial});
      for (const double penalty : sweep.penalties) {
        settings.push_back({kSweep, kCosine, rank, penalty, trial});
        settings.push_back({kSweep, kL1, rank, penalty, trial});
      }
    }
  }
  return settings;
}

class AudioExperiment final : public Experiment {
 public:
  AudioExperiment(Recordings sources, Sweep sweep)
      : sweep_(std::move(sweep)), settings_(settings_of(sweep_)), sources_(std::move(sources)) {
    for (const MemorySource& source : sources_) names_.push_back(Path(source.name()).stem());
    if (names_[0] == names_[1]) names_ = {names_[0] + " 1", names_[1] + " 2"};
    cut_stems();
  }

  [[nodiscard]] std::string settings() const override {
    return fmt::format("audio {} {}", fingerprint(sources_), sweep_.describe());
  }

  [[nodiscard]] Columns columns() const override {
    return {{"part", {"table", "grid"}},
            {"method", kFitNames},
            {"rank"},
            {"penalty"},
            {"trial"},
            {"source", names_},
            {"sdr"},
            {"sir"},
            {"sar"}};
  }

  [[nodiscard]] Index jobs() const override { return std::ssize(settings_); }

  [[nodiscard]] Cells measure(Index job, const Progress& progress) const override {
    const Setting& setting = settings_[job];
    const auto [part, fit, rank, penalty, trial] = setting;
    Recordings completed;
    if (fit != kNone) {
      completed = collect(stems_[0].shape(), 2, [&](const AudioSinks& sinks) {
        complete({sources_of(stems_), nullptr, {&masks_[0], &masks_[1]}}, options_of(setting),
                 sinks, progress);
      });
    }
    Cells cells;
    for (Index source = 0; const Scores& ratios : scores_of(
                               sources_, fit == kNone ? stems_ : completed, Pairing::kOrder)) {
      add_cells(cells, part, fit, rank, penalty, trial, source++, ratios[Metric::kSdr],
                ratios[Metric::kSir], ratios[Metric::kSar]);
    }
    return cells;
  }

  [[nodiscard]] Findings interpret(const Rows& rows) const override {
    const Stft stft(stft_, sources_.front().shape().length);
    std::vector<Grid> powers;
    for (const MemorySource& source : sources_) {
      powers.emplace_back(stft.forward(source.read_all().cast<float>()).abs2());
    }
    Findings findings = findings_of(rows, names_);
    std::ranges::move(singular_values(std::move(powers), names_),
                      std::back_inserter(findings.documents));
    return findings;
  }

 private:
  void cut_stems() {
    const IdealMasking masking(sources_of(sources_), {});
    stft_ = masking.stft();
    std::vector<Grid> masks(2, Grid(stft_.bins(), 0));
    const auto extend_mask = [&](Index source, const std::vector<Grid>& channels) {
      Grid& mask = masks[source];
      mask.conservativeResize(Eigen::NoChange, mask.cols() + channels[0].cols());
      mask.rightCols(channels[0].cols()) = channels[0];
    };
    stems_ = collect(masking.shape(), 2, [&](const AudioSinks& sinks) {
      masking.run({nullptr, sinks, extend_mask});
    });
    for (Grid& mask : masks) masks_.emplace_back(std::vector{std::move(mask)});
  }

  [[nodiscard]] CompleteOptions options_of(const Setting& setting) const {
    CompleteOptions options;
    options.stft = {stft_.window, stft_.size, stft_.hop, stft_.offset, stft_.symmetric};
    options.seed = sweep_.seed + setting.trial;
    if (setting.fit == kDefault) return options;
    options.method = method_of(setting.fit);
    options.rank = static_cast<int>(setting.rank);
    options.penalty = setting.penalty;
    options.iterations = sweep_.iterations;
    options.tolerance = 0;
    return options;
  }

  Sweep sweep_;
  std::vector<Setting> settings_;
  Recordings sources_;
  std::vector<std::string> names_;
  StftSettings stft_;
  Recordings stems_;
  std::deque<MemoryMask> masks_;
};

}  // namespace
}  // namespace audio

std::unique_ptr<Experiment> make_audio(const AudioSources& sources, const SweepOptions& options,
                                       std::vector<std::string>& warnings) {
  Sweep sweep = audio::grid_of(options);
  if (sources.size() != 2) {
    throw UsageError("the audio experiment needs 2 sources, but got {}; name two files",
                     sources.size());
  }
  return std::make_unique<audio::AudioExperiment>(
      first_channels(sources, audio::kLongestExcerptSeconds, warnings), std::move(sweep));
}

}  // namespace stemfill::experiment
