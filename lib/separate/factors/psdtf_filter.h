#pragma once

#include <optional>
#include <vector>

#include "separate/bands.h"
#include "separate/factors/dictionary.h"
#include "separate/factors/spatial_model.h"
#include "stemfill/factor/psdtf.h"

namespace stemfill {

/// PSDTF on a recording's spectrograms: it learns how each component's bins and channels move
/// together, and so parts sounds that share a bin.
///
/// A block holds the real and imaginary parts of some bins in every channel. With all bins in one
/// block that is a rotation of the windowed frame, hence the exact time-domain model. Otherwise
/// only bins that hold some component's energy are in blocks, and the others keep their masks.
class PsdtfFilter {
 public:
  /// Starts from a KL `dictionary` and, in stereo, each `spatial` covariance. `band` is the number
  /// of bins in a block; unset, blocks are as wide and as many as run well within real time.
  PsdtfFilter(const Dictionary& dictionary, const Bands& bands, Index channels,
              const std::vector<SpatialCovariance>& spatial, std::optional<Index> band,
              const PsdtfOptions& options);

  /// Learns from `spectra` and the dictionary's `activations` in them.
  void fit(const Spectrograms& spectra, const Grid& activations, const Progress& progress);

  /// Overwrites the modelled bins of `parts`, each source's share of `spectra`.
  void split(const Spectrograms& spectra, const Grid& activations, std::vector<Spectrograms>& parts,
             const Progress& progress) const;

  /// The bins in the widest block.
  [[nodiscard]] Index band() const { return band_; }

  /// About the most memory that learning takes.
  static double bytes_needed(Index bins, Index channels, std::optional<Index> band, Index rank);

 private:
  /// One real value in a frame.
  struct Coordinate {
    Index bin;
    Index channel;
    bool is_imaginary;
  };
  using Block = std::vector<Coordinate>;

  static Eigen::MatrixXf first_basis(const Block& block, const Eigen::ArrayXf& power,
                                     const std::vector<SpatialCovariance>& spatial, Index source);
  [[nodiscard]] Psdtf::Blocks gather(const Spectrograms& spectra) const;
  [[nodiscard]] Grid power_activations(const Grid& activations) const;

  Index band_;
  std::vector<Block> blocks_;
  std::vector<Index> owners_;
  Eigen::ArrayXf power_sums_;  ///< of each basis of the dictionary, squared
  std::optional<Psdtf> model_;
};

}  // namespace stemfill
