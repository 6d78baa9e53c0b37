#include <nanobind/stl/complex.h>

#include "arrays.h"
#include "keywords.h"
#include "spectral/array_stft.h"
#include "spectral/options.h"
#include "stemfill/core/parallel.h"

namespace stemfill::python {
namespace {

/// Channels x frames x bins, so that each frame is contiguous.
using Frames = nb::ndarray<const Complex, nb::ndim<3>, nb::c_contig, nb::device::cpu>;

nb::object forward_stft(const Table& audio, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  const StftSettings settings = keywords.options<StftOptions>().over({});
  if (audio.size() == 0) throw Error("audio holds no samples");
  const auto length = static_cast<Index>(audio.shape(0));
  const auto channels = static_cast<Index>(audio.shape(1));
  const Index bins = settings.bins();
  const Index frames = settings.frames(length);
  nb::object array = new_array({channels, frames, bins}, "complex64");
  auto* const output = values_of<Complex>(array);
  keywords.run_unwatched([&] {
    parallel_for(channels, [&](Index channel) {
      const auto read = [&](Index start, Eigen::Ref<Signal> samples) {
        copy_block(audio, start, channel, samples);
      };
      stft_into(settings, length, read,
                Spectrogram::Map(output + channel * frames * bins, bins, frames));
    });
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
  const auto channels = static_cast<Index>(input.shape(0));
  nb::object array = new_array({channels, length}, "float32");
  Eigen::Map<Grid> samples(values_of<float>(array), length, channels);
  keywords.run_unwatched([&] {
    parallel_for(channels, [&](Index channel) {
      istft_into(settings, Spectrogram::Map(input.data() + channel * frames * bins, bins, frames),
                 samples.col(channel));
    });
  });
  return array.attr("T");
}

}  // namespace

void bind_stft(nb::module_& module) {
  module.def("stft", forward_stft);
  module.def("istft", inverse_stft);
}

}  // namespace stemfill::python
