#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "separate/training_set.h"
#include "spectral/blocks.h"
#include "stemfill/separate/separation.h"

namespace stemfill {

/// What a model is learnt from. The mixture must outlive the Splitter.
struct SeparationRequest {
  const AudioSource& mixture;
  const StftSettings& stft;
  /// Frames of the mixture under that STFT.
  const TrainingSet& training;
  /// Of the stems.
  const std::vector<std::string>& names;
  /// For each of the first stems; there are none when separating blind.
  const std::vector<AudioSources>& examples;
  const SeparationOptions& options;

  [[nodiscard]] Index stems() const { return std::ssize(names); }
  /// The stem for what no example covers, if there is one.
  [[nodiscard]] std::optional<Index> rest() const {
    const bool has_rest = !examples.empty() && examples.size() < names.size();
    return has_rest ? std::optional(stems() - 1) : std::nullopt;
  }
};

/// What learning leaves, whatever the model: a way to split one recording block by block.
struct Splitter {
  BlockPlan plan;
  /// Each stem's samples in the block's `read`; they add up to the recording's. It is called from
  /// several threads at once.
  std::function<std::vector<Samples>(const Block& block, const Progress& progress)> split;
  /// The stem that `max_reduction` leaves some of the others in, if there is one.
  std::optional<Index> wanted{};
};

/// Scales each stem but the `receiver` by its gain, and adds to that one what they lose.
inline void hand_over(std::vector<Samples>& stems, const Eigen::ArrayXd& gains, Index receiver) {
  for (Index stem = 0; stem < gains.size(); ++stem) {
    if (stem == receiver) continue;
    stems[receiver] += (1 - gains[stem]) * stems[stem];
    stems[stem] *= gains[stem];
  }
}

/// The matrix that makes of N estimates s_n what their stems add to an equal share of the mixture:
/// sum_k `trust`(n, k) (s_n - s_k) / N.
inline Eigen::MatrixXf contrasts_of(const Grid& trust) {
  const Eigen::MatrixXf pairs = trust / trust.rows();
  return Eigen::MatrixXf(pairs.rowwise().sum().asDiagonal()) - pairs;
}

}  // namespace stemfill
