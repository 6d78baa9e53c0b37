#include "separate/scene.h"

#include <algorithm>
#include <cmath>

#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// Long enough to show how a sound moves from frame to frame.
constexpr Index kSurveyRun = 32;

struct Overview {
  Eigen::ArrayXd powers;  // of each run, about its own mean
  Eigen::Array<double, 1, Eigen::Dynamic> mean;
};

Overview overview_of(const AudioSource& source, const StftSettings& settings,
                     const Progress& progress) {
  const Index length = source.shape().length;
  const Index step = kSurveyRun * settings.hop;
  Overview overview;
  overview.powers.resize(ceil_div(length, step));
  overview.mean.setZero(source.shape().channels);
  for (Index run = 0; run < overview.powers.size(); ++run) {
    const Samples samples = source.read(run * step, std::min(step, length - run * step));
    const auto mean = samples.colwise().mean().eval();
    overview.powers[run] = (samples.rowwise() - mean).square().mean();
    overview.mean += mean * samples.rows() / length;
    progress(run + 1, overview.powers.size());
  }
  return overview;
}

Levelling levelling_for(const Overview& overview, const std::vector<Index>& runs, Index size) {
  // A smaller offset does no harm, and taking it off would disturb digital silence.
  constexpr double kHarmlessOffset = 0.02;
  const double level = std::sqrt(std::max(overview.powers(runs).mean(), overview.powers.mean()));
  return {(overview.mean.abs() > kHarmlessOffset * level).select(overview.mean, 0),
          Level(level * std::sqrt(static_cast<double>(size) / 2))};
}

// At most `count` runs, evenly among those within 60 dB of the loudest.
std::vector<Index> choose_runs(const Eigen::ArrayXd& powers, Index count) {
  const double least = 1e-6 * powers.maxCoeff();
  std::vector<Index> audible;
  for (Index run = 0; run < powers.size(); ++run) {
    if (powers[run] >= least) audible.push_back(run);
  }
  std::vector<Index> chosen(std::min(count, std::ssize(audible)));
  for (Index n = 0; n < std::ssize(chosen); ++n) {
    chosen[n] = audible[(2 * n + 1) * audible.size() / (2 * chosen.size())];
  }
  return chosen;
}

}  // namespace

Passage::Passage(const AudioSource& source, const StftSettings& settings, Interval samples,
                 const Levelling& levelling)
    : stft_(settings, samples.size()),
      audio_(source.read(samples.start, samples.size())),
      scene_(audio_.cols()) {
  parallel_for(audio_.cols(), [&](Index channel) {
    scene_[channel] =
        stft_.forward(levelling.level.normalised(audio_.col(channel) - levelling.offset[channel]));
  });
}

Index Survey::capacity(const StftSettings& settings, Index channels) {
  constexpr Index kMaxValues = 9'000'000;
  constexpr Index kMaxRuns = 64;
  const Index runs = kMaxValues / (kSurveyRun * settings.bins() * channels);
  return std::clamp<Index>(runs, 1, kMaxRuns) * kSurveyRun;
}

Survey survey_of(const AudioSource& source, StftSettings settings, const Progress& progress) {
  const AudioShape& shape = source.shape();
  const Index capacity = Survey::capacity(settings, shape.channels);
  // Frames that overlap by more than half say little that is new, so they are the first to go.
  while (settings.frames(shape.length) > capacity && 4 * settings.hop <= settings.size) {
    settings.hop *= 2;
  }
  const Overview overview = overview_of(source, settings, progress);
  const std::vector<Index> runs = choose_runs(overview.powers, capacity / kSurveyRun);

  Survey survey;
  survey.redundancy = settings.redundancy();
  survey.levelling = levelling_for(overview, runs, settings.size);
  survey.is_silent = (overview.powers == 0).all() && (overview.mean == 0).all();
  const auto frames_of = [&](Index run) {
    return std::min(kSurveyRun, settings.frames(shape.length) - run * kSurveyRun);
  };
  const Index frames = (std::ssize(runs) - 1) * kSurveyRun + frames_of(runs.back());
  survey.scene.assign(shape.channels, Spectrogram(settings.bins(), frames));
  parallel_for(std::ssize(runs), [&](Index n) {
    const Index count = frames_of(runs[n]);
    const Block block =
        block_of_frames(Interval{0, count}.shifted(runs[n] * kSurveyRun), settings, shape.length);
    const Passage passage(source, settings, block.read, survey.levelling);
    for (Index channel = 0; channel < shape.channels; ++channel) {
      survey.scene[channel].middleCols(n * kSurveyRun, count) =
          passage.scene()[channel].middleCols(kept_frames(block, settings).start, count);
    }
  });
  return survey;
}

}  // namespace stemfill
