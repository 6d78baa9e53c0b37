#pragma once

// Which faults get which treatment, and the time that some of them cover.

#include "stemfill/restore/repair/fault.h"

namespace stemfill {

inline bool is_clipping(const Fault& fault) {
  return fault.kind == Damage::kClipping || fault.kind == Damage::kPossibleClipping;
}
inline bool is_click(const Fault& fault) { return fault.kind == Damage::kClick; }
inline bool is_discarded(const Fault& fault) { return !is_clipping(fault) && !is_click(fault); }
inline bool is_gap(const Fault& fault) { return is_discarded(fault) && !fault.band; }

inline bool is_doubtful(const Fault& fault) {
  return fault.kind == Damage::kPossibleDropout || fault.kind == Damage::kPossibleClipping;
}

/// Takes a possible fault for a real one.
inline void confirm(Fault& fault) {
  if (is_doubtful(fault)) fault.kind = is_clipping(fault) ? Damage::kClipping : Damage::kDropout;
}

/// For each channel, the merged spans of the faults that count.
class Coverage {
 public:
  Coverage(const Faults& faults, Index channels, bool (*counts)(const Fault&)) : spans_(channels) {
    for (Index channel = 0; channel < channels; ++channel) {
      for (const Fault& fault : faults) {
        if (fault.affects(channel) && counts(fault)) spans_[channel].push_back(fault.span);
      }
      spans_[channel] = merged(std::move(spans_[channel]));
    }
  }

  [[nodiscard]] const Intervals& of(Index channel) const { return spans_[channel]; }

  /// The spans that `fault` overlaps, in all its channels.
  [[nodiscard]] Intervals under(const Fault& fault) const {
    Intervals spans;
    for (Index channel = 0; channel < std::ssize(spans_); ++channel) {
      if (fault.affects(channel))
        std::ranges::copy(overlapping(spans_[channel], fault.span), std::back_inserter(spans));
    }
    return spans;
  }

 private:
  std::vector<Intervals> spans_;
};

}  // namespace stemfill
