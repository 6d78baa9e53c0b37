#include "restore/complete/periodicity.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/quantile.h"
#include "spectral/fft.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {
namespace {

class Periodogram {
 public:
  // The series has a value every `step` samples. Its difference is taken, so that the slow changes
  // of the music do not leak into the lines.
  Periodogram(const Signal& series, Index step) : count_(series.size() - 1), step_(step) {
    constexpr Index kOversampling = 4;
    RealFft<float> fft(power_of_two_from(kOversampling * count_));
    fft.time().setZero();
    fft.time().head(count_) =
        (series.tail(count_) - series.head(count_)) * make_window(Window::kSqrtHann, count_);
    fft.forward();
    power_ = fft.bins().abs2();
  }

  // Adds the highest line in each third of an octave of periods, if it stands out from chance.
  void find_lines(double shortest, double longest, std::vector<FramePeriod>& lines) const {
    constexpr double kThirdOctave = 1.26;
    constexpr double kFewestCycles = 24;
    constexpr double kLeastStrength = 11.5;  // dB; chance gives 10 about once in a search
    constexpr double kPrecision = 0.35;      // in cycles over the series
    const auto length = static_cast<double>(count_ * step_);
    longest = std::min(longest, length / kFewestCycles);
    for (int band = 0; shortest * std::pow(kThirdOctave, band) < longest; ++band) {
      const double from = shortest * std::pow(kThirdOctave, band);
      const Interval cells = cells_between(from, std::min(from * kThirdOctave, longest));
      Index peak = 0;
      const float height = cells.of(power_).maxCoeff(&peak);
      peak += cells.start;
      const float before = power_[peak - 1];
      const float after = power_[peak + 1];
      if (height <= std::max(before, after)) continue;
      const double period = cell_of(static_cast<double>(peak) +
                                    (after - before) / (2 * (2 * height - before - after)));
      const Interval around = cells_between(period / kThirdOctave, period * kThirdOctave);
      const double strength =
          10 * std::log10(std::numbers::ln2 * height / quantile_of(around.of(power_), 0.5));
      if (strength > kLeastStrength)
        lines.push_back({period, kPrecision * period * period / length, strength});
    }
  }

 private:
  // From a period to its cell, and back.
  [[nodiscard]] double cell_of(double period) const {
    return static_cast<double>(2 * (power_.size() - 1) * step_) / period;
  }
  [[nodiscard]] Interval cells_between(double shortest, double longest) const {
    const auto cell = [&](double period) {
      return std::clamp<Index>(std::lround(cell_of(period)), 1, power_.size() - 2);
    };
    return {cell(longest), cell(shortest) + 1};
  }

  Index count_;
  Index step_;
  Signal power_;
};

// Two measures of the overlap in a bin: the real part of the product of stem and rest, and its
// size, each over their power. The first shows best through a window of the cutting one's size, and
// the second through one about as long as the hop. Both are summed over the lower third of the
// bins.
std::vector<FramePeriod> periods_through(const StemExcerpt& whole, Index size) {
  constexpr Index kMostWindows = 200;
  constexpr Index kStepsPerWindow = 18;
  const StemExcerpt excerpt = whole.most_contested(kMostWindows * size);
  Grid both(excerpt.stem.size(), 2);
  both << excerpt.stem, excerpt.mixture - excerpt.stem;
  const Stft stft({Window::kHann, size, size / kStepsPerWindow}, both.rows());
  const float floor = 1e-8F * static_cast<float>(size);
  Grid series(stft.frames(), 2);
  stft.analyse_all(both, [&](Index frame, Stft::Frames frames) {
    const auto a = Eigen::ArrayXcf::Map(frames[0], stft.bins() / 3);
    const auto b = Eigen::ArrayXcf::Map(frames[1], stft.bins() / 3);
    Grid parts(a.size(), 3);
    parts << a.real() * b.real() + a.imag() * b.imag(), a.abs2(), b.abs2();
    const Signal scale = (parts.col(1) + parts.col(2) + floor).inverse();
    series.row(frame) << (parts.col(0) * scale).sum(),
        ((parts.col(1) * parts.col(2)).sqrt() * scale).sum();
  });
  const auto window = static_cast<double>(size);
  std::vector<FramePeriod> lines;
  Periodogram(series.col(0), stft.settings().hop).find_lines(window / 8.5, window / 1.2, lines);
  Periodogram(series.col(1), stft.settings().hop).find_lines(window / 2.4, window / 0.6, lines);
  return lines;
}

bool is_multiple(const FramePeriod& longer, const FramePeriod& shorter) {
  const double times = std::round(longer.hop / shorter.hop);
  const double tolerance = longer.tolerance + times * shorter.tolerance;
  return times >= 1 && 10 * tolerance < shorter.hop &&
         std::abs(longer.hop - times * shorter.hop) < tolerance;
}

}  // namespace

std::vector<FramePeriod> find_frame_periods(const StemExcerpt& excerpt) {
  constexpr std::size_t kMostSuggestions = 3;
  std::vector<Index> sizes;
  for (Index unit = 64; unit <= 4096; unit *= 2) {
    for (const Index count : {4, 5, 6, 7}) sizes.push_back(count * unit);
  }
  std::erase_if(sizes, [&](Index size) { return size > 16384 || 6 * size > excerpt.stem.size(); });
  std::vector<std::vector<FramePeriod>> found(sizes.size());
  parallel_for(std::ssize(sizes), [&](Index n) { found[n] = periods_through(excerpt, sizes[n]); });
  std::vector<FramePeriod> all;
  for (const auto& some : found) all.insert(all.end(), some.begin(), some.end());
  std::ranges::stable_sort(all, std::greater(), &FramePeriod::strength);

  // A window with steps at its ends gives harmonics, of which any may be the highest.
  std::vector<FramePeriod> distinct;
  for (const FramePeriod& period : all) {
    const auto is_harmonic = [&](const FramePeriod& kept) { return is_multiple(kept, period); };
    const auto is_fundamental = [&](const FramePeriod& kept) { return is_multiple(period, kept); };
    if (std::ranges::none_of(distinct, is_harmonic)) {
      distinct.insert(std::ranges::find_if(distinct, is_fundamental), period);
    }
  }
  distinct.resize(std::min(distinct.size(), kMostSuggestions));
  return distinct;
}

}  // namespace stemfill
