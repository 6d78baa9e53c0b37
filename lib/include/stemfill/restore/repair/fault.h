#pragma once

#include <optional>
#include <vector>

#include "stemfill/core/interval.h"
#include "stemfill/core/names.h"
#include "stemfill/io/audio.h"
#include "stemfill/io/labels.h"

namespace stemfill {

/// Past this many seconds, the two sides of a hole no longer tell what was between them.
constexpr double kLongestRebuilt = 0.5;

/// The values of the samples that were cut off: one value, a few if the recording was dithered
/// afterwards, or all beyond an edge if it was resampled or coded.
struct Rail {
  double low = 0;
  double high = 0;
  /// The recording shows no rail, and this one is a guess. Its samples are restored halfway.
  bool is_assumed = false;

  [[nodiscard]] bool is_upper() const { return low > 0; }
  [[nodiscard]] bool is_blurred() const { return low < high; }
  /// The value nearest to zero.
  [[nodiscard]] double edge() const { return is_upper() ? low : high; }
  [[nodiscard]] bool holds(double sample) const { return low <= sample && sample <= high; }
  auto operator<=>(const Rail&) const = default;
};

/// Each sample of `span` that is on `rail` was clipped.
struct ClippedPassage {
  Interval span;
  Rail rail;
  Index samples = 0;
};

/// A possible dropout may be a pause, and possible clipping may be limiting or distortion.
enum class Damage { kClipping, kDropout, kRegion, kClick, kPossibleDropout, kPossibleClipping };

/// One thing to repair.
struct Fault {
  Damage kind = Damage::kRegion;
  Interval span;
  /// Counted from 0; unset for all. Clipping always has one.
  std::optional<Index> channel{};
  /// For a region, the frequencies to discard; unset for all.
  std::optional<FrequencyBand> band{};
  /// For clipping, each rail that is reached within `span`.
  std::vector<ClippedPassage> passages{};
  /// Alone or with the faults it overlaps, it lasts over kLongestRebuilt and is only partly filled.
  bool is_too_long = false;
  /// For a click whose samples wrapped round to the other rail, what must be added to them.
  double wrap = 0;

  [[nodiscard]] bool affects(Index which) const { return channel.value_or(which) == which; }
};

using Faults = std::vector<Fault>;

// Faults as labels, and back. A label's text carries what its times cannot:
// "clipping (channel 2)", "dropout", "possible dropout", "click (channel 1)" or "region".

inline constexpr Names<Damage, 6> kDamageNames{{{"clipping", Damage::kClipping},
                                                {"dropout", Damage::kDropout},
                                                {"region", Damage::kRegion},
                                                {"click", Damage::kClick},
                                                {"possible dropout", Damage::kPossibleDropout},
                                                {"possible clipping", Damage::kPossibleClipping}}};

Label label_of(const Fault& fault, const AudioShape& shape);
std::vector<Label> labels_of(const Faults& faults, const AudioShape& shape);

/// The fault that `label` marks, cut to the recording; "clip" and "clipped" mean "clipping",
/// and any other text but those above marks a region.
/// Clipping comes without its passages, and a point label with an empty span. Throws if the label
/// lies outside the recording's times, frequencies or channels.
Fault fault_of(const Label& label, const AudioSource& source);

}  // namespace stemfill
