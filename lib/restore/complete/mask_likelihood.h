#pragma once

#include <vector>

#include "restore/complete/likelihood_kernel.h"
#include "restore/complete/power_floor.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

/// The binary masks of one channel, bins x frames.
struct MaskBits {
  Grid winner;      ///< the number of the stem that got the bin
  Grid confidence;  ///< from 0 where that is unknown to 1 where it was read back beyond doubt
  Signal biases;    ///< for each stem: see mask_bias.h
};

/// What binary masks say of stems: see likelihood_kernel.h. Signals are laid out as for
/// SourcePrior. It follows a point through the space of signals, and a line from that point.
class MaskLikelihood {
 public:
  /// `bits` has one entry for each channel of the mixture, and must outlive this.
  MaskLikelihood(const StftSettings& grid, const Grid& mixture, Index stems,
                 const std::vector<MaskBits>& bits, const PowerFloor& floor);

  /// Sets the point, and how sharp each bit is, from the doubt and from SourcePrior::deviation().
  void begin(const Grid& signals, const Grid& deviation, float doubt);

  /// That of the cost, at the point.
  [[nodiscard]] Grid gradient() const;
  void aim(const Grid& direction);
  /// Those of the cost, at `step` times the direction from the point.
  [[nodiscard]] LineDerivatives derivatives(float step) const;
  void move(float step);

  /// How far the point lies on the wrong side of the bits that are in question, in units of their
  /// sigma and for half overlap.
  [[nodiscard]] double violation() const;

 private:
  [[nodiscard]] MaskFrame frame_of(Index frame, Index channel, Stft::Frames frames) const;
  [[nodiscard]] Index first_bit(Index channel) const {
    return channel * (stems_ - 1) * stft_.bins();
  }

  Stft stft_;
  Index stems_;
  Index channels_;
  const std::vector<MaskBits>& bits_;
  PowerFloor::Row floors_;
  std::vector<Grid> magnitudes_;
  std::vector<Spectrogram> phases_;
  float weight_ = 1;
  // A column for each frame, with the bits of one channel after the other.
  Grid sharpness_;
  Grid targets_;
  Grid margins_;
  Grid slopes_;
};

}  // namespace stemfill
