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
      coverage_(length) {
  coverage_ = coverage_of(frames());
}

Signal Stft::coverage_of(Index count) const {
  Signal sum = Signal::Zero(length());
  for (Index frame = 0; frame < count; ++frame) {
    const auto [in_signal, in_frame] = samples_of(frame);
    in_signal.of(sum) += in_frame.of(window_).square();
  }
  return sum;
}

std::pair<Interval, Interval> Stft::samples_of(Index frame) const {
  const Index start = settings_.offset + frame * settings_.hop - settings_.size / 2;
  const Interval inside = Interval{start, start + settings_.size}.within({0, length()});
  if (inside.empty()) return {};
  return {inside, inside.shifted(-start)};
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
      const auto [in_signal, in_frame] = samples_of(frame);
      const Index count = in_signal.size();
      if (input != nullptr) {
        if (count < settings_.size) fft.time().setZero();
        multiply(input->data() + in_signal.start, window_.data() + in_frame.start, count,
                 time + in_frame.start);
        fft.forward();
      }
      rule(frame, fft.bins());
      if (output != nullptr) {
        fft.backward();
        multiply_add(time + in_frame.start, synthesis_window_.data() + in_frame.start, count,
                     output->data() + in_signal.start);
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
    partial.skipped_[frame] = !samples_of(frame).first.of(is_needed).any();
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
