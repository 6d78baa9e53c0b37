#include "restore/repair/blur.h"

#include <limits>
#include <numeric>

#include "core/tunable.h"

namespace stemfill {
namespace {

struct BlurTuning {
  /// Without a rail, a band of levels holds at most this share of the samples in it and in the
  /// equal band below.
  double natural_share = tunable("repair.blur.natural_share", 0.6, 0.5, 0.75);
  /// The log likelihood ratio against that, in bits.
  double least_bits = tunable("repair.blur.least_bits", 20.0, 8, 100);
  /// The widest blur, as a share of its level.
  double widest = tunable("repair.blur.widest", 0.1, 0.03, 0.2);
  /// A blur that was clipped again has this many samples on the exact rail for each one below it.
  double clipped_again = tunable("repair.blur.clipped_again", 0.55, 0.3, 0.9);
  /// Ringing and coding errors gather at a plateau's corners, so samples count as clipped from this
  /// share of the rail below its blur.
  double margin = tunable("repair.blur.margin", 0.04, 0, 0.1);
  /// An assumed rail lies where the number of samples beyond a level falls as this power of it, and
  /// has this width.
  double steepness = tunable("repair.blur.steepness", 8.0, 4, 20);
  double assumed_width = tunable("repair.blur.assumed_width", 0.06, 0, 0.15);
  /// The search for it goes upward, and ends where the weight has fallen to this share of its most.
  double dip = tunable("repair.blur.dip", 0.85, 0, 1);
};
const BlurTuning kBlur;

/// `width` is a share of `level`.
Rail blurred_rail(double level, double width) {
  const double inner = (1 - kBlur.margin - width) * level;
  const auto [low, high] =
      std::minmax({inner, std::copysign(std::numeric_limits<double>::max(), level)});
  return {low, high};
}

/// The samples of one `sign`, or with 0 the magnitudes of all, in equal bins up to their peak.
class Histogram {
 public:
  static constexpr Index kBins = 1024;

  Histogram(const std::vector<Waveform>& excerpts, double sign) : below_(kBins + 1) {
    double highest = 0;
    double lowest = 0;
    for (const Waveform& excerpt : excerpts) {
      if (sign >= 0) highest = std::max(highest, excerpt.maxCoeff());
      if (sign <= 0) lowest = std::min(lowest, excerpt.minCoeff());
    }
    peak_ = std::max(highest, -lowest);
    if (!std::isnormal(bin_width())) return;
    for (const Waveform& excerpt : excerpts) {
      for (const double sample : excerpt) {
        const double share = (sign == 0 ? std::abs(sample) : sign * sample) / peak_;
        if (share < 1.0 / 4) continue;
        const bool is_exact = sample == highest || sample == lowest;
        ++(is_exact ? exact_ : below_[std::min(static_cast<Index>(share * kBins) + 1, kBins)]);
      }
    }
    // Coarse quantisation leaves bins empty. Each count is shared with the empty bins below it, so
    // that a step of the quantiser is no peak.
    for (Index bin = kBins / 4 + 1, first = bin; bin <= kBins; ++bin) {
      if (below_[bin] == 0) continue;
      const Index count = bin + 1 - first;
      std::fill_n(below_.begin() + first, count, below_[bin] / static_cast<double>(count));
      first = bin + 1;
    }
    std::partial_sum(below_.begin(), below_.end(), below_.begin());
  }

  [[nodiscard]] double count(Interval bins) const {
    bins = bins.within({0, kBins});
    return bins.empty() ? 0 : below_[bins.end] - below_[bins.start];
  }
  /// The samples that equal an extreme, as on an exact rail. They are in no bin.
  [[nodiscard]] double exact() const { return exact_; }
  [[nodiscard]] double bin_width() const { return peak_ / kBins; }

 private:
  double peak_ = 0;
  double exact_ = 0;
  std::vector<double> below_;
};

/// The band near the top that stands out most from the one below it, by the binomial likelihood;
/// empty if none does.
Interval likeliest_band(const Histogram& histogram) {
  const double natural_share = kBlur.natural_share;
  constexpr Index kBins = Histogram::kBins;
  Interval best;
  double most = kBlur.least_bits;
  for (Index width = 1; width < kBins / 5; width += 1 + width / 4) {
    for (Interval bins{kBins - width, kBins}; bins.start >= std::max(kBins / 3, 4 * width);
         bins = bins.shifted(-1)) {
      const double inside = histogram.count(bins);
      const double below = histogram.count(bins.shifted(-width)) + 1;
      const double share = inside / (inside + below);
      if (share <= natural_share || histogram.count({bins.end, kBins}) > inside / 2) continue;
      const double bits = inside * std::log2(share / natural_share) +
                          below * std::log2((1 - share) / (1 - natural_share));
      if (bits > most) std::tie(most, best) = std::pair(bits, bins);
    }
  }
  return best;
}

/// The rail of one `sign`, or with 0 the upper one of a mirrored pair.
std::optional<JudgedRail> find_blurred_rail(const std::vector<Waveform>& excerpts, double sign,
                                            const Histogram& histogram) {
  const Interval bins = likeliest_band(histogram);
  // The top bin alone is an exact rail with dither, which is known more closely as that.
  if (bins.empty() || bins.start == Histogram::kBins - 1) return std::nullopt;
  const double middle = static_cast<double>(bins.start + bins.end) / 2;
  const double level = std::copysign(middle * histogram.bin_width(), sign);
  Blur blur{static_cast<double>(bins.size()) / middle, sign == 0};
  // A band with nothing beyond it is at most half of a blur. A fast limiter leaves a wide one.
  const bool is_half = bins.end == Histogram::kBins;
  if ((is_half ? 2 : 1) * blur.width > kBlur.widest) return std::nullopt;
  // Noise all but never repeats its extreme, unless it was clipped again: then its whole other half
  // lies there. Anything between is the ceiling of a limiter or a curve.
  constexpr double kSeldom = 0.01;
  const double other_half = histogram.exact() / histogram.count(bins);
  blur.is_clipped_again = is_half && other_half > kSeldom;
  if (blur.is_clipped_again && other_half < kBlur.clipped_again) return std::nullopt;
  std::vector<Waveform> scaled = excerpts;
  for (Waveform& excerpt : scaled) excerpt /= level;
  const auto kind = judge_blur(scaled, blur);
  if (!kind) return std::nullopt;
  return JudgedRail{blurred_rail(level, blur.width), *kind};
}

}  // namespace

std::vector<JudgedRail> find_blurred_rails(const std::vector<Waveform>& excerpts) {
  // Rails mostly mirror each other, and then both sides are evidence of one level.
  const auto pair = find_blurred_rail(excerpts, 0, Histogram(excerpts, 0));
  std::vector<JudgedRail> rails;
  for (const double sign : {-1, 1}) {
    const Histogram histogram(excerpts, sign);
    std::optional<JudgedRail> found;
    if (pair && pair->rail.holds(histogram.bin_width() * Histogram::kBins)) {
      found = {sign > 0 ? pair->rail : Rail{-pair->rail.high, -pair->rail.low}, pair->kind};
    }
    if (!found || found->kind != Damage::kClipping) {
      const auto own = find_blurred_rail(excerpts, sign, histogram);
      if (!found || (own && own->kind == Damage::kClipping)) found = own;
    }
    if (found) rails.push_back(*found);
  }
  // Proof of one side holds for its mirror image, without which it could not be restored.
  if (pair && std::ranges::count(rails, Damage::kClipping, &JudgedRail::kind) > 0) {
    for (JudgedRail& each : rails) each.kind = Damage::kClipping;
  }
  return rails;
}

std::vector<Rail> assumed_rails(const std::vector<Waveform>& excerpts) {
  std::vector<Rail> rails;
  for (const double sign : {-1, 1}) {
    const Histogram histogram(excerpts, sign);
    if (!std::isnormal(histogram.bin_width())) continue;
    const auto weight = [&](Index bin) {
      return std::pow(bin, kBlur.steepness) *
             (histogram.count({bin, Histogram::kBins}) + histogram.exact());
    };
    Index edge = 0;
    for (Index bin = 1; bin < Histogram::kBins && weight(bin) >= kBlur.dip * weight(edge); ++bin) {
      if (weight(bin) > weight(edge)) edge = bin;
    }
    rails.push_back(blurred_rail(sign * histogram.bin_width() * static_cast<double>(edge),
                                 kBlur.assumed_width));
    rails.back().is_assumed = true;
  }
  return rails;
}

std::vector<Rail> blurred_rails_at(const std::vector<Waveform>& excerpts, double level) {
  constexpr double kDeviationsPerBand = 2.5;  // as in the bands that are found
  std::vector<Rail> rails;
  for (const double rail : {-level, level}) {
    double sum = 0;
    double count = 1;
    for (const Waveform& excerpt : excerpts) {
      sum += (excerpt / rail - 1).max(0).square().sum();
      count += static_cast<double>((excerpt / rail > 1).count());
    }
    const double width = kDeviationsPerBand * std::sqrt(sum / count);
    rails.push_back(blurred_rail(rail, std::min(width, kBlur.widest)));
  }
  return rails;
}

}  // namespace stemfill
