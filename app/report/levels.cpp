#include "report/levels.h"

#include <algorithm>
#include <cmath>

#include "score/filtering.h"

namespace stemfill::report {
namespace {

constexpr Index kBlocksPerSecond = 10;
constexpr Index kMostBlocks = 20000;
constexpr Index kMostLevelPoints = 300;
constexpr double kLevelRange = 80;  // dB; a fade to nothing would flatten the rest of the chart

}  // namespace

Levels::Levels(const Section& section, int rate, const Progress& progress)
    : section_(section),
      rate_(rate),
      length_(section.versions.front().audio.length()),
      block_(std::max(ceil_div(rate, kBlocksPerSecond), ceil_div(length_, kMostBlocks))) {
  std::vector<Interval> spans;
  for (Index start = 0; start < length_; start += block_) spans.push_back({start, start + block_});
  const Signals signals{{section.versions[section.before].audio},
                        {section.versions[section.after].audio}};
  for (const auto& sums :
       measure_energies(signals, {{0, 0}}, spans, SpanEdges::kContinuous, nullptr, progress)) {
    blocks_.push_back(sums.front());
  }
}

Energies Levels::sum(Index first, Index count) const {
  Energies total;
  for (const Energies& block : std::span(blocks_).subspan(first, count)) total += block;
  return total;
}

double Levels::decibels(double energy, Index samples) const {
  const Index channels = section_.versions.front().audio.channels();
  return 10 * std::log10(energy / static_cast<double>(samples * channels));
}

Interval Levels::most_changed(Index length) const {
  if (length >= length_) return {0, length_};
  const Index count = std::max<Index>(length / block_, 1);
  // The middle counts most, so that a lone event is heard with what comes before and after it.
  const Eigen::ArrayXd weights = 2 - Eigen::ArrayXd::LinSpaced(count, -1, 1).abs();
  Eigen::ArrayXd interest(std::ssize(blocks_));
  std::ranges::transform(blocks_, interest.begin(), [](const Energies& block) {
    return std::sqrt(block.error) * std::sqrt(block.estimate);
  });
  Eigen::ArrayXd totals(interest.size() - count + 1);
  for (Index first = 0; first < totals.size(); ++first) {
    totals[first] = (interest.segment(first, count) * weights).sum();
  }
  Index best = 0;
  totals.maxCoeff(&best);
  return Interval{0, length}.shifted(std::min(best * block_, length_ - length));
}

plot::Figure Levels::curves() const {
  const Index group = ceil_div(std::ssize(blocks_), kMostLevelPoints);
  std::vector<plot::Series> series = {{section_.versions[section_.before].label},
                                      {section_.versions[section_.after].label},
                                      {"Difference signal"}};
  const Energies whole = sum(0, std::ssize(blocks_));
  const double floor = decibels(std::max(whole.reference, whole.estimate), length_) - kLevelRange;
  for (Index first = 0; first < std::ssize(blocks_); first += group) {
    const Energies sums = sum(first, std::min(group, std::ssize(blocks_) - first));
    const Index samples = std::min(group * block_, length_ - first * block_);
    for (std::size_t line = 0; const double energy : {sums.reference, sums.estimate, sums.error}) {
      series[line].x.push_back(static_cast<double>(2 * first * block_ + samples) / (2.0 * rate_));
      series[line++].y.push_back(std::max(decibels(energy, samples), floor));
    }
  }
  return {fmt::format("Levels in windows of {:.3g} s", static_cast<double>(group * block_) / rate_),
          1,
          {plot::LineChart{{"", "Time (s)", "RMS level (dBFS)"}, series}},
          kFigureWidth};
}

ScoreTable Levels::empty_table(const Section& section) {
  return {"RMS levels, in dBFS",
          {{"name", section.versions[section.before].label, section.versions[section.after].label,
            "Difference signal", "Its share of the energy"}}};
}

std::vector<std::string> Levels::table_row() const {
  const Energies whole = sum(0, std::ssize(blocks_));
  std::vector<std::string> row{section_.name};
  for (const double energy : {whole.reference, whole.estimate, whole.error}) {
    row.push_back(fmt::format("{:.2f}", decibels(energy, length_)));
  }
  const double share =
      whole.error > 0 ? 100 * whole.error / std::max(whole.reference, whole.estimate) : 0;
  row.push_back(share > 0 && share < 0.01 ? "under 0.01%" : fmt::format("{:.2f}%", share));
  return row;
}

}  // namespace stemfill::report
