#include "spatial/crosstalk.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <vector>

#include "core/tunable.h"
#include "spatial/crosstalk_kernel.h"
#include "spatial/unisons.h"
#include "spectral/fft.h"
#include "spectral/smoothing.h"
#include "stemfill/core/interval.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct CrosstalkTuning {
  /// Times that each microphone's filters are fitted.
  int rounds = tunable("separate.bleed.rounds", 10, 3, 20);
  /// The standard deviation of the local mean behind v, in frames.
  float reach = tunable("separate.bleed.reach", 1.0F, 0.5, 3);
  /// Frames in a batch, between which a tap's evidence is taken to be independent.
  int batch = tunable("separate.bleed.batch", 24, 8, 64);
  /// The factor by which that evidence is still overstated.
  float overcount = tunable("separate.bleed.overcount", 1.7F, 0.5, 5);
  /// It counts half where it asks for a tap of this many times the expected power.
  float outlier = tunable("separate.bleed.outlier", 8.0F, 1, 100);
  /// Bins on each side over which gamma and causality are measured.
  int band = tunable("separate.bleed.band", 300, 50, 600);
  /// The most that gamma can be, in leaks, and its first value, in least leaks. A tap's power can
  /// be ten times that most.
  float most_prior = tunable("separate.bleed.most_prior", 12.0F, 1, 100);
  /// The same for taps that lag, as a share of that.
  float lagging = tunable("separate.bleed.lagging", 0.2F, 0.02, 1);
  /// A least leak counts as at least this, since gamma grows slowly from far below.
  float least_start = tunable("separate.bleed.least_start", 1e-4F, 1e-5, 1e-2);
  /// A leak counts as at least this. Measured where an equaliser cuts, it is far too low for the
  /// rest of the spectrum.
  float least_bound = tunable("separate.bleed.least_bound", 0.01F, 1e-4, 0.1);
  /// The precision in each frame of the prior on a's slow course, as of a fader,
  float slow_precision = tunable("separate.bleed.slow_precision", 1.0F, 0.3, 30);
  /// and of that on its quick one, as of a compressor.
  float quick_precision = tunable("separate.bleed.quick_precision", 60.0F, 10, 1000);
  /// The natural logarithm of an a that is half believed.
  float least_change = tunable("separate.bleed.least_change", 0.3F, 0, 1);
};
const CrosstalkTuning kCrosstalk;

constexpr Index kTaps = kCrosstalkLags.size();

Signal band_sums(const Signal& values) {
  Eigen::ArrayXd running(values.size() + 1);
  running[0] = 0;
  for (Index n = 0; n < values.size(); ++n) running[n + 1] = running[n] + values[n];
  return Signal::NullaryExpr(values.size(), [&](Index n) {
    return static_cast<float>(running[std::min(n + kCrosstalk.band + 1, values.size())] -
                              running[std::max<Index>(n - kCrosstalk.band, 0)]);
  });
}

// 1 - (early / late)^4 in each band, for the energy of a response before and after time 0. Tracks
// may be a little out of step, so that time moves to just before an earlier peak.
Signal causality_of(const Eigen::ArrayXcf& response) {
  const Index size = 2 * (response.size() - 1);
  RealFft<float> fft(size);
  fft.bins() = response / static_cast<float>(size);
  fft.backward();
  Index peak = 0;
  fft.time().abs().maxCoeff(&peak);
  const Index onset = (peak > size / 2 ? peak - size : peak) - size / 128;
  fft.time().head(size / 2).setZero();
  fft.time().tail(std::clamp<Index>(-onset, 0, size / 2)).setZero();
  fft.forward();
  const Signal ratio =
      band_sums(fft.bins().abs2()) / (band_sums((response - fft.bins()).abs2()) + 1e-30F);
  return 1 - ratio.min(1).square().square();
}

// Gamma for each tap, in a column for each leak.
Grid priors_for(const Signal& leaks) {
  Grid priors = kCrosstalk.most_prior * leaks.transpose().replicate(kTaps, 1);
  priors.bottomRows(kTaps - 1) *= kCrosstalk.lagging;
  return priors;
}

// The filters from the other microphones into one.
class LeakFilters {
 public:
  LeakFilters(const MicrophoneSpectra& heard, Index microphone, const Signal& leaks,
              const Signal& least_leaks, const Signal& mean_power)
      : heard_(heard),
        microphone_(microphone),
        floor_(1e-6F * mean_power + 1e-9F),
        energies_(heard.power(microphone).colwise().sum()) {
    for (Index k = 0; k < leaks.size(); ++k) {
      if (leaks[k] > 0) others_.push_back(k);
    }
    most_ = priors_for(leaks(others_).max(kCrosstalk.least_bound));
    first_ = priors_for(least_leaks(others_).max(kCrosstalk.least_start)).min(most_);
    priors_ = first_.reshaped().transpose().replicate(heard.rows(), 1);
    gains_.setOnes(heard.frames(), std::ssize(others_));
    filters_.setZero(priors_.rows(), priors_.cols());

    // A muted microphone hears no bleed, which says nothing of the room; nor do the frames beside.
    constexpr Index kOverlap = 4;
    const float silence = 1e-9F * energies_.mean();
    is_open_.setOnes(energies_.size());
    for (Index frame = 0; frame < energies_.size(); ++frame) {
      if (energies_[frame] > silence) continue;
      muted_.push_back(frame);
      Interval{frame - kOverlap, frame + kOverlap + 1}.within({0, energies_.size()}).of(is_open_) =
          0;
    }
  }

  // `presences` has, for each frame and microphone, the share of its energy that is its own.
  void update(MicrophoneSpectra& own, Grid& presences) {
    if (others_.empty()) return;
    Grid precisions = own.power(microphone_);
    presences.col(microphone_) =
        (precisions.colwise().sum().transpose() / (energies_ + 1e-20F)).min(1);
    precisions =
        (gaussian_smoothed(precisions, 0.7F, kCrosstalk.reach).colwise() + floor_).inverse();
    precisions.rowwise() *= is_open_.transpose();
    Grid certainties(priors_.rows(), priors_.cols());
    // Each frame has bins to spare for one number, so a is learnt from the lowest 8 kHz.
    constexpr Index kGainBins = 1024;
    const Index panels = std::min(own.panels(), kGainBins / own.width());
    Grid scores(gains_.size(), panels);
    Grid energies(gains_.size(), panels);
    for_each_panel(own, [&](Index index, const CrosstalkPanel& panel) {
      const Index bin = index * own.width();
      const bool is_low = index < panels;
      fit_crosstalk(panel,
                    {&precisions(bin, 0), &priors_(bin, 0), &certainties(bin, 0), kCrosstalk.batch,
                     kCrosstalk.overcount, kCrosstalk.outlier, is_low ? &scores(0, index) : nullptr,
                     is_low ? &energies(0, index) : nullptr});
    });
    learn_gains(scores, energies, presences(Eigen::indexing::all, others_).square());
    parallel_for(std::ssize(others_), [&](Index other) { learn_prior(other, certainties); });
    for_each_panel(own, [&](Index index, const CrosstalkPanel& panel) {
      cancel_crosstalk(panel, own.panel(index, microphone_).data());
      for (const Index frame : muted_) own.panel(index, microphone_).col(frame).setZero();
    });
  }

 private:
  template <class Work>
  void for_each_panel(const MicrophoneSpectra& own, const Work& work) {
    parallel_for(own.panels(), [&](Index index) {
      std::vector<const Complex*> others;
      others.reserve(others_.size());
      for (const Index k : others_) others.push_back(own.panel(index, k).data());
      work(index, {own.frames(), own.rows(), heard_.panel(index, microphone_).data(), others,
                   gains_.data(), &filters_(index * own.width(), 0)});
    });
  }

  // Weighted least squares over neighbouring frames: over many with a prior mean of 1, and then
  // over few with that result as the prior mean. The sums have a column for each panel.
  // A frame has little weight where the other player rests, and s_k is only what is left of bleed.
  void learn_gains(const Grid& scores, const Grid& energies, const Grid& weights) {
    const auto sum_of = [&](const Grid& panels) -> Grid {
      return weights * Signal(panels.rowwise().sum()).reshaped(gains_.rows(), gains_.cols());
    };
    const Grid energy = sum_of(energies);
    const Grid precisions = energy / gains_.square();
    const Grid sums = (sum_of(scores) + energy) / gains_;
    gains_.setOnes();
    for (const auto& [frames, prior] : {std::pair(6.0F, kCrosstalk.slow_precision),
                                        std::pair(1.5F, kCrosstalk.quick_precision)}) {
      gains_ = (gaussian_smoothed(sums, frames, 0) + prior * gains_) /
               (gaussian_smoothed(precisions, frames, 0) + prior);
    }
    constexpr float kRange = 30;
    const Grid change = gains_.max(1 / kRange).min(kRange).log();
    gains_ =
        (change.cube() / (change.square() + std::pow(kCrosstalk.least_change, 2.0F) + 1e-9F)).exp();
  }

  // A posterior mean of certainty c has the mean magnitude sqrt(pi c gamma / 4). Magnitudes are
  // less swayed than powers by the few bins that are far out.
  void learn_prior(Index other, const Grid& certainties) {
    const Index bins = heard_.bins();
    const Signal causality = causality_of(filters_.col(other * kTaps).head(bins));
    for (Index tap = 0; tap < kTaps; ++tap) {
      const float most = most_(tap, other);
      auto filter = filters_.col(other * kTaps + tap).head(bins);
      const auto certainty = certainties.col(other * kTaps + tap).head(bins);
      filter *= causality * (10 * most / (filter.abs2() + 1e-30F)).min(1).sqrt();
      filter.head(2).setZero();  // DC offsets are alike in any two tracks
      const Signal size =
          band_sums((filter.abs2() * certainty).sqrt()) / (band_sums(certainty) + 1e-9F);
      priors_.col(other * kTaps + tap).head(bins) =
          (4 / std::numbers::pi_v<float> * size.square()).max(1e-3F * first_(tap, other)).min(most);
    }
  }

  const MicrophoneSpectra& heard_;
  Index microphone_;
  Signal floor_;     // of v
  Signal energies_;  // of x, in each frame
  Signal is_open_;   // for each frame
  std::vector<Index> muted_;
  std::vector<Index> others_;
  Grid most_;   // of gamma, taps x others
  Grid first_;  // the same for its first value
  Grid priors_;
  Grid gains_;  // a
  Spectrogram filters_;
};

}  // namespace

MicrophoneSpectra without_crosstalk(const MicrophoneSpectra& heard, const Grid& leaks,
                                    const Grid& least_leaks, const Progress& progress) {
  const Grid mean_power = heard.mean_power();
  std::vector<LeakFilters> filters;
  filters.reserve(heard.channels());
  for (Index m = 0; m < heard.channels(); ++m) {
    filters.emplace_back(heard, m, leaks.row(m), least_leaks.row(m), mean_power.col(m));
  }
  MicrophoneSpectra own = heard;
  Grid presences = Grid::Ones(heard.frames(), heard.channels());
  // A distant microphone holds the close ones' sound. Taken out of them before it has lost that, it
  // would cancel them, and then have nothing left to lose it by. So the most bleed goes first.
  std::vector<Index> order(heard.channels());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index m) { return -leaks.row(m).sum(); });
  const Index steps = kCrosstalk.rounds * heard.channels();
  for (Index step = 0; step < steps; ++step) {
    progress(step, steps);
    filters[order[step % heard.channels()]].update(own, presences);
  }
  spare_unisons(heard, own);
  return own;
}

}  // namespace stemfill
