#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "stemfill/core/progress.h"
#include "stemfill/factor/method.h"
#include "stemfill/factor/psdtf.h"
#include "stemfill/io/audio.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill {

/// One source heard alone, at any rate and on any number of channels. Examples with the same name
/// are of the same source.
struct Example {
  std::string name;
  const AudioSource* audio = nullptr;
};

/// The `band` of the exact model: one block of every bin.
constexpr Index kFullBand = kMaxWindowSize;

/// What is unset is chosen from the recording.
struct SeparationOptions {
  /// How many stems to find blind. Give either this or examples.
  std::optional<int> sources;
  /// With several sources' examples, adds a stem for what none of them covers. One always has it.
  bool rest = false;
  /// Gives each bin to one stem. The STFT then defaults to the one that completion expects.
  bool binary = false;

  /// A named method is one plain model. Otherwise: PSDTF for a mixture that one component for each
  /// source explains, and the average of several KL models for any other, or with examples.
  std::optional<Method> method;
  /// The number of components: in all when blind, and for each source that has examples.
  std::optional<int> rank;
  /// Of PSDTF where that is the method, and of NMF otherwise.
  std::optional<int> iterations;
  double tolerance = 0;
  std::optional<int> restarts;
  std::uint64_t seed = 0;
  /// The weight of the method's penalty, as in NmfOptions. With examples and no method it is that
  /// of the cosines between their bases and the rest's.
  std::optional<double> penalty;

  /// `t` and `t-psdtf` only; 1 is Cauchy.
  std::optional<double> degrees_of_freedom;
  std::optional<double> anneal_from;

  /// PSDTF only: the bins in a block. It implies that method.
  std::optional<Index> band;
  /// PSDTF only, and implies it: see PsdtfOptions.
  bool free_activations = false;

  StftOptions stft;

  /// Throws a UsageError that names the option.
  void validate() const;

  /// Whether the method is, or must be, a kind of PSDTF.
  [[nodiscard]] bool asks_for_psdtf() const;
  /// The NMF that is the method, or that PSDTF starts from. The rank is left to the caller.
  [[nodiscard]] NmfOptions nmf(int default_iterations, int default_restarts) const;
  [[nodiscard]] PsdtfOptions psdtf() const;
};

class SeparationModel;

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
  /// What the user should know, such as that there was nothing to separate.
  std::vector<std::string> warnings;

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
  [[nodiscard]] SeparationModel learn(SeparationSummary& summary, const Progress& progress) const;

  const AudioSource& mixture_;
  SeparationOptions options_;
  StftSettings stft_;
  std::vector<std::string> names_;
  std::vector<AudioSources> examples_;  ///< by source
};

}  // namespace stemfill
