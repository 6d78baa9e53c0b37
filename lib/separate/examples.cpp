#include "separate/examples.h"

#include <algorithm>
#include <array>

#include "core/tunable.h"
#include "io/resampled_source.h"

namespace stemfill {
namespace {

struct ExampleTuning {
  /// An example is trusted up to this share of its sample rate.
  double pass_band = tunable("separate.examples.pass_band", 0.45, 0.35, 0.5);
};
const ExampleTuning kExamples;

void extend_upward(Grid& magnitudes, Index known, Index octave_below, const Eigen::ArrayXf& shape) {
  const Index missing = magnitudes.rows() - known;
  const Index top = known - octave_below;
  if (missing == 0 || top == 0) return;
  const float reference = shape.segment(octave_below, top).sum();
  for (auto frame : magnitudes.colwise()) {
    frame.tail(missing) = frame.segment(octave_below, top).sum() / reference * shape.tail(missing);
  }
}

}  // namespace

bool names_noise(std::string_view name) {
  constexpr std::array kWords{" noise ",  " hiss ",      " hum ",     " buzz ",
                              " rumble ", " room tone ", " roomtone "};
  std::string words = ' ' + lower_case(name) + ' ';
  std::ranges::replace_if(
      words, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
  return std::ranges::any_of(
      kWords, [&](const char* word) { return words.find(word) != std::string::npos; });
}

double pass_band(const AudioSource& example, int rate) {
  return example.shape().rate < rate ? kExamples.pass_band * example.shape().rate : rate / 2.0;
}

Grid example_magnitudes(const AudioSources& examples, const StftSettings& settings, int rate,
                        const Bands& bands, const Eigen::ArrayXf& mixture) {
  StftSettings sparse = settings;
  sparse.hop = std::max(settings.hop, settings.size / 2);
  Grid all(bands.count(), 0);
  for (const AudioSource* example : examples) {
    const TrainingSet training = training_set_of(ResampledSource(*example, rate), sparse);
    if (training.is_silent) {
      throw Error("the example {} is silent; give one in which the source is heard",
                  example->name());
    }
    Grid magnitudes = bands.magnitudes(training.spectra);
    if (example->shape().rate < rate) {
      const double edge = pass_band(*example, rate);
      extend_upward(magnitudes, bands.count_below(edge), bands.count_below(edge / 2), mixture);
    }
    all.conservativeResize(Eigen::NoChange, all.cols() + magnitudes.cols());
    all.rightCols(magnitudes.cols()) = magnitudes;
  }
  return all;
}

}  // namespace stemfill
