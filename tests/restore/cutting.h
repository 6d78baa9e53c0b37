#pragma once

// Stems that masks cut from generated sources, and their completion.

#include <deque>

#include "stemfill/restore/complete/complete.h"
#include "stemfill/restore/ideal_masking.h"
#include "support/support.h"

namespace stemfill::test {

constexpr int kCutRate = 8000;
using Stems = std::vector<Samples>;

inline std::deque<MemorySource> as_sources(const Stems& stems, int rate) {
  std::deque<MemorySource> sources;
  for (const Samples& stem : stems) sources.emplace_back(stem, rate);
  return sources;
}

inline Stems two_tunes(Index length = 24000, Index channels = 1) {
  return {melody(length, kCutRate, 1, channels) + noise(length, channels, 3) / 50,
          melody(length, kCutRate, 2, channels) + noise(length, channels, 4) / 50};
}

struct CutStems {
  explicit CutStems(const Stems& originals, const MaskingOptions& options = {}, int rate = kCutRate)
      : masks(originals.size()) {
    const auto sources = as_sources(originals, rate);
    const IdealMasking masking(sources_of(sources), options);
    std::deque<MemorySink> sinks;
    for (std::size_t n = 0; n < originals.size(); ++n) sinks.emplace_back(masking.shape());
    masking.run({nullptr, sinks_of(sinks), [&](Index source, const std::vector<Grid>& channels) {
                   Grid& mask = masks[source];
                   mask.conservativeResize(channels[0].rows(), mask.cols() + channels[0].cols());
                   mask.rightCols(channels[0].cols()) = channels[0];
                 }});
    for (MemorySink& sink : sinks) stems.push_back(sink.take());
    stft = masking.stft();
  }

  Stems stems;
  std::vector<Grid> masks;  ///< of the first channel
  StftSettings stft;
};

struct Completed {
  explicit Completed(const Stems& given, const CompleteOptions& options = {},
                     CompleteInputs inputs = {}, int rate = kCutRate) {
    const auto sources = as_sources(given, rate);
    inputs.stems = sources_of(sources);
    std::deque<MemorySink> sinks;
    for (std::size_t n = 0; n < given.size(); ++n) sinks.emplace_back(completed_shape(inputs));
    summary = complete(inputs, options, sinks_of(sinks));
    for (MemorySink& sink : sinks) stems.push_back(sink.take());
  }

  Stems stems;
  CompleteSummary summary;
};

inline double gain(const Samples& original, const Samples& before, const Samples& after) {
  return snr(original, after) - snr(original, before);
}

inline MaskingOptions cut_with(const StftSettings& stft) {
  return {{stft.window, stft.size, stft.hop, stft.offset, stft.symmetric, stft.fft_size()}};
}

}  // namespace stemfill::test
