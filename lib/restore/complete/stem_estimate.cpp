#include "restore/complete/stem_estimate.h"

#include "core/conjugate_gradients.h"
#include "restore/complete/evidence_kernel.h"
#include "spectral/smoothing.h"

namespace stemfill {
namespace {

// How strongly a frame is tied to each later one: about the square of their windows' overlap.
std::vector<float> frame_couplings(const Stft& stft, float weight) {
  constexpr float kNegligible = 0.01F;
  const Signal& window = stft.window();
  std::vector<float> couplings{1};
  for (Index shift = stft.settings().hop; shift < window.size(); shift += stft.settings().hop) {
    const Index count = window.size() - shift;
    const float overlap = (window.head(count) * window.tail(count)).sum() / window.square().sum();
    if (overlap < kNegligible) break;
    couplings.push_back(weight * overlap * std::max(overlap, 0.5F));
  }
  return couplings;
}

// The solver's preconditioner. A bin is as stiff as the bins that overlap it, the more so the more
// frames overlap. Allowing for that halves the steps at 3/4 overlap.
Grid compliance_of(const Stft& stft, const Grid& precision) {
  const std::vector<float> along_bins{1, 0.45F, 0.045F};
  const std::vector<float> along_frames = frame_couplings(stft, 1);
  if (stft.settings().is_dense()) return smoothed(precision, along_bins, along_frames).inverse();
  return smoothed(precision.sqrt(), along_bins, along_frames).square().inverse();
}

}  // namespace

StemEstimate::StemEstimate(const Stft& stft, const Spectrogram& phase, const Grid& mask)
    : stft_(stft),
      phase_(phase),
      mask_(mask),
      along_(mask.rows(), mask.cols()),
      variance_(mask.rows(), mask.cols()),
      stiffness_(Grid::Zero(mask.rows(), mask.cols())),
      pull_(stiffness_) {}

void StemEstimate::project(Index frame) {
  const auto value = spectrogram_.col(frame);
  const auto unit = phase_.col(frame);
  along_.col(frame) = value.real() * unit.real() + value.imag() * unit.imag();
}

void StemEstimate::begin(const WienerPrior& prior) {
  spectrogram_ = prior.mean;
  for (Index frame = 0; frame < stft_.frames(); ++frame) project(frame);
}

void StemEstimate::weigh_evidence(const WienerPrior& prior, const MaskEdge& edge,
                                  const Tuning& tuning) {
  // A signal has fewer values than its spectrogram, so bins that overlap pin each other down.
  const Grid neighbours = smoothed((prior.precision + stiffness_).rsqrt(), {1, 0.25F, 0.02F},
                                   frame_couplings(stft_, 1.5F));
  const auto redundancy = static_cast<float>(stft_.settings().redundancy());
  for_each_run_of_frames(stft_.bins(), stft_.frames(), [&](Index first, Index count) {
    update_evidence(
        {count * stft_.bins(), &mask_(0, first), &along_(0, first), &edge.threshold(0, first),
         &edge.softness(0, first), &prior.precision(0, first), &neighbours(0, first),
         &stiffness_(0, first), &pull_(0, first), &variance_(0, first)},
        tuning, redundancy, rounds_ == 0 ? 1 : tuning.damping);
  });
}

void StemEstimate::solve(const WienerPrior& prior, int steps) {
  const auto apply = [&](Index frame, Stft::Bins bins) {
    apply_precision(&prior.precision(0, frame), &stiffness_(0, frame), &phase_(0, frame),
                    bins.size(), bins.data());
  };
  Signal residual = stft_.modify(signal_, [&](Index frame, Stft::Bins bins) {
    apply(frame, bins);
    bins = prior.precision.col(frame) * prior.mean.col(frame) +
           pull_.col(frame) * phase_.col(frame) - bins;
  });
  const Grid compliance = compliance_of(stft_, prior.precision + 0.5F * stiffness_);
  const Signal share = stft_.coverage().inverse();
  conjugate_gradients([&](const Signal& signal) { return stft_.modify(signal, apply); },
                      [&](const Signal& signal) {
                        Signal scaled = stft_.weigh(signal * share, compliance);
                        scaled *= share;
                        return scaled;
                      },
                      std::move(residual), steps, signal_);
}

void StemEstimate::refine(const WienerPrior& prior, const MaskEdge& edge, const Tuning& tuning,
                          int steps) {
  weigh_evidence(prior, edge, tuning);
  if (rounds_ == 0) {
    // Part of the way to each bin's own posterior mean.
    signal_ = stft_.inverse(prior.mean + 0.4F * (pull_ - stiffness_ * along_) /
                                             (prior.precision + stiffness_) * phase_);
  } else {
    // The solver is slow in just the directions in which the rounds keep moving.
    Signal last = std::exchange(previous_, signal_);
    if (rounds_ > 1) signal_ += tuning.momentum * (signal_ - last);
  }
  solve(prior, steps);
  stft_.analyse(signal_, [&](Index frame, const Stft::Bins& bins) {
    spectrogram_.col(frame) = bins;
    project(frame);
  });
  ++rounds_;
}

}  // namespace stemfill
