#include "separate/bleed_survey.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/tunable.h"
#include "spectral/fft.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {
namespace {

struct BleedSurveyTuning {
  /// A leak is the ratio of two microphones' powers that this share of the source's energy is
  /// under.
  double quantile = tunable("separate.bleed.quantile", 0.05, 0.02, 0.4);
  /// A cell is a microphone's own if it is this many times louder than the leaks explain.
  float own_margin = tunable("separate.bleed.own_margin", 40.0F, 5, 200);
  /// The margin is this many times wider where two microphones show only one source between them.
  float lone_margin = tunable("separate.bleed.lone_margin", 8.0F, 1, 200);
  /// The share of a sound's power that may be left in the room one frame later.
  float decay = tunable("separate.bleed.decay", 0.5F, 0, 0.9);
  /// A microphone has no player of its own if less than this share of its energy is in such cells.
  double own_share = tunable("separate.bleed.own_share", 0.05, 0.005, 0.3);
  /// One microphone is heard in another if their correlation peaks this many times above its RMS.
  float least_peak = tunable("separate.bleed.least_peak", 5.0F, 4, 10);
};
const BleedSurveyTuning kBleedSurvey;

constexpr Index kSurveyRun = 32;  // frames, which do not overlap
constexpr Index kMostSurveyRuns = 220;
constexpr Index kCellBins = 16;
constexpr Index kSurveyBins = 1024;  // to 8 kHz

// The cells' powers and the cross-spectra of some frames of a take.
struct TakeStatistics {
  Grid cells;  // a column for each microphone
  // Column m * channels + k: the phase of m less that of k, summed where k is the louder.
  Spectrogram phases;
};

TakeStatistics statistics_of(const Samples& run, Index size, const std::vector<Level>& levels) {
  const Index channels = run.cols();
  const Stft stft({Window::kHann, size, size / 2}, run.rows());
  const Index bins = std::min(kSurveyBins, size / 2 / kCellBins * kCellBins);
  const Index cells = bins / kCellBins;
  TakeStatistics found{Grid(cells * (stft.frames() / 2), channels),
                       Spectrogram::Zero(bins, channels * channels)};
  std::vector<Spectrogram> phases(channels);
  std::vector<Grid> powers(channels);
  parallel_for(channels, [&](Index m) {
    phases[m] = stft.forward(levels[m].normalised(run.col(m)))(
        Eigen::seqN(0, bins), Eigen::seqN(1, stft.frames() / 2, 2));
    powers[m] = phases[m].abs2();
    found.cells.col(m) = powers[m].reshaped(kCellBins, Eigen::AutoSize).colwise().mean();
    phases[m] *= Grid((powers[m] + 1e-12F).rsqrt());
  });
  parallel_for(channels * channels, [&](Index pair) {
    const auto [m, k] = std::div(pair, channels);
    if (m == k) return;
    const Grid weights = (powers[k] / (powers[k] + powers[m] + 1e-6F)).square();
    for (Index frame = 0; frame < weights.cols(); ++frame) {
      found.phases.col(pair) +=
          phases[m].col(frame) * phases[k].col(frame).conjugate() * weights.col(frame);
    }
  });
  return found;
}

// Sound that travels from one microphone to another makes a sharp peak in their whitened
// correlation. Players who only play alike make a broad hump. The lag is in steps of about 30 us.
std::optional<Index> sharp_peak_of(const Eigen::ArrayXcf& phases) {
  const Index size = 4 * phases.size();
  const Signal sizes = phases.abs();
  RealFft<float> fft(size);
  fft.bins().setZero();
  fft.bins().head(phases.size()) = phases / (sizes + 0.3F * sizes.mean() + 1e-20F);
  fft.backward();
  const Signal power = fft.time().square();
  Index peak = 0;
  const float height = power.maxCoeff(&peak);
  const Index span = size / 8;
  const Signal around = Signal::NullaryExpr(
      span, [&](Index n) { return power[(peak + size - span / 2 + n) % size]; });
  // A real sinusoid's peak power is twice its mean.
  if (!(height > 2 * std::pow(kBleedSurvey.least_peak, 2.0F) * around.mean())) return std::nullopt;
  return peak > size / 2 ? peak - size : peak;
}

// The ratio of `heard` to `source` that a small share of the source's energy lies under.
float least_ratio(const Signal& heard, const Signal& source) {
  constexpr float kLeast = 1e-6F;
  constexpr float kMuted = 1e-10F;
  constexpr Index kStepsPerOctave = 3;
  constexpr Index kSteps = 40 * kStepsPerOctave;
  const Signal steps = kStepsPerOctave * (heard / (kLeast * source + 1e-30F)).max(1).log2();
  Eigen::ArrayXd energies = Eigen::ArrayXd::Zero(kSteps);
  for (Index n = 0; n < steps.size(); ++n) {
    if (heard[n] < kMuted) continue;
    energies[std::min(static_cast<Index>(steps[n]), kSteps - 1)] += source[n];
  }
  Index step = 0;
  for (double left = kBleedSurvey.quantile * energies.sum(); left > energies[step]; ++step) {
    left -= energies[step];
  }
  return kLeast * std::exp2(static_cast<float>(step) / kStepsPerOctave);
}

// A microphone that the others explain throughout is a second one on the player who is loudest in
// it.
void join_players(const Grid& cells, Index cells_per_frame, const Grid& leaks,
                  std::vector<Index>& players) {
  // A sound rings on in the room, and so in a microphone that is further away.
  Grid ringing = cells;
  for (Index n = cells_per_frame; n < cells.rows(); ++n) {
    ringing.row(n) = ringing.row(n).max(kBleedSurvey.decay * ringing.row(n - cells_per_frame));
  }
  for (Index m = 0; m < cells.cols(); ++m) {
    Eigen::ArrayXd explained = Eigen::ArrayXd::Zero(cells.cols());
    double own = 0;
    for (Index n = 0; n < cells.rows(); ++n) {
      Index loudest = 0;
      const float leak = (ringing.row(n) * leaks.row(m)).maxCoeff(&loudest);
      (cells(n, m) > kBleedSurvey.own_margin * leak ? own : explained[loudest]) += cells(n, m);
    }
    Index other = 0;
    explained.maxCoeff(&other);
    if (own >= kBleedSurvey.own_share * (own + explained.sum())) continue;
    const auto [first, second] = std::minmax({players[m], players[other]});
    std::ranges::replace(players, second, first);
  }
}

void keep_within_players(const std::vector<Index>& players, Grid& leaks) {
  for (Index m = 0; m < leaks.rows(); ++m) {
    for (Index k = 0; k < leaks.cols(); ++k) {
      if (players[m] == players[k]) leaks(m, k) = 0;
    }
  }
}

}  // namespace

BleedSurvey survey_bleed(const AudioSource& take, Index window_size, std::vector<Index> players,
                         const Progress& progress) {
  const Index channels = take.shape().channels;
  const Index length = std::min(kSurveyRun * window_size, take.shape().length);
  const Index available = ceil_div(take.shape().length, length);
  const Index runs = std::min(available, kMostSurveyRuns);
  const auto read = [&](Index run) { return take.read(run * available / runs * length, length); };

  BleedSurvey survey{{}, std::move(players), Grid::Zero(channels, channels)};
  constexpr Index kLeastWindows = 4;
  if (length < kLeastWindows * window_size) return survey;
  Eigen::ArrayXXd norms(runs, channels);
  parallel_for(runs, progress.part(0, 0.3), [&](Index run, const Progress& own) {
    own(0);
    norms.row(run) = read(run).matrix().colwise().stableNorm();
  });
  for (const auto& column : norms.colwise()) {
    survey.levels.emplace_back(
        column.matrix().stableNorm() *
        std::sqrt(static_cast<double>(window_size) / static_cast<double>(2 * runs * length)));
  }

  TakeStatistics all;
  for (Index run = 0; run < runs; ++run) {
    progress.part(0.3, 1)(run, runs);
    const TakeStatistics own = statistics_of(read(run), window_size, survey.levels);
    if (run == 0) all = {Grid(runs * own.cells.rows(), channels), 0 * own.phases};
    all.cells.middleRows(run * own.cells.rows(), own.cells.rows()) = own.cells;
    all.phases += own.phases;
  }
  Grid is_heard = survey.leaks;
  Grid lags = survey.leaks;
  parallel_for(channels * channels, [&](Index pair) {
    const auto [m, k] = std::div(pair, channels);
    if (m == k || norms.col(k).maxCoeff() == 0) return;
    survey.leaks(m, k) = least_ratio(all.cells.col(m), all.cells.col(k));
    if (const auto lag = sharp_peak_of(all.phases.col(pair))) {
      is_heard(m, k) = 1;
      lags(m, k) = static_cast<float>(*lag);
    }
  });
  // Two players each reach the other's microphone late. With one source, the two lags cancel.
  constexpr float kSameLag = 10;
  const Grid is_lone =
      is_heard.transpose() * ((lags + lags.transpose()).abs() <= kSameLag).cast<float>();
  keep_within_players(survey.players, survey.leaks);
  join_players(all.cells, all.phases.rows() / kCellBins,
               survey.leaks * is_heard * (1 + (kBleedSurvey.lone_margin - 1) * is_lone),
               survey.players);
  keep_within_players(survey.players, survey.leaks);
  keep_within_players(survey.players, is_heard);
  survey.leaks.colwise() *= is_heard.rowwise().maxCoeff();
  return survey;
}

}  // namespace stemfill
