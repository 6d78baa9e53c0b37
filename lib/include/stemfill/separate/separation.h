#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "stemfill/core/progress.h"
#include "stemfill/factor/method.h"
#include "stemfill/factor/psdtf.h"
#include "stemfill/io/audio.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill {

/// In seconds. It may end past the recording.
struct TimeRange {
  double start = 0;
  double end = std::numeric_limits<double>::infinity();
};

/// One source heard alone, at any rate and on any number of channels. Examples with the same name
/// are of the same source.
struct Example {
  std::string name;
  /// Null stands for the mixture itself, and then needs a `range`.
  const AudioSource* audio = nullptr;
  /// The part of the audio in which the source is alone; unset, all of it.
  std::optional<TimeRange> range{};
};

/// The `band` of the exact model: one block of every bin.
constexpr Index kFullBand = kMaxWindowSize;

/// What is unset is chosen from the recording.
struct SeparationOptions {
  /// How many stems to find blind. Give either this or examples.
  std::optional<int> sources;
  /// With several sources' examples, adds a stem for what none of them covers. One always has it.
  bool rest = false;
  /// In dB: the most by which steady noise is lowered in the other stem or, where no example is
  /// steady, by which the examples' sources are lowered in the rest.
  std::optional<double> max_reduction;
  /// Gives each bin to one stem. The STFT then defaults to the one that completion expects.
  bool binary = false;

  /// A named method is one plain model. Otherwise: FastMNMF for microphones in a room, PSDTF for a
  /// mixture that one component for each source explains, a fixed variance for an example of steady
  /// noise, and several KL models, pooled, for anything else.
  std::optional<Method> method;
  /// The number of components: in all when blind, and for each source that has examples.
  std::optional<int> rank;
  /// Of PSDTF where that is the method, and of NMF otherwise.
  std::optional<int> iterations;
  double tolerance = 0;
  std::optional<int> restarts;
  std::uint64_t seed = 0;
  /// The weight of the method's penalty, as in NmfOptions. With examples and no method it implies
  /// `cosine`, between their bases and the rest's.
  std::optional<double> penalty;

  /// `t`, `t-psdtf`, `fastmnmf` and `ilrma` only; 1 is Cauchy.
  std::optional<double> degrees_of_freedom;
  std::optional<double> anneal_from;

  /// PSDTF only: the bins in a block. It implies that method.
  std::optional<Index> band;
  /// PSDTF only, and implies it: see PsdtfOptions.
  bool free_activations = false;

  StftOptions stft;

  bool operator==(const SeparationOptions&) const = default;
  /// Throws a UsageError that names the option.
  void validate() const;

  /// Whether the method is, or must be, a kind of PSDTF.
  [[nodiscard]] bool asks_for_psdtf() const;
  /// Whether the method is FastMNMF or ILRMA.
  [[nodiscard]] bool asks_for_array() const;
  /// Whether these ask for one plain model.
  [[nodiscard]] bool names_a_model() const;
  /// The NMF that is the method, or that PSDTF starts from. The rank is left to the caller.
  [[nodiscard]] NmfOptions nmf(int default_iterations, int default_restarts) const;
  [[nodiscard]] PsdtfOptions psdtf() const;
};

struct Splitter;

/// What a separation settled on.
struct SeparationSummary {
  Method method = Method::kKl;
  /// That which the model used.
  StftSettings stft;
  /// How many models were averaged.
  Index models = 1;
  /// The components of the largest.
  Index rank = 0;
  /// For PSDTF, the bins in a block.
  std::optional<Index> band;
  /// Set if the examples were of steady noise: the lines of hum in it. The fields above then say
  /// nothing.
  std::optional<Index> hum_lines;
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
  /// For several microphones, run() may choose a longer one: see its summary.
  [[nodiscard]] const StftSettings& stft() const { return stft_; }

  /// Writes a stem in the mixture's shape to each sink, in the order of names().
  // NOLINTNEXTLINE(modernize-use-nodiscard): the stems are the result
  SeparationSummary run(const AudioSinks& stems, const Progress& progress = {}) const;

 private:
  void name_stems(const std::vector<Example>& examples);
  [[nodiscard]] const AudioSource& audio_of(const Example& example);
  [[nodiscard]] double learning_share() const;
  [[nodiscard]] Splitter learn(SeparationSummary& summary, const Progress& progress) const;

  const AudioSource& mixture_;
  SeparationOptions options_;
  StftSettings stft_;
  std::vector<std::string> names_;
  std::vector<AudioSources> examples_;  ///< by source
  std::vector<std::shared_ptr<const AudioSource>> excerpts_;
};

/// The most channels in all tracks of a take.
constexpr Index kMaxBleedChannels = 32;

struct BleedSummary {
  /// For each track, the energy that was taken out over its own, in dB; unset if it is unchanged.
  std::vector<std::optional<double>> removed;
  std::vector<std::string> warnings;
};

/// Writes each track of one take without the sound of the other players, in its own shape.
///
/// The tracks start together and have one rate. A stereo track among others is one player, and any
/// other channel may be one. Microphones on the same player keep that player's sound, and a track
/// in which no other player can be heard passes through bit for bit.
BleedSummary remove_bleed(const AudioSources& tracks, const AudioSinks& sinks,
                          const Progress& progress = {});

}  // namespace stemfill
