#pragma once

// What the tests of separation share.

#include <deque>
#include <numbers>

#include "stemfill/separate/separation.h"
#include "support/support.h"

namespace stemfill::test {

constexpr int kSeparationRate = 4000;
using Stems = std::vector<Samples>;

// Plucked notes of 0.4 s, one for each pitch; 0 is a pause. `odd` leaves out the even partials.
inline Samples plucks(const std::vector<double>& pitches, int seed, bool odd = false,
                      int rate = kSeparationRate) {
  const Index length = 2 * rate / 5;
  const Eigen::ArrayXd time =
      Eigen::ArrayXd::LinSpaced(length, 0, static_cast<double>(length - 1)) / rate;
  const Eigen::ArrayXd envelope = 0.1 * (-3 * time).exp() * (50 * time.min(0.4 - time)).min(1);
  Random random(seed);
  Samples samples = Samples::Zero(length * std::ssize(pitches), 1);
  for (Index note = 0; note < std::ssize(pitches); ++note) {
    for (int partial = 1; pitches[note] > 0 && partial <= 5; partial += odd ? 2 : 1) {
      const Eigen::ArrayXd turns = partial * pitches[note] * time + random.uniform();
      samples.middleRows(note * length, length) +=
          envelope * (2 * std::numbers::pi * turns).sin() / partial;
    }
  }
  return samples;
}

// Two notes, alone and together, `repeats` times over.
inline Stems two_notes(Index repeats = 1) {
  return {plucks({200, 0, 200, 200, 0, 200}, 1).replicate(repeats, 1),
          plucks({0, 310, 310, 0, 310, 310}, 2).replicate(repeats, 1)};
}

// Short bursts of noise, off the beat of plucks().
inline Samples drum_hits(Index length) {
  Samples hits = Samples::Zero(length, 1);
  for (Index at = 300; at + 100 < length; at += 1100) {
    hits.middleRows(at, 100) = 2 * noise(100, 1, static_cast<int>(at));
  }
  return hits;
}

inline Samples panned(const Samples& mono, double angle) {
  return mono.matrix() * Eigen::RowVector2d(std::cos(angle), std::sin(angle));
}

inline SeparationOptions blind(std::optional<Method> method = {}) {
  SeparationOptions options;
  options.sources = 2;
  options.method = method;
  return options;
}

struct Separated {
  Stems stems;
  SeparationSummary summary;
  std::vector<std::string> names;
};

// Checks on the way that the stems add up to the mixture.
inline Separated separated(const Samples& mixture, const SeparationOptions& options,
                           const std::vector<Example>& examples = {},
                           const Progress& progress = {}) {
  const MemorySource source(mixture, kSeparationRate);
  const Separation separation(source, examples, options);
  std::deque<MemorySink> sinks;
  for (std::size_t n = 0; n < separation.names().size(); ++n) sinks.emplace_back(source.shape());
  Separated result{{}, separation.run(sinks_of(sinks), progress), separation.names()};
  Samples left = mixture;
  for (MemorySink& sink : sinks) left -= result.stems.emplace_back(sink.take());
  CHECK(left.matrix().norm() <= 1e-12 * mixture.matrix().norm());
  return result;
}

}  // namespace stemfill::test
