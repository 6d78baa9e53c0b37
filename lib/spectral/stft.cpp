#include "stemfill/spectral/stft.h"

#include <algorithm>

#include "spectral/fft.h"
#include "spectral/stft_kernel.h"
#include "stemfill/core/parallel.h"

namespace stemfill {

Stft::Stft(const StftSettings& settings, Index length)
    : settings_(settings),
      window_(make_window(settings.window, settings.size, settings.symmetric)),
      synthesis_window_(window_ / static_cast<float>(settings.size)),
      coverage_(Signal::Zero(length)) {
  for (Index frame = 0; frame < frames(); ++frame) {
    const auto [in_signal, in_frame, count] = span_of(frame);
    coverage_.segment(in_signal, count) += window_.segment(in_frame, count).square();
  }
}

Stft::Span Stft::span_of(Index frame) const {
  const Index start = settings_.offset + frame * settings_.hop - settings_.size / 2;
  const Index first = std::clamp<Index>(start, 0, length());
  const Index end = std::clamp<Index>(start + settings_.size, 0, length());
  return {first, std::clamp<Index>(first - start, 0, settings_.size), end - first};
}

void Stft::transform(const Signal* input, const FrameRule& rule, Signal* output) const {
  // A run of frames is longer than a window, so every other run can add to the output at once, and
  // each sample's sum has the same order on any number of threads.
  constexpr Index kSamplesPerRun = 1 << 14;
  const Index run_length =
      std::max(ceil_div(settings_.size, settings_.hop), kSamplesPerRun / settings_.size);
  const auto do_run = [&](Index run) {
    RealFft<float> fft(settings_.size);
    float* time = fft.time().data();
    for (Index frame = run * run_length; frame < std::min(frames(), (run + 1) * run_length);
         ++frame) {
      if (skips(frame)) continue;
      const auto [in_signal, in_frame, count] = span_of(frame);
      if (input != nullptr) {
        if (count < settings_.size) fft.time().setZero();
        multiply(input->data() + in_signal, window_.data() + in_frame, count, time + in_frame);
        fft.forward();
      }
      rule(frame, fft.bins());
      if (output != nullptr) {
        fft.backward();
        multiply_add(time + in_frame, synthesis_window_.data() + in_frame, count,
                     output->data() + in_signal);
      }
    }
  };
  const Index runs = ceil_div(frames(), run_length);
  if (output == nullptr) return parallel_for(runs, do_run);
  output->setZero(length());
  parallel_for((runs + 1) / 2, [&](Index index) { do_run(2 * index); });
  parallel_for(runs / 2, [&](Index index) { do_run(2 * index + 1); });
}

void Stft::analyse(const Signal& signal, const FrameRule& rule) const {
  transform(&signal, rule, nullptr);
}

Signal Stft::synthesise(const FrameRule& rule) const {
  Signal signal;
  transform(nullptr, rule, &signal);
  return signal;
}

Signal Stft::modify(const Signal& signal, const FrameRule& rule) const {
  Signal modified;
  transform(&signal, rule, &modified);
  return modified;
}

Signal Stft::weigh(const Signal& signal, const Grid& gains) const {
  return modify(signal, [&](Index frame, Bins values) {
    scale_bins(&gains(0, frame), values.size(), values.data());
  });
}

Stft Stft::only_over(const Eigen::ArrayX<bool>& is_needed) const {
  Stft partial = *this;
  partial.skipped_.resize(frames());
  for (Index frame = 0; frame < frames(); ++frame) {
    const Span span = span_of(frame);
    partial.skipped_[frame] = !is_needed.segment(span.in_signal, span.count).any();
  }
  return partial;
}

Spectrogram Stft::forward(const Signal& signal) const {
  Spectrogram spectrogram(bins(), frames());
  analyse(signal, [&](Index frame, const Bins& values) { spectrogram.col(frame) = values; });
  return spectrogram;
}

Signal Stft::adjoint(const Spectrogram& spectrogram) const {
  return synthesise([&](Index frame, Bins values) { values = spectrogram.col(frame); });
}

Signal Stft::inverse(const Spectrogram& spectrogram) const {
  Signal signal = adjoint(spectrogram);
  signal /= coverage_;
  return signal;
}

}  // namespace stemfill
