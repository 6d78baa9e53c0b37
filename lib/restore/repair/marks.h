#pragma once

// What the user's labels ask for: regions to discard, and findings to repair.

#include <set>

#include "restore/repair/coverage.h"
#include "stemfill/restore/repair/repair.h"

namespace stemfill {

class Marks {
 public:
  /// Adds a warning for labels that ask for nothing. Throws if one does not fit the recording.
  Marks(const AudioSource& source, const RepairOptions& options,
        std::vector<std::string>& warnings);

  [[nodiscard]] bool has_clicks() const { return !clicks_.empty(); }

  /// The faults to discard and rebuild. A label 'click' that was not `found` is one of them.
  [[nodiscard]] Faults regions(const Faults& found) const;

  /// Where a label says 'clipping' and none was `found`, takes the label's word for it.
  [[nodiscard]] Faults assumed_clipping(const Faults& found,
                                        std::vector<std::string>& warnings) const;

  /// The parts of a `finding` that the labels name.
  [[nodiscard]] Faults parts_of(const Fault& finding) const;

 private:
  /// What tells a click from any other: its span and channel.
  using Places = std::set<std::pair<Interval, Index>>;
  static Places places_of_clicks(const Faults& faults);

  const AudioSource& source_;
  Faults marked_;
  Coverage clipping_;
  Places clicks_;
};

}  // namespace stemfill
