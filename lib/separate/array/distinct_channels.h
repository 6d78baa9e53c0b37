#pragma once

#include <vector>

#include "separate/training_set.h"
#include "spatial/arrival_times.h"

namespace stemfill {

/// A recording without the channels that are silent, or only a mix of the others. In a spatial
/// model those would leave outputs that hold no source at all.
class DistinctChannels final : public AudioSource {
 public:
  /// `spectra` are frames of `whole`, which must outlive this. If fewer than two channels are
  /// distinct, all stay.
  DistinctChannels(const AudioSource& whole, const Spectrograms& spectra);

  /// How many are distinct, which may be 1 or 0.
  [[nodiscard]] Index count() const { return count_; }
  /// Those of these channels.
  [[nodiscard]] std::vector<SpectrogramView> among(const Spectrograms& spectra) const;
  [[nodiscard]] Samples narrowed(const Samples& whole) const {
    return whole(Eigen::indexing::all, kept_);
  }
  /// Mixes a stem of these channels to all of the recording's.
  [[nodiscard]] Samples widened(const Samples& stem) const { return stem.matrix() * mixing_; }

 private:
  struct Choice {
    std::vector<Index> kept;
    Eigen::MatrixXd mixing;
    Index count;
  };
  static Choice choose(const Spectrograms& spectra);
  DistinctChannels(const AudioSource& whole, Choice choice);
  void fetch(Index start, Eigen::Ref<Samples> block) const override;

  const AudioSource& whole_;
  std::vector<Index> kept_;
  Eigen::MatrixXd mixing_;  // kept x all
  Index count_;
};

}  // namespace stemfill
