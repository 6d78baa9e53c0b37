#include "stemfill/spectral/stft.h"

#include <nanobind/stl/complex.h>

#include "arrays.h"
#include "keywords.h"
#include "spectral/blocks.h"
#include "spectral/options.h"
#include "stemfill/core/parallel.h"

namespace stemfill::python {
namespace {

/// Channels x frames x bins, so that each frame is contiguous.
using Frames = nb::ndarray<const Complex, nb::ndim<3>, nb::c_contig, nb::device::cpu>;

// Calls task(block, its transform, its first frame). A block's work stays in the cache, where
// copies of a long signal would take longer than the FFTs.
template <class Task>
void for_each_block(const StftSettings& settings, Index length, const Task& task) {
  constexpr Index kBlockSamples = 1 << 19;
  const Index frames = std::max(kBlockSamples / settings.hop, 16 * context_frames(settings));
  const std::vector<Block> blocks = seamless_blocks(length, frames, settings);
  parallel_for(std::ssize(blocks), [&](Index index) {
    const Block& block = blocks[index];
    task(block, Stft(settings, block.read.size()), block.read.start / settings.hop);
  });
}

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
  const auto analyse = [&](const Block& block, const Stft& stft, Index first) {
    const Interval kept = kept_frames(block, settings);
    Signal signal(block.read.size());
    for (Index channel = 0; channel < channels; ++channel) {
      copy_block(audio, block.read.start, channel, signal);
      stft.analyse(signal, [&](Index frame, const Stft::Bins& values) {
        if (frame < kept.start || frame >= kept.end) return;
        std::copy_n(values.data(), bins, output + (channel * frames + first + frame) * bins);
      });
    }
  };
  keywords.run_unwatched([&] { for_each_block(settings, length, analyse); });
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
  const auto synthesise = [&](const Block& block, const Stft& stft, Index first) {
    const Interval tail{std::max<Index>(0, stft.length() - settings.size), stft.length()};
    Signal coverage = stft.coverage();
    tail.of(coverage) = stft.coverage_of(std::min(frames - first, stft.frames()), tail);
    const Interval kept = block.kept.shifted(-block.read.start);
    for (Index channel = 0; channel < channels; ++channel) {
      const Signal sum = stft.synthesise([&](Index frame, Stft::Bins values) {
        if (first + frame == frames) return static_cast<void>(values.setZero());
        std::copy_n(input.data() + (channel * frames + first + frame) * bins, bins, values.data());
      });
      // Where no frame covers a sample, its sum is zero too.
      samples.col(channel).segment(block.kept.start, kept.size()) =
          kept.of(sum) / kept.of(coverage).max(std::numeric_limits<float>::min());
    }
  };
  keywords.run_unwatched([&] { for_each_block(settings, length, synthesise); });
  return array.attr("T");
}

}  // namespace

void bind_stft(nb::module_& module) {
  module.def("stft", forward_stft);
  module.def("istft", inverse_stft);
}

}  // namespace stemfill::python
