#include "stemfill/spectral/stft.h"

#include <nanobind/stl/complex.h>

#include "arrays.h"
#include "keywords.h"
#include "spectral/options.h"

namespace stemfill::python {
namespace {

/// Channels x frames x bins, so that each frame is contiguous.
using Frames = nb::ndarray<const Complex, nb::ndim<3>, nb::c_contig, nb::device::cpu>;

nb::object forward_stft(const Table& audio, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  const StftSettings settings = keywords.options<StftOptions>().over({});
  const auto samples = matrix_of<Grid>(audio);
  if (samples.size() == 0) throw Error("audio holds no samples");
  const Index bins = settings.bins();
  const Index frames = settings.frames(samples.rows());
  nb::object array = new_array({samples.cols(), frames, bins}, "complex64");
  auto* const output = values_of<Complex>(array);
  keywords.run_unwatched([&] {
    const Stft stft(settings, samples.rows());
    for (Index channel = 0; channel < samples.cols(); ++channel) {
      stft.analyse(samples.col(channel), [&](Index frame, const Stft::Bins& values) {
        std::copy_n(values.data(), bins, output + (channel * frames + frame) * bins);
      });
    }
  });
  return array;
}

nb::object inverse_stft(const Frames& input, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  const StftSettings settings = keywords.options<StftOptions>().over({});
  const auto frames = static_cast<Index>(input.shape(1));
  const auto bins = static_cast<Index>(input.shape(2));
  const Index length =
      keywords.get<Index>("length").value_or((frames - 1) * settings.hop + settings.offset);
  const Index missing = settings.frames(length) - frames;  // librosa leaves out the last
  if (length < 1 || bins != settings.bins() || missing < 0 || missing > 1) {
    throw Error("the spectrogram has {} bins x {} frames, but a {} gives {} x {} for {} samples",
                bins, frames, settings.describe(), settings.bins(), settings.frames(length),
                length);
  }
  Grid samples(length, input.shape(0));
  keywords.run_unwatched([&] {
    const Stft stft(settings, length);
    const Interval tail{std::max<Index>(0, length - settings.size), length};
    const Signal coverage = stft.coverage_of(frames, tail);
    for (Index channel = 0; channel < samples.cols(); ++channel) {
      const Signal sum = stft.synthesise([&](Index frame, Stft::Bins values) {
        values.setZero();
        if (frame == frames) return;
        std::copy_n(input.data() + (channel * frames + frame) * bins, bins, values.data());
      });
      samples.col(channel) = sum / stft.coverage();
      samples.col(channel).tail(tail.size()) = (coverage > 0).select(tail.of(sum) / coverage, 0);
    }
  });
  return array_of(std::move(samples));
}

}  // namespace

void bind_stft(nb::module_& module) {
  module.def("stft", forward_stft);
  module.def("istft", inverse_stft);
}

}  // namespace stemfill::python
