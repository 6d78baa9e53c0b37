#include "restore/complete/hypothesis.h"

#include <Eigen/Cholesky>

#include "restore/complete/cancellation.h"
#include "restore/complete/mask_recovery.h"
#include "restore/complete/stft_probe.h"

namespace stemfill {
namespace {

// A stem and the rest of its mixture, each through the mask that is read back from the stem.
struct Resynthesis {
  Resynthesis(const StemExcerpt& whole, const StftSettings& grid) {
    const StemExcerpt excerpt = whole.most_contested(2 * kWindowsToSearch * grid.size);
    const Stft stft(excerpt.local(grid), excerpt.stem.size());
    const Grid mask =
        (recover_mask(stft, stft.forward(excerpt.mixture), excerpt.stem, recovery_steps(grid))
             .gains > 0.5F)
            .cast<float>();
    const Interval inside =
        Interval{0, stft.length()}.widened(-std::min(2 * grid.size, stft.length() / 3));
    const auto masked = [&](const Signal& signal) -> Eigen::VectorXd {
      const Signal sum = stft.weigh(signal, mask) / stft.coverage();
      return inside.of(sum).cast<double>();
    };
    stem = inside.of(excerpt.stem).cast<double>();
    mixture = inside.of(excerpt.mixture).cast<double>();
    masked_stem = masked(excerpt.stem);
    masked_mixture = masked(excerpt.mixture);
  }

  // With P the masking, s = P(s + r), so s - Ps and Pr are one signal. Their ratio is the stem's
  // gain over the rest.
  [[nodiscard]] double gain() const {
    const double ratio = (stem - masked_stem).norm() / (masked_mixture - masked_stem).norm();
    return std::isnormal(ratio) ? std::clamp(ratio, 0.1, 10.0) : 1;
  }

  // The least-squares fit of s = low x + (high - low) Px.
  [[nodiscard]] MaskLevels levels() const {
    Eigen::MatrixX2d parts(stem.size(), 2);
    parts << mixture - masked_mixture, masked_mixture;
    const Eigen::Vector2d fit = (parts.transpose() * parts).ldlt().solve(parts.transpose() * stem);
    return fit[1] - fit[0] > 0.5 ? MaskLevels{fit[0], fit[1]} : MaskLevels();
  }

  Eigen::VectorXd stem;
  Eigen::VectorXd mixture;
  Eigen::VectorXd masked_stem;
  Eigen::VectorXd masked_mixture;
};

}  // namespace

StemBlock Hypothesis::block_at(int rate) const {
  StemViews views;
  StemBlock block(views.resampled(views.placed(*inputs, placements, shape.length), rate),
                  {contest.span.start * rate / shape.rate, contest.span.end * rate / shape.rate});
  block.remove_levels(levels);
  return block;
}

StemExcerpt Hypothesis::excerpt_at(int rate) const {
  return block_at(rate).excerpt(contest.stem, contest.channel);
}

std::vector<bool> Hypothesis::misfit_stems() const {
  const StftSettings& grid = found.match.settings;
  const double most = most_misfit_beside(found.match.misfit);
  const StemBlock block = block_at(found.rate);
  // One band is enough to tell, unless the mixture has a rest, which a filter on a stem may leave.
  const bool is_band_enough = block.stems.size() == placements.size();
  const auto fits = [&](const StemExcerpt& excerpt) {
    if ((excerpt.stem == 0).all()) return false;
    const StftProbe probe(excerpt, grid);
    return (is_band_enough && probe.band_misfit(grid, recovery_steps(grid)) < kMaxBinaryMisfit) ||
           probe.misfit(grid, recovery_steps(grid)).decibels() < most;
  };
  std::vector<bool> misfits(placements.size());
  if (block.stems.size() == 2) return misfits;  // each is what the other leaves
  for (Index n = 0; n < std::ssize(misfits); ++n)
    misfits[n] = n != contest.stem && !fits(block.excerpt(n, contest.channel));
  if (std::ranges::count(misfits, true) == 0) return misfits;

  StemViews views;
  const std::vector<Contest> contests = find_own_contests(
      views.placed(*inputs, placements, shape.length), shape, contest.span.size());
  Hypothesis own = *this;
  for (std::size_t n = 0; n < misfits.size(); ++n) {
    own.contest = contests[n];
    misfits[n] = misfits[n] && own.contest.strength > 0 && !fits(own.excerpt_at(found.rate));
  }
  return misfits;
}

void Hypothesis::guess_levels() {
  const StemBlock block = block_at(shape.rate);
  for (std::size_t n = 0; n + 1 < block.stems.size(); ++n) {
    levels.push_back(find_mask_levels(block.stems[n].col(contest.channel),
                                      block.mixture.col(contest.channel),
                                      block.stems.size() == placements.size()));
  }
}

void Hypothesis::scan_gains() {
  constexpr double kNearer = 0.7;  // dB
  constexpr std::size_t kMostStems = 8;
  for (std::size_t n = 1; n < std::min(placements.size(), kMostStems); ++n) {
    const StemExcerpt given = block_at(shape.rate).excerpt(static_cast<Index>(n), contest.channel);
    const auto misfit_at = [&](float decibels) {
      const Signal stem = given.stem / std::pow(10.0F, decibels / 20);
      return nearest_misfit({stem, given.mixture - given.stem + stem, given.start});
    };
    float best = 0;
    double least = misfit_at(0) - kNearer;
    for (const float decibels : {6.0F, -6.0F, 12.0F, -12.0F, 18.0F, -18.0F, 26.0F, -26.0F}) {
      if (const double misfit = misfit_at(decibels); misfit < least)
        std::tie(least, best) = std::pair(misfit, decibels);
    }
    placements[n].gain *= std::pow(10.0, best / 20);
  }
}

void Hypothesis::cancel_gains() {
  constexpr double kUnchanged = 1.1;
  const StemBlock block = block_at(shape.rate);
  Signal before = block.stem_signal(0, contest.channel);
  for (Index n = 1; n < std::ssize(placements); ++n) {
    const Signal stem = block.stem_signal(n, contest.channel);
    double gain = gain_by_cancellation(stem, before);
    if (std::max(gain, 1 / gain) < kUnchanged) gain = 1;
    placements[n].gain *= gain;
    before += stem / static_cast<float>(gain);
  }
}

void Hypothesis::refit(bool fits_gains) {
  constexpr int kRounds = 4;
  levels.resize(block_at(found.rate).stems.size() - 1);
  const auto count =
      static_cast<Index>(fits_gains && placements.size() > 2 ? placements.size() : levels.size());
  for (int round = 0; round < kRounds; ++round) {
    for (Index n = 0; n < count; ++n) {
      const Resynthesis fit(block_at(found.rate).excerpt(n, contest.channel), found.match.settings);
      if (fits_gains) {
        placements[n].gain *= fit.gain();
        continue;
      }
      const auto [low, high] = fit.levels();
      levels[n] = {std::lerp(levels[n].low, levels[n].high, low),
                   std::lerp(levels[n].low, levels[n].high, high)};
    }
  }
  const double first = fits_gains ? placements.front().gain : 1;
  for (Placement& placement : placements) placement.gain /= first;
}

void Hypothesis::polish(const StftOptions& known) {
  constexpr double kClearlyBetter = 3;
  constexpr double kLeastRise = 1.5;
  for (const bool fits_gains : {true, false}) {
    if ((found.match.is_exact() && !has_levels(levels)) || found.match.rise < kLeastRise) return;
    if (fits_gains && (inputs->mixture != nullptr || has_levels(levels))) continue;
    Hypothesis refitted = *this;
    refitted.refit(fits_gains);
    refitted.found.match =
        match_grids(refitted.excerpt_at(found.rate), known, {found.match.settings});
    if (refitted.found.match.misfit <
        found.match.misfit - (has_levels(levels) ? 0 : kClearlyBetter))
      *this = refitted;
  }
}

void Hypothesis::search_usual(const StftOptions& known, const Progress& progress) {
  found = {match_usual_grids(excerpt_at(shape.rate), known, progress), shape.rate};
  polish(known);
}

void Hypothesis::search_unusual(const StftOptions& known, const Progress& progress) {
  const StftSettings usual = found.match.settings;
  found = match_unusual_grids([&](int rate) { return excerpt_at(rate); }, shape.rate, known,
                              found.match, progress);
  if (found.match.settings != usual) polish(known);
}

}  // namespace stemfill
