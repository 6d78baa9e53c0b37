#include "spectral/array_stft.h"

#include <algorithm>
#include <limits>

#include "spectral/fft.h"
#include "spectral/stft_kernel.h"
#include "stemfill/core/interval.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// Tasks of about so many samples stay in the cache.
constexpr Index kArrayTaskSamples = 1 << 14;

// On the grid continued without end, so the first may be negative.
Interval frames_over(Interval samples, const StftSettings& grid) {
  const auto [start, end] = samples.shifted(-grid.samples_under(0).start);
  const Index overlap = ceil_div(grid.size, grid.hop);
  return {(start + overlap * grid.hop - grid.size) / grid.hop + 1 - overlap,
          ceil_div(end, grid.hop)};
}

// Adds `window` times `values`, which lie under `frame`, to the `sum` that holds `samples`.
void overlap_add(const Signal& window, const float* values, Interval frame, Interval samples,
                 float* sum) {
  const Interval shared = frame.within(samples);
  const Index skipped = shared.start - frame.start;
  multiply_add(window.data() + skipped, values + skipped, shared.size(),
               sum + (shared.start - samples.start));
}

}  // namespace

void stft_into(const StftSettings& settings, Index length, const SampleReader& read,
               Eigen::Ref<Spectrogram> frames) {
  const Signal window = make_window(settings);
  const Index per_task = ceil_div(std::max(kArrayTaskSamples, settings.size), settings.hop);
  parallel_chunks(frames.cols(), per_task, [&](Index first, Index count) {
    const Interval span =
        settings.samples_under(first).joined(settings.samples_under(first + count - 1));
    const Interval inside = span.within({0, length});
    Signal samples = Signal::Zero(span.size());
    if (!inside.empty()) read(inside.start, inside.shifted(-span.start).of(samples));
    RealFft<float> fft(settings.fft_size());
    fft.time().setZero();
    for (Index n = 0; n < count; ++n) {
      multiply(&samples[n * settings.hop], window.data(), settings.size, fft.time().data());
      fft.forward();
      std::copy_n(fft.bins().data(), frames.rows(), &frames(0, first + n));
    }
  });
}

void istft_into(const StftSettings& settings, const Eigen::Ref<const Spectrogram>& frames,
                Eigen::Ref<Signal> signal) {
  const Signal window = make_window(settings);
  const Interval given{0, frames.cols()};
  // One over the sum of these frames' squared windows, and over the inverse FFT's own factor.
  const auto gains_of = [&](Interval samples, Interval summed) -> Signal {
    Signal sum = Signal::Zero(samples.size());
    for (Index frame = summed.start; frame < summed.end; ++frame) {
      overlap_add(window, window.data(), settings.samples_under(frame), samples, sum.data());
    }
    sum *= static_cast<float>(settings.fft_size());
    return (sum > std::numeric_limits<float>::min()).select(sum.inverse(), 0);
  };
  // Away from the ends, the gains repeat with each hop.
  const Signal steady = gains_of({0, settings.hop}, frames_over({0, settings.hop}, settings));

  // A frame over the edge between two tasks is transformed by both.
  constexpr Index kWindowsPerTask = 16;
  const Index per_task =
      round_up(std::max(kArrayTaskSamples, kWindowsPerTask * settings.size), settings.hop);
  parallel_chunks(signal.size(), per_task, [&](Index first, Index count) {
    const Interval span{first, first + count};
    const Interval needed = frames_over(span, settings).within(given);
    span.of(signal).setZero();
    RealFft<float> fft(settings.fft_size());
    for (Index frame = needed.start; frame < needed.end; ++frame) {
      std::copy_n(frames.col(frame).data(), frames.rows(), fft.bins().data());
      fft.backward();
      overlap_add(window, fft.time().data(), settings.samples_under(frame), span, &signal[first]);
    }
    for (Index start = span.start; start < span.end; start += settings.hop) {
      const Interval hop = span.within({start, start + settings.hop});
      const Interval over = frames_over(hop, settings);
      if (over.within(given) == over) {
        hop.of(signal) *= steady.head(hop.size());
      } else {
        hop.of(signal) *= gains_of(hop, over.within(given));
      }
    }
  });
}

}  // namespace stemfill
