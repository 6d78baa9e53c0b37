#include "report/waveforms.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "stemfill/restore/repair/fault.h"

namespace stemfill::report {
namespace {

constexpr std::size_t kMostWaveforms = 24;
constexpr std::size_t kWaveformColumns = 3;
constexpr double kLongestShown = 0.25;   // seconds on either side of the largest change
constexpr double kLeastContext = 0.001;  // seconds on either side of the changed samples
constexpr Index kMostWaveformPoints = 600;
constexpr Index kSearchBlock = 1 << 14;

/// The sample of a fault that changed most.
struct Mend {
  Damage kind;
  Interval fault;
  Index place = 0;
  Index channel = 0;
  double change = 0;
};

Mend largest_change(const Fault& fault, const Excerpt& difference) {
  Mend mend{fault.kind, fault.span};
  for (Index start = fault.span.start; start < fault.span.end; start += kSearchBlock) {
    const Samples changes =
        difference.read(start, std::min(kSearchBlock, fault.span.end - start)).abs();
    for (Index channel = 0; channel < changes.cols(); ++channel) {
      Index row = 0;
      const double change = changes.col(channel).maxCoeff(&row);
      if (fault.affects(channel) && change > mend.change)
        mend = {fault.kind, fault.span, start + row, channel, change};
    }
  }
  return mend;
}

/// The samples on either side of `mend` that changed too, beyond an output format's rounding. In a
/// clipped passage, that is one peak.
Interval changed_run(const Mend& mend, const Excerpt& difference, int rate) {
  constexpr Index kLongestBreak = 8;  // samples
  constexpr double kRounding = 0.01;  // of the largest change
  const Index reach = std::lround(kLongestShown * rate);
  const Eigen::ArrayXd changes =
      difference.read(mend.place - reach, 2 * reach + 1).col(mend.channel).abs();
  const auto extent = [&](Index step) {
    Index last = 0;
    for (Index distance = 1; distance <= std::min(reach, last + kLongestBreak); ++distance) {
      if (changes[reach + step * distance] > kRounding * mend.change) last = distance;
    }
    return last;
  };
  return {mend.place - extent(-1), mend.place + extent(1) + 1};
}

/// Many samples are thinned to the lowest and highest of each run, which keeps the outline.
plot::Series trace(std::string name, const Eigen::ArrayXd& samples, double first_ms, int rate) {
  plot::Series series{std::move(name)};
  const Index run = ceil_div(2 * samples.size(), kMostWaveformPoints);
  for (Index first = 0; first < samples.size(); first += run) {
    const auto part = samples.segment(first, std::min(run, samples.size() - first));
    const auto [lowest, highest] = std::minmax_element(part.begin(), part.end());
    for (const Index place : std::set{lowest - part.begin(), highest - part.begin()}) {
      series.add(first_ms + 1000.0 * static_cast<double>(first + place) / rate, part[place]);
    }
  }
  return series;
}

plot::LineChart waveform(const Mend& mend, const Excerpt& before, const Excerpt& after, int rate) {
  const bool fits =
      mend.kind != Damage::kClipping && mend.fault.size() <= std::lround(kLongestShown * rate);
  const Interval run = fits ? mend.fault : changed_run(mend, after.plus(before, -1), rate);
  const Index context = std::max<Index>(run.size() / 2, std::lround(kLeastContext * rate));
  const Interval shown =
      Interval{run.start - context, run.end + context}.within({0, before.length()});
  const auto trace_of = [&](const char* name, const Excerpt& audio) {
    return trace(name, audio.read(shown.start, shown.size()).col(mend.channel),
                 1000.0 * static_cast<double>(shown.start - run.start) / rate, rate);
  };
  std::string title = fmt::format("{} at {:.3f} s", name_of(kDamageNames, mend.kind),
                                  static_cast<double>(run.start) / rate);
  if (before.channels() > 1) title += fmt::format(", channel {}", mend.channel + 1);
  return {{title, "Time (ms)", "Sample value"},
          {trace_of("Before", before), trace_of("After", after)}};
}

}  // namespace

plot::Figure fault_waveforms(const AudioSource& damaged, const AudioSource& repaired,
                             const std::vector<Label>& faults) {
  const Interval all{0, damaged.shape().length};
  const int rate = damaged.shape().rate;
  const Excerpt before({&damaged}, all);
  const Excerpt after({&repaired}, all);
  std::vector<Mend> mends;
  for (const Label& label : faults) {
    const Mend mend = largest_change(fault_of(label, damaged), after.plus(before, -1));
    if (mend.change > 0) mends.push_back(mend);
  }

  plot::Figure figure{
      "The waveform around each repair", kWaveformColumns, {}, kFigureWidth / kWaveformColumns};
  if (mends.size() > kMostWaveforms) {
    figure.title = fmt::format("The waveform around the {} largest of {} repairs", kMostWaveforms,
                               mends.size());
    std::ranges::stable_sort(mends, std::greater(), &Mend::change);
    mends.resize(kMostWaveforms);
  }
  std::ranges::stable_sort(mends, {}, &Mend::place);
  for (const Mend& mend : mends) figure.panels.emplace_back(waveform(mend, before, after, rate));
  return figure;
}

}  // namespace stemfill::report
