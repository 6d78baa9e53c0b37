#pragma once

#include <optional>
#include <vector>

#include "stemfill/eval/score/score.h"

namespace stemfill {

/// A view of part of a recording, or of a sum of recordings, that is silent outside that part.
class Excerpt {
 public:
  Excerpt(const AudioSources& parts, Interval span);

  [[nodiscard]] Index length() const { return span_.size(); }
  [[nodiscard]] Index channels() const {
    return channel_ ? 1 : parts_.front().source->shape().channels;
  }

  /// `span` counts from this excerpt's start.
  [[nodiscard]] Excerpt cut(Interval span) const;
  [[nodiscard]] Excerpt channel(Index index) const;
  /// This excerpt plus `gain` times another of the same length.
  [[nodiscard]] Excerpt plus(const Excerpt& other, double gain = 1) const;

  [[nodiscard]] Samples read(Index start, Index count) const;

 private:
  struct Part {
    const AudioSource* source;
    Index shift;
    double gain;  ///< 1 for the first
  };

  std::vector<Part> parts_;
  Interval span_;
  std::optional<Index> channel_;
};

/// References and estimates of one length and channel count.
struct Signals {
  std::vector<Excerpt> references;
  std::vector<Excerpt> estimates;

  [[nodiscard]] Index length() const { return references.front().length(); }
  [[nodiscard]] Index channels() const { return references.front().channels(); }
  /// Over all references, and over all estimates. Each stem's channels are counted together.
  [[nodiscard]] Index reference_channels() const { return std::ssize(references) * channels(); }
  [[nodiscard]] Index estimate_channels() const { return std::ssize(estimates) * channels(); }

  [[nodiscard]] Signals cut(Interval span) const;
  [[nodiscard]] Signals channel(Index index) const;
};

/// A reference and an estimate, by their places in Signals.
struct StemPair {
  Index reference;
  Index estimate;
};
using StemPairs = std::vector<StemPair>;

}  // namespace stemfill
