#pragma once

// What the tests of repair share. A low rate keeps them quick.

#include <numbers>

#include "stemfill/restore/repair/repair.h"
#include "support/support.h"

namespace stemfill {
inline doctest::String toString(const Intervals& intervals) {  // NOLINT: doctest's name
  std::string text;
  for (const auto& [start, end] : intervals) text += fmt::format("[{}, {}) ", start, end);
  return text.c_str();
}
}  // namespace stemfill

namespace stemfill::test {

constexpr int kTakeRate = 8000;

/// Notes over a faint noise floor, as a recording has.
inline Samples take(double seconds, Index channels = 1, int seed = 1) {
  const Index length = samples_in(seconds, kTakeRate);
  const Samples sound =
      melody(length, kTakeRate, seed, channels) + 0.002 * noise(length, channels, seed);
  return sound.cast<float>().cast<double>();
}

/// `shape` of the time in seconds.
inline Samples synthesised(double seconds, const std::function<double(double)>& shape,
                           int rate = kTakeRate) {
  Samples samples(samples_in(seconds, rate), 1);
  for (Index n = 0; n < samples.rows(); ++n) samples(n) = shape(static_cast<double>(n) / rate);
  return samples;
}

inline double sine(double hertz, double time) {
  return std::sin(2 * std::numbers::pi * hertz * time);
}

/// Six unrelated partials from `lowest` Hz up, with an RMS of 1.
inline Samples dense_chord(double seconds, double lowest) {
  return synthesised(seconds, [=](double t) {
    double sum = 0;
    for (const double square : {1, 2, 3, 5, 7, 11}) sum += sine(lowest * std::sqrt(square), t);
    return sum / std::numbers::sqrt3;
  });
}

inline Samples quantised(const Samples& samples, double steps = 32768) {
  return (samples * steps).round() / steps;
}

inline Samples clipped(const Samples& samples, double low, double high) {
  return samples.max(low).min(high);
}

/// Straight up to `knee`, and from there along a tanh toward 1.
inline Samples soft_clipped(const Samples& samples, double knee) {
  const Samples straight = clipped(samples, -knee, knee);
  return straight + (1 - knee) * ((samples - straight) / (1 - knee)).tanh();
}

inline Samples with_dropouts(Samples samples, const Intervals& spans, bool held = false) {
  for (const Interval& span : spans) {
    for (Index n = span.start; n < span.end; ++n)
      samples.row(n) = samples.row(n - 1) * (held ? 1 : 0);
  }
  return samples;
}

/// Through a short low-pass filter with no delay, as resampling does, and with a coder's noise.
inline Samples blurred(const Samples& samples, double noise_level = 0.01) {
  const Index inner = samples.rows() - 2;
  Samples result = samples + noise_level / 0.1 * samples.abs().maxCoeff() *
                                 noise(samples.rows(), samples.cols(), 11);
  result.middleRows(1, inner) += 0.02 * (samples.topRows(inner) + samples.bottomRows(inner) -
                                         2 * samples.middleRows(1, inner));
  return result;
}

/// At `factor` times the rate, by a sinc under a Hann window.
inline Samples upsampled(const Samples& mono, Index factor) {
  const Index reach = 32 * factor;
  const Waveform angles = Waveform::LinSpaced(2 * reach + 1, -32, 32) * std::numbers::pi;
  const Waveform pulse =
      (angles == 0).select(1, angles.sin() / angles) * (angles / 64).cos().square();
  Waveform sound = Waveform::Zero(factor * mono.rows() + 2 * reach);
  for (Index n = 0; n < mono.rows(); ++n)
    sound.segment(factor * n, pulse.size()) += mono(n) * pulse;
  return sound.segment(reach, factor * mono.rows());
}

/// A damped oscillation of 12 samples is added at each of `starts`.
inline Samples with_clicks(Samples samples, const std::vector<Index>& starts, double height) {
  for (const Index start : starts) {
    for (int n = 0; n < 12; ++n) samples.row(start + n) += height * std::pow(0.7, n) * std::cos(n);
  }
  return samples;
}

inline RepairOptions marking(std::vector<Label> labels) { return {std::move(labels), {}}; }
inline RepairOptions seeking(Search search) { return {{}, search}; }
inline RepairOptions with_clip_level(double level) { return {{}, {}, level}; }
inline RepairOptions with_doubtful() { return {{}, {}, {}, true}; }

inline Faults faults_in(const Samples& samples, int rate = kTakeRate) {
  return diagnose(MemorySource(samples, rate)).faults;
}

inline Samples repaired(const Samples& samples, const RepairOptions& options = {}) {
  const MemorySource source(samples, kTakeRate);
  MemorySink sink(source.shape());
  repair(source, diagnose(source, options).faults, sink);
  return sink.take();
}

inline Index clipped_samples(const Faults& faults, Index channel, bool upper) {
  Index count = 0;
  for (const Fault& fault : faults) {
    for (const ClippedPassage& passage : fault.passages) {
      if (fault.affects(channel) && passage.rail.is_upper() == upper) count += passage.samples;
    }
  }
  return count;
}

}  // namespace stemfill::test
