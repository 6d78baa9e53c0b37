#include "restore/repair/blur.h"

#include <limits>
#include <numeric>

#include "core/random.h"
#include "core/tunable.h"
#include "restore/repair/likelihood.h"
#include "restore/repair/rails.h"

namespace stemfill {
namespace {

struct BlurTuning {
  /// Without a rail, a band of levels holds at most this share of the samples in it and in the
  /// equal band below.
  double natural_share = tunable("repair.blur.natural_share", 0.6, 0.5, 0.75);
  /// The log likelihood ratio against that, in bits, and the crests that must reach the band.
  double least_bits = tunable("repair.blur.least_bits", 20.0, 8, 100);
  Index fewest_crests = tunable("repair.blur.fewest_crests", Index{5}, 2, 30);
  /// The model must expect the samples on the rail to lie higher by this share of it.
  double least_overshoot = tunable("repair.blur.least_overshoot", 0.02, 0.005, 0.1);
  /// Below the rail, the density may rise toward it by this factor. Saturation's rises more.
  double steepest_rise = tunable("repair.blur.steepest_rise", 1.1, 0.8, 2);
  /// The density in the last 2% below an exact rail is this many times that from 10 to 30% below,
  /// if the sound was limited, and if it was saturated.
  double limited_rise = tunable("repair.blur.limited_rise", 1.1, 1, 3);
  double saturated_rise = tunable("repair.blur.saturated_rise", 3.0, 2, 8);
  /// Ringing and coding errors gather at a plateau's corners, so samples count as clipped from this
  /// share of the rail below its blur.
  double margin = tunable("repair.blur.margin", 0.04, 0, 0.1);
};
const BlurTuning kBlur;

/// `level` and `width` are those of the histogram's peak.
Rail blurred_rail(double level, double width, double margin = kBlur.margin) {
  const double inner = (1 - margin) * level - std::copysign(width, level);
  const auto [low, high] =
      std::minmax({inner, std::copysign(std::numeric_limits<double>::max(), level)});
  return {low, high};
}

/// The samples of one sign, in equal bins up to their peak.
class Histogram {
 public:
  static constexpr Index kBins = 1024;

  Histogram(const std::vector<Waveform>& excerpts, double sign, const std::vector<Rail>& exact)
      : below_(kBins + 1) {
    for (const Waveform& excerpt : excerpts) peak_ = std::max(peak_, (sign * excerpt).maxCoeff());
    if (!std::isnormal(peak_)) return;
    const bool has_exact = rail_at(exact, sign * peak_) != nullptr;
    for (const Waveform& excerpt : excerpts) {
      for (const double sample : excerpt) {
        const double share = sign * sample / peak_;
        if (share < 1.0 / 8) continue;
        const bool is_exact = has_exact && share == 1;
        ++(is_exact ? exact_ : below_[std::min(static_cast<Index>(share * kBins) + 1, kBins)]);
      }
    }
    std::partial_sum(below_.begin(), below_.end(), below_.begin());
  }

  [[nodiscard]] double count(Interval bins) const {
    bins = bins.within({0, kBins});
    return bins.empty() ? 0 : below_[bins.end] - below_[bins.start];
  }
  /// The samples at the peak, if that is an exact rail. They are in no bin.
  [[nodiscard]] double exact() const { return exact_; }
  [[nodiscard]] double bin_width() const { return peak_ / kBins; }

 private:
  double peak_ = 0;
  double exact_ = 0;
  std::vector<double> below_;
};

struct Band {
  Interval bins;
  double bits = 0;
};

/// The band near the top that stands out most from the one below it, by the binomial likelihood.
Band likeliest_band(const Histogram& histogram) {
  const double natural_share = kBlur.natural_share;
  constexpr Index kBins = Histogram::kBins;
  Band best;
  for (Index width = 1; width < kBins / 5; width += 1 + width / 4) {
    for (Interval bins{kBins - width, kBins}; bins.start >= std::max(kBins / 3, 4 * width);
         bins = bins.shifted(-1)) {
      const double inside = histogram.count(bins);
      const double below = histogram.count(bins.shifted(-width)) + 1;
      const double share = inside / (inside + below);
      // A decoder's output that was clipped again has about half of a plateau on the exact rail.
      if (share <= natural_share || histogram.count({bins.end, kBins}) > inside / 2 ||
          inside - below < histogram.exact() / 4)
        continue;
      const double bits = inside * std::log2(share / natural_share) +
                          below * std::log2((1 - share) / (1 - natural_share));
      if (bits > best.bits) best = {bins, bits};
    }
  }
  return best;
}

/// Whether the histogram falls or stays level on its way up to `band`, as a sound's does. That of a
/// saturated sound or of a sine rises, and that of a square wave is empty.
bool is_approached(const Histogram& histogram, Interval band) {
  const Index width = band.start / 8;
  const Interval near = Interval{-width, 0}.shifted(band.start - band.size());
  const double far = histogram.count(near.shifted(-2 * width));
  return histogram.count(near) < kBlur.steepest_rise * far &&
         far > histogram.count({band.start, Histogram::kBins}) / 10;
}

/// Whether `band` is a peak that noise could make. That falls off above as it does below, while
/// saturation piles samples against a ceiling. And it is wider than the gaps that coarse
/// quantisation leaves below it.
bool is_bell(const Histogram& histogram, Interval band) {
  // In bins. Dither's peak is too narrow to have a shape; a very wide one must have a long tail.
  constexpr Index kWidestDither = 3;
  constexpr Index kWidestBlur = 100;
  const Index width = band.size();
  const Interval top{Histogram::kBins - ceil_div(width, 8), Histogram::kBins};
  const auto density = [&](Interval bins) {
    return histogram.count(bins) / static_cast<double>(bins.size());
  };
  const bool is_dither =
      histogram.count({top.end - kWidestDither, top.end}) > 0.9 * histogram.count(band);
  const bool is_piled = !is_dither && density(top) > density(band);
  const bool lacks_tail = width > kWidestBlur && top.end - band.end < width / 4;
  if (histogram.exact() == 0 && (is_piled || lacks_tail)) return false;
  // The levels of a comb are about as full as the band.
  Index level = band.start - 1;
  while (level > 0 && histogram.count({level, level + 1}) == 0) --level;
  return band.start - level <= width ||
         histogram.count({level, level + 1}) < histogram.count(band) / 8;
}

struct Overshoot {
  Index crests = 0;
  double mean = 0;
};

/// How much further out the model expects the samples on `rail`, if they are unknown.
Overshoot overshoot_of(const std::vector<Waveform>& excerpts, const Rail& rail) {
  constexpr Index kOrder = 32;
  constexpr double kEnough = 4000;  // samples on the rail
  // A coder's empty band would tell the model what the clipped samples were. Noise fills it.
  constexpr double kNoise = 0.035;
  Random random(0);
  Overshoot overshoot;
  double count = 0;
  for (const Waveform& excerpt : excerpts) {
    std::vector<Index> places;
    for (Index n = kOrder; n + kOrder < excerpt.size(); ++n) {
      if (!rail.holds(excerpt[n])) continue;
      if (places.empty() || places.back() + 1 < n) ++overshoot.crests;
      places.push_back(n);
    }
    if (places.empty() || count > kEnough) continue;
    const Autoregression model(
        excerpt +
            Waveform::NullaryExpr(excerpt.size(),
                                  [&] { return kNoise * rail.edge() * (random.uniform() - 0.5); }),
        kOrder);
    const Waveform gradient = model.gradient(model.errors(excerpt), {0, excerpt.size() - kOrder});
    const Suspects suspects(model, places);
    overshoot.mean -= suspects.excess(suspects.whitened(gradient(places))).sum() / rail.edge();
    count += static_cast<double>(places.size());
  }
  overshoot.mean /= std::max(count, 1.0);
  return overshoot;
}

}  // namespace

std::optional<Rail> find_blurred_rail(const std::vector<Waveform>& excerpts, double sign,
                                      const std::vector<Rail>& exact) {
  const Histogram histogram(excerpts, sign, exact);
  const auto [bins, bits] = likeliest_band(histogram);
  if (bits < kBlur.least_bits || !is_approached(histogram, bins) || !is_bell(histogram, bins))
    return std::nullopt;
  const double level =
      sign * histogram.bin_width() * static_cast<double>(bins.start + bins.end) / 2;
  const double width = histogram.bin_width() * static_cast<double>(bins.size());
  const auto [crests, overshoot] = overshoot_of(excerpts, blurred_rail(level, width, 0));
  if (overshoot < kBlur.least_overshoot || crests < kBlur.fewest_crests) return std::nullopt;
  return blurred_rail(level, width);
}

bool is_soft_ceiling(const std::vector<Waveform>& excerpts, double level) {
  constexpr double kNear = 0.98;
  double near = 0;
  double expected = 0;
  double held = 0;
  Index plateaus = 0;
  Index near_crests = 0;
  for (const Waveform& excerpt : excerpts) {
    if (excerpt.size() < 3 || (level > 0 ? excerpt.maxCoeff() : excerpt.minCoeff()) != level)
      continue;
    const Waveform shares = excerpt / level;
    const Index inner = shares.size() - 2;
    const auto middle = shares.segment(1, inner);
    const auto is_near = middle > kNear && middle < 1;
    const auto is_crest = middle > shares.head(inner) && middle >= shares.tail(inner);
    near += static_cast<double>(is_near.count());
    expected += (1 - kNear) / 0.2 * static_cast<double>((middle > 0.7 && middle <= 0.9).count());
    held += static_cast<double>((middle == 1).count());
    plateaus += (is_crest && middle == 1).count();
    near_crests += (is_crest && is_near).count();
  }
  // A steady tone's density rises too, but none of its crests stops short of the rail. And a
  // limiter holds few samples on it.
  const double rise =
      20 * near_crests > plateaus && held < 5 * near ? kBlur.limited_rise : kBlur.saturated_rise;
  return near - 3 * std::sqrt(near) > rise * expected;
}

std::optional<Rail> assumed_rail(const std::vector<Waveform>& excerpts, double sign) {
  constexpr double kClippedShare = 0.06;
  const Histogram histogram(excerpts, sign, {});
  if (!std::isnormal(histogram.bin_width())) return std::nullopt;
  double clipped = 0;
  for (const Waveform& excerpt : excerpts)
    clipped += kClippedShare * static_cast<double>(excerpt.size());
  Interval top{Histogram::kBins - 1, Histogram::kBins};
  while (top.start > top.end / 2 && histogram.count(top) < clipped) --top.start;
  return blurred_rail(sign * histogram.bin_width() * static_cast<double>(top.start), 0);
}

Rail blurred_rail_at(const std::vector<Waveform>& excerpts, double level) {
  constexpr double kWidest = 0.1;             // of the level: about the most that coding does
  constexpr double kDeviationsPerBand = 2.5;  // as in the bands that are found
  double sum = 0;
  double count = 1;
  for (const Waveform& excerpt : excerpts) {
    sum += (excerpt / level - 1).max(0).square().sum();
    count += static_cast<double>((excerpt / level > 1).count());
  }
  const double width = kDeviationsPerBand * std::sqrt(sum / count);
  return blurred_rail(level, std::abs(level) * std::min(width, kWidest));
}

}  // namespace stemfill
