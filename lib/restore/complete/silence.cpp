#include "restore/complete/silence.h"

#include <algorithm>

#include "stemfill/core/interval.h"

namespace stemfill {
namespace {

// The runs of samples no larger than `hush`. Short ones are holes that span all bins.
Intervals silences_of(const WaveformView& samples, double hush, int rate) {
  constexpr double kShortest = 0.15;  // seconds
  const Index shortest = std::min(samples_in(kShortest, rate), samples.size());
  Intervals silences;
  for (Index start = 0, end = 0; end <= samples.size(); ++end) {
    if (end < samples.size() && std::abs(samples[end]) <= hush) continue;
    if (end - start >= shortest) silences.push_back({start, end});
    start = end + 1;
  }
  return silences;
}

// 0 in the silences, and 1 from a short way outside them.
Waveform gate_for(const Intervals& silences, Index length, int rate) {
  constexpr double kFade = 0.005;  // seconds
  const Index fade = samples_in(kFade, rate) + 1;
  Waveform gate = Waveform::Ones(length);
  for (const Interval& silence : silences) {
    const Interval around = silence.widened(fade).within({0, length});
    for (Index n = around.start; n < around.end; ++n) {
      const Index distance = std::max({silence.start - n, n + 1 - silence.end, Index{0}});
      gate[n] *= static_cast<double>(distance) / static_cast<double>(fade);
    }
  }
  return gate;
}

}  // namespace

void keep_silence(std::span<const Samples> stems, std::span<Samples> corrections, int rate) {
  constexpr double kRounding = 1e-6;  // of the energy
  constexpr double kDither = 3e-4;    // of the peak: -70 dB
  const Index length = stems.front().rows();
  double hush = 0;
  for (const Samples& stem : stems) hush = std::max(hush, kDither * stem.abs().maxCoeff());
  for (Index channel = 0; channel < stems.front().cols(); ++channel) {
    std::vector<Intervals> silences;
    for (const Samples& stem : stems)
      silences.push_back(silences_of(stem.col(channel), hush, rate));
    if (std::ranges::all_of(silences, &Intervals::empty)) continue;

    Eigen::ArrayXXd gates(length, stems.size());
    Eigen::ArrayXXd changes(length, stems.size());
    for (Index n = 0; n < gates.cols(); ++n) {
      gates.col(n) = gate_for(silences[n], length, rate);
      changes.col(n) = corrections[n].col(channel);
    }
    if (changes.rowwise().sum().square().sum() < kRounding * changes.square().sum()) {
      // The stems that sound take back what the others were to get, by the size of their changes.
      const Eigen::RowVectorXd sizes = changes.square().colwise().sum();
      const Waveform excess = (gates * changes).rowwise().sum() /
                              ((gates.matrix() * sizes.transpose()).array() + 1e-300);
      changes -= (excess.matrix() * sizes).array();
    }
    for (Index n = 0; n < gates.cols(); ++n) {
      corrections[n].col(channel) = gates.col(n) * changes.col(n);
    }
  }
}

}  // namespace stemfill
