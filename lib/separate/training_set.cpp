#include "separate/training_set.h"

#include <algorithm>
#include <cmath>

#include "core/indices.h"
#include "core/tunable.h"
#include "spectral/array_stft.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct TrainingTuning {
  /// A DC offset is removed above this share of the RMS level. A smaller one does no harm, and
  /// removing it would disturb digital silence.
  double least_offset = tunable("separate.training.least_offset", 0.02, 0.002, 0.2);
  /// Runs of frames below this share of the loudest run's power are not learnt from.
  double least_power = tunable("separate.training.least_power", 1e-6, 1e-9, 1e-3);
};
const TrainingTuning kTraining;

// Consecutive frames, enough to show how a sound changes from one to the next.
constexpr Index kTrainingRun = 32;

struct Overview {
  Eigen::ArrayXd powers;  // of each run, about its own mean
  Eigen::Array<double, 1, Eigen::Dynamic> mean;
};

Overview overview_of(const AudioSource& source, const StftSettings& settings,
                     const Progress& progress) {
  const Index length = source.shape().length;
  const Index step = kTrainingRun * settings.hop;
  Overview overview;
  overview.powers.resize(ceil_div(length, step));
  Samples sums(overview.powers.size(), source.shape().channels);
  parallel_for(sums.rows(), progress, [&](Index run, const Progress&) {
    Samples samples = source.read(run * step, std::min(step, length - run * step));
    sums.row(run) = samples.colwise().sum();
    for (auto channel : samples.colwise()) channel -= channel.mean();
    overview.powers[run] = samples.square().mean();
  });
  overview.mean = sums.colwise().sum() / length;
  return overview;
}

Normalisation normalisation_for(const Overview& overview, const std::vector<Index>& runs,
                                Index size) {
  const double level = std::sqrt(std::max(overview.powers(runs).mean(), overview.powers.mean()));
  return {(overview.mean.abs() > kTraining.least_offset * level).select(overview.mean, 0),
          Level(level * std::sqrt(static_cast<double>(size) / 2))};
}

// At most `count` runs, evenly among the audible ones.
std::vector<Index> choose_runs(const Eigen::ArrayXd& powers, Index count) {
  const auto audible = indices_where(powers >= kTraining.least_power * powers.maxCoeff());
  std::vector<Index> chosen(std::min(count, std::ssize(audible)));
  for (Index n = 0; n < std::ssize(chosen); ++n) {
    chosen[n] = audible[(2 * n + 1) * audible.size() / (2 * chosen.size())];
  }
  return chosen;
}

}  // namespace

Signal Normalisation::applied(const Samples& audio, Index channel) const {
  return level.normalised(audio.col(channel) - offset[channel]);
}

AnalysedBlock::AnalysedBlock(const AudioSource& source, const StftSettings& settings,
                             Interval samples, const Normalisation& normalisation)
    : stft_(settings, samples.size()),
      audio_(source.read(samples.start, samples.size())),
      spectra_(audio_.cols()) {
  parallel_for(audio_.cols(), [&](Index channel) {
    spectra_[channel] = stft_.forward(normalisation.applied(audio_, channel));
  });
}

Index TrainingSet::capacity(const StftSettings& settings, Index channels) {
  constexpr Index kMaxValues = 9'000'000;
  constexpr Index kMaxRuns = 64;
  const Index runs = kMaxValues / (kTrainingRun * settings.bins() * channels);
  return std::clamp<Index>(runs, 1, kMaxRuns) * kTrainingRun;
}

TrainingSet training_set_of(const AudioSource& source, StftSettings settings,
                            const Progress& progress, Index least_frames) {
  const AudioShape& shape = source.shape();
  const Index capacity = std::max(TrainingSet::capacity(settings, shape.channels),
                                  round_up(least_frames, kTrainingRun));
  // Frames that overlap by more than half say little that is new, so they are the first to go.
  while (settings.frames(shape.length) > capacity && 4 * settings.hop <= settings.size) {
    settings.hop *= 2;
  }
  const Overview overview = overview_of(source, settings, progress);
  const std::vector<Index> runs = choose_runs(overview.powers, capacity / kTrainingRun);

  TrainingSet training;
  training.redundancy = settings.redundancy();
  training.normalisation = normalisation_for(overview, runs, settings.size);
  training.is_silent = (overview.powers == 0).all() && (overview.mean == 0).all();
  const auto frames_of = [&](Index run) {
    return std::min(kTrainingRun, settings.frames(shape.length) - run * kTrainingRun);
  };
  const Index frames = (std::ssize(runs) - 1) * kTrainingRun + frames_of(runs.back());
  training.spectra.resize(shape.channels);
  for (Spectrogram& spectrum : training.spectra) spectrum.resize(settings.bins(), frames);
  parallel_for(std::ssize(runs), [&](Index n) {
    const Interval run = Interval{0, frames_of(runs[n])}.shifted(runs[n] * kTrainingRun);
    const Interval span = settings.samples_under(run.start)
                              .joined(settings.samples_under(run.end - 1))
                              .within({0, shape.length});
    const Samples audio = source.read(span.start, span.size());
    StftSettings own = settings;
    own.offset += run.start * settings.hop - span.start;
    parallel_for(shape.channels, [&](Index channel) {
      const Signal signal = training.normalisation.applied(audio, channel);
      const auto read = [&](Index start, Eigen::Ref<Signal> to) {
        to = signal.segment(start, to.size());
      };
      stft_into(own, signal.size(), read,
                training.spectra[channel].middleCols(n * kTrainingRun, run.size()));
    });
  });
  return training;
}

}  // namespace stemfill
