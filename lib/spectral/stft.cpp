#include "stemfill/spectral/stft.h"

#include <algorithm>

#include "spectral/fft.h"
#include "spectral/stft_kernel.h"
#include "stemfill/core/parallel.h"

namespace stemfill {

Stft::Stft(const StftSettings& settings, Index length)
    : settings_(settings),
      window_(make_window(settings)),
      synthesis_window_(window_ / static_cast<float>(settings.fft_size())),
      coverage_(Signal::Zero(length)) {
  for (Index frame = 0; frame < frames(); ++frame) {
    const auto [in_signal, in_frame] = samples_of(frame);
    in_signal.of(coverage_) += in_frame.of(window_).square();
  }
}

std::pair<Interval, Interval> Stft::samples_of(Index frame) const {
  const Interval all = settings_.samples_under(frame);
  const Interval inside = all.within({0, length()});
  if (inside.empty()) return {};
  return {inside, inside.shifted(-all.start)};
}

void Stft::transform(const float* input, Index count, const JointRule& rule, float* output) const {
  // A run of frames is longer than a window, so every other run can add to the output at once, and
  // each sample's sum has the same order on any number of threads.
  constexpr Index kSamplesPerRun = 1 << 14;
  const Index size = settings_.fft_size();
  const Index run_length = std::max(ceil_div(settings_.size, settings_.hop), kSamplesPerRun / size);
  const auto do_run = [&](Index run) {
    std::vector<RealFft<float>> ffts;
    std::vector<Complex*> spectra(count);
    for (Complex*& spectrum : spectra) spectrum = ffts.emplace_back(size).bins().data();
    for (Index frame = run * run_length; frame < std::min(frames(), (run + 1) * run_length);
         ++frame) {
      if (skips(frame)) continue;
      const auto [in_signal, in_frame] = samples_of(frame);
      for (Index n = 0; n < count && input != nullptr; ++n) {
        if (in_frame.size() < size) ffts[n].time().setZero();
        multiply(input + n * length() + in_signal.start, window_.data() + in_frame.start,
                 in_frame.size(), ffts[n].time().data() + in_frame.start);
        ffts[n].forward();
      }
      rule(frame, spectra);
      for (Index n = 0; n < count && output != nullptr; ++n) {
        ffts[n].backward();
        multiply_add(ffts[n].time().data() + in_frame.start,
                     synthesis_window_.data() + in_frame.start, in_frame.size(),
                     output + n * length() + in_signal.start);
      }
    }
  };
  const Index runs = ceil_div(frames(), run_length);
  if (output == nullptr) return parallel_for(runs, do_run);
  parallel_for((runs + 1) / 2, [&](Index index) { do_run(2 * index); });
  parallel_for(runs / 2, [&](Index index) { do_run(2 * index + 1); });
}

Stft::JointRule Stft::for_one(const FrameRule& rule) const {
  return [&rule, count = bins()](Index frame, Frames spectra) {
    rule(frame, Eigen::ArrayXcf::Map(spectra.front(), count));
  };
}

void Stft::analyse(const Signal& signal, const FrameRule& rule) const {
  transform(signal.data(), 1, for_one(rule), nullptr);
}

Signal Stft::synthesise(const FrameRule& rule) const {
  Signal signal = Signal::Zero(length());
  transform(nullptr, 1, for_one(rule), signal.data());
  return signal;
}

Signal Stft::modify(const Signal& signal, const FrameRule& rule) const {
  Signal modified = Signal::Zero(length());
  transform(signal.data(), 1, for_one(rule), modified.data());
  return modified;
}

void Stft::analyse_all(const Grid& signals, const JointRule& rule) const {
  transform(signals.data(), signals.cols(), rule, nullptr);
}

Grid Stft::synthesise_all(Index count, const JointRule& rule) const {
  Grid signals = Grid::Zero(length(), count);
  transform(nullptr, count, rule, signals.data());
  return signals;
}

Grid Stft::modify_all(const Grid& signals, const JointRule& rule) const {
  Grid modified = Grid::Zero(length(), signals.cols());
  transform(signals.data(), signals.cols(), rule, modified.data());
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
  analyse(signal, [&](Index frame, const Bins& values) {
    std::copy_n(values.data(), values.size(), &spectrogram(0, frame));
  });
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
