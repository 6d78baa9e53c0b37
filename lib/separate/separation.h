#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stemfill/core/progress.h"
#include "stemfill/separate/options.h"

namespace stemfill {

class SceneFilter;

/// What a separation settled on.
struct SeparationSummary {
  Method method = Method::kKl;
  /// How many models were averaged.
  Index models = 1;
  /// The components of the largest.
  Index rank = 0;
  /// For PSDTF, the bins in a block.
  std::optional<Index> band;
  /// The mixture is digital silence, and so is every stem.
  bool is_silent = false;

  /// Such as "psdtf at rank 3 in blocks of 128 bins".
  [[nodiscard]] std::string describe() const;
};

/// Splits a mixture into stems that add up to it: blind, or guided by examples of its sources.
///
/// One model is learnt from frames spread over the whole mixture, and then filters it block by
/// block. Time grows in step with the length, and memory not at all.
class Separation {
 public:
  /// Checks the request, and that the machine has the memory for it. The audio must outlive this.
  Separation(const AudioSource& mixture, const std::vector<Example>& examples,
             const SeparationOptions& options);

  /// One for each stem: "source1" and so on, from the lowest in pitch; or the examples' names in
  /// the order given, then "rest".
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const StftSettings& stft() const { return stft_; }

  /// Writes a stem in the mixture's shape to each sink, in the order of names().
  // NOLINTNEXTLINE(modernize-use-nodiscard): the stems are the result
  SeparationSummary run(const AudioSinks& stems, const Progress& progress = {}) const;

 private:
  void name_stems(const std::vector<Example>& examples);
  void check_memory() const;
  [[nodiscard]] Index block_frames() const;
  [[nodiscard]] double block_bytes() const;
  [[nodiscard]] double learning_share() const;
  [[nodiscard]] SceneFilter learn(SeparationSummary& summary, const Progress& progress) const;

  const AudioSource& mixture_;
  SeparationOptions options_;
  StftSettings stft_;
  std::vector<std::string> names_;
  std::vector<AudioSources> examples_;  ///< by source
};

}  // namespace stemfill
