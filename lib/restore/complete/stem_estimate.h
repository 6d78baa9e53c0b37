#pragma once

#include "restore/complete/wiener_prior.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

/// Where the mask's bits divide a stem's possible values, along the mixture's phase.
struct MaskEdge {
  Grid threshold;
  Grid softness;  ///< a variance
};

/// The posterior of one stem in one channel, as rounds of expectation propagation refine it.
class StemEstimate {
 public:
  /// `phase` is the mixture's, as unit numbers. The arguments must outlive this.
  StemEstimate(const Stft& stft, const Spectrogram& phase, const Grid& mask);

  /// Takes the prior's mean as the estimate, before the first round.
  void begin(const WienerPrior& prior);

  /// Renews what each bit of the mask says, then takes `steps` toward the signal that suits both
  /// that and the prior best.
  void refine(const WienerPrior& prior, const MaskEdge& edge, const Tuning& tuning, int steps);

  [[nodiscard]] const Spectrogram& spectrogram() const { return spectrogram_; }
  /// The spectrogram's part along the mixture's phase.
  [[nodiscard]] const Grid& along() const { return along_; }
  [[nodiscard]] const Grid& variance() const { return variance_; }

 private:
  void weigh_evidence(const WienerPrior& prior, const MaskEdge& edge, const Tuning& tuning);
  void solve(const WienerPrior& prior, int steps);
  void project(Index frame);

  const Stft& stft_;
  const Spectrogram& phase_;
  const Grid& mask_;
  int rounds_ = 0;
  Signal signal_;
  Signal previous_;
  Spectrogram spectrogram_;
  Grid along_;
  Grid variance_;
  // The Gaussian factors that stand in for the mask's bits: see evidence_kernel.h.
  Grid stiffness_;
  Grid pull_;
};

}  // namespace stemfill
