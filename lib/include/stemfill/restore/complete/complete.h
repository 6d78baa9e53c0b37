#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "stemfill/core/progress.h"
#include "stemfill/factor/method.h"
#include "stemfill/io/audio.h"
#include "stemfill/spectral/mask_store.h"

namespace stemfill {

constexpr int kPosteriorRank = 24;
constexpr int kPosteriorRounds = 8;
constexpr int kThesisRank = 30;

struct CompleteInputs {
  AudioSources stems;
  /// Null: the sum of the stems. What the stems leave of it counts as one more stem.
  const AudioSource* mixture = nullptr;
  /// Empty: recovered from the stems. Otherwise one for each stem; the last of several may be left
  /// out when there is no mixture, as it is what the others leave.
  std::vector<const MaskSource*> masks;

  /// One stem, with nothing to show what it was cut from.
  [[nodiscard]] bool is_lone() const { return stems.size() == 1 && mixture == nullptr; }
};

struct CompleteOptions {
  /// Unset: posterior completion. Otherwise a kind of NMF fills the holes of each stem's power
  /// spectrogram alone, as in Wake (2024), which may well make the stem worse.
  std::optional<Method> method;
  /// What is left open is worked out from the stems.
  StftOptions stft;
  /// How far to distrust the masks: 0 for ideal ones, 0.2 for poor ones, at most 1. Unset:
  /// estimated. For posterior completion only.
  std::optional<double> doubt;
  /// Components for each stem. Posterior completion uses fewer in bands where little is at stake.
  std::optional<int> rank;
  /// The most rounds of posterior completion, or the updates of a method's NMF.
  std::optional<int> iterations;
  std::uint64_t seed = 0;

  // These go with a method.
  std::optional<double> penalty;
  std::optional<double> tolerance;
  std::optional<int> restarts;
  std::optional<double> degrees_of_freedom;

  /// Shares all that the stems leave of the mixture among them, whatever it is, so that they sum to
  /// it exactly. Needs two stems or more, and does nothing without a mixture.
  bool add_up = false;
  /// Stems without binary masks are not refined, even if a separator made them.
  bool keep_soft = false;

  void validate() const;
};

/// How a stem differs from what was cut from the mixture: it is `gain` times that, and `delay`
/// samples late. A stem that lost its start is early, and its delay negative.
struct Placement {
  double gain = 1;
  Index delay = 0;

  bool operator==(const Placement&) const = default;
};

struct CompleteSummary {
  /// What kind of stems these are, and what was done with them, in sentences for a musician.
  std::vector<std::string> notes;
  /// For each stem. Without a mixture they are relative to the first stem.
  std::vector<Placement> placements;
  /// The rate at which `stft` applies: the stems' own, unless they were resampled after the cut.
  int cut_rate = 0;
  /// The STFT that cut the stems. Unset if they have no holes.
  std::optional<StftSettings> stft;
  /// For each stem, the share of its bins that were holes.
  std::vector<double> holes;
  /// The mean doubt that was used, if any was.
  std::optional<double> doubt;
  /// The share of the recording that passed through unchanged, as completing it would do harm.
  double unchanged = 1;
  /// What the user should know, such as why audio passed through.
  std::vector<std::string> warnings;
};

/// The shape of each completed stem: that of the longest input. Throws if the inputs disagree.
AudioShape completed_shape(const CompleteInputs& inputs);

/// Fills the holes that binary time-frequency masks left in stems, and writes each to its sink.
/// Stems from any other separator are refined, and clean ones pass through. docs/complete.md and
/// docs/separators.md give the methods. Memory does not depend on the length.
CompleteSummary complete(const CompleteInputs& inputs, const CompleteOptions& options,
                         const AudioSinks& sinks, const Progress& progress = {});

}  // namespace stemfill
