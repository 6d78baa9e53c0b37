#include "restore/complete/stem_survey.h"

#include <algorithm>

#include "restore/complete/inner_products.h"
#include "restore/complete/refinement_block.h"
#include "restore/complete/refinement_tuning.h"
#include "restore/complete/separation_signs.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// Gathers the statistics of one channel after another.
class Surveyor {
 public:
  Surveyor(Index stems, bool has_mixture, int rate)
      : has_mixture_(has_mixture),
        rate_(rate),
        grid_{.window = Window::kHann,
              .size = refinement_window(rate),
              .hop = refinement_window(rate) / 2},
        band_(refinement_band_window(rate) / 2),
        signs_(stems),
        in_mixture_(stems),
        powers_(Eigen::ArrayXXd::Zero(grid_.bins(), kColumns)) {}

  void add(std::span<const Samples> stems, const Samples& mixture) {
    const Samples sum = sum_of(stems);
    const double unit = std::max(sum.abs().mean(), has_mixture_ ? mixture.abs().mean() : 0);
    if (!std::isnormal(unit)) return;
    const Stft stft(grid_, sum.rows());
    for (Index channel = 0; channel < sum.cols(); ++channel) {
      const auto forward = [&](const Samples& samples) {
        return stft.forward(Level(unit).normalised(samples.col(channel)));
      };
      const Spectrogram summed = forward(sum);
      const Spectrogram mixed = has_mixture_ ? forward(mixture) : summed;
      // Several stems are judged by each other alone, whatever was done to their mixture.
      const auto whole = (stems.size() == 1 ? mixed : summed).topRows(band_);
      std::vector<Grid> magnitudes(stems.size());
      parallel_for(std::ssize(stems), [&](Index n) {
        const Spectrogram stem = forward(stems[n]).topRows(band_);
        signs_[n].add(stem, whole - stem, unit);
        if (has_mixture_) in_mixture_[n].add(phase_cosine(stem, mixed.topRows(band_) - stem), unit);
        magnitudes[n] = stem.abs2().sqrt();
      });
      if (has_mixture_) add_residual(summed, mixed, magnitudes, unit * unit);
    }
  }

  [[nodiscard]] StemSurvey verdict() const {
    const Index dropped = find_dropped_bin();
    StemSurvey survey{{}, classify_residual(std::min(dropped, band_))};
    if (dropped < grid_.bins()) {
      survey.cutoff = static_cast<double>(dropped * rate_) / static_cast<double>(grid_.size);
    }
    // A poor separator's lone stem is also too quiet all over, so it is refined all the same.
    const bool is_lone = signs_.size() == 1;
    if (is_lone && survey.residual == StemSurvey::Residual::kMastering) {
      survey = {.is_separated = {},
                .residual = StemSurvey::Residual::kMissingSource,
                .keeps_level = true};
    }

    SeparationSigns all;
    for (const SeparationSigns& signs : signs_) all.add(signs);
    const bool is_separated =
        all.show_a_separator(survey.residual == StemSurvey::Residual::kError, is_lone);
    const bool asks_mixture = has_mixture_ && survey.fits_mixture();
    for (std::size_t n = 0; n < signs_.size(); ++n) {
      const bool is_apart = signs_[n].cosine.value() <= kRefinement.clean_cosine;
      const bool is_whole =
          is_apart || signs_[n].is_one_sided(asks_mixture ? &in_mixture_[n] : nullptr, all);
      survey.is_apart.push_back(is_apart);
      survey.is_whole.push_back(is_whole);
      survey.is_separated.push_back(is_separated && !is_whole);
    }
    // One stem can only be refined against what the mixture has left.
    const bool has_residual =
        asks_mixture && (survey.residual != StemSurvey::Residual::kNone || survey.cutoff);
    if (std::ranges::count(survey.is_separated, true) == 1 && !has_residual)
      survey.is_separated.assign(signs_.size(), false);
    return survey;
  }

 private:
  // The columns of powers_. The last four are filled in the refined band only.
  enum Column { kSum, kMixture, kResidual, kExposed, kUnexplained, kMatched, kColumns };

  void add_residual(const Spectrogram& sum, const Spectrogram& mixture,
                    const std::vector<Grid>& magnitudes, double scale) {
    const auto add_to = [&](Column column, const Grid& powers) {
      powers_.col(column).head(powers.rows()) += scale * powers.rowwise().sum().cast<double>();
    };
    const Spectrogram residual = (mixture - sum).topRows(band_);
    Grid excess = residual.abs2().sqrt();
    for (const Grid& magnitude : magnitudes) excess -= magnitude;
    add_to(kSum, sum.abs2());
    add_to(kMixture, mixture.abs2());
    add_to(kResidual, residual.abs2());
    add_to(kExposed, (gaussian_smoothed(excess, 1, 0.5F) > 0).select(residual.abs2(), 0));
    add_to(kUnexplained, less_filtered_and_faded(residual, sum.topRows(band_)).abs2());
    constexpr float kMatch = 0.03F;  // -15 dB
    const Grid powers = sum.topRows(band_).abs2();
    add_to(kMatched, (residual.abs2() < kMatch * powers).select(powers, 0));
  }

  // The lowest bin above which the stems' share of the mixture is 20 dB less than just below it.
  // Their own spectrum must fall as far, or else it is only that a missing source begins there.
  [[nodiscard]] Index find_dropped_bin() const {
    constexpr double kLowestCutoff = 3000;  // Hz
    constexpr double kDrop = 0.01;
    constexpr double kRounding = 1e-9;  // of the mixture's energy
    constexpr Index kSkirt = 4;         // bins over which the window spreads an edge
    const auto sum = powers_.col(kSum);
    const auto mixture = powers_.col(kMixture);
    const Index lowest = std::lround(kLowestCutoff / rate_ * static_cast<double>(grid_.size));
    for (Index bin = std::max(lowest, 4 * kSkirt); bin < grid_.bins() - kSkirt; ++bin) {
      const Index above = grid_.bins() - bin;
      const Index below = bin / 16;
      if (!(mixture.tail(above).sum() > kRounding * mixture.sum())) break;
      const double edge = kDrop * sum.segment(bin - below, below).sum();
      if (sum.tail(above).head(std::min(above, below)).sum() < edge &&
          sum.tail(above).sum() * mixture.segment(bin - below, below).sum() <
              edge * mixture.tail(above).sum()) {
        return bin - kSkirt;
      }
    }
    return grid_.bins();
  }

  [[nodiscard]] StemSurvey::Residual classify_residual(Index bins) const {
    using enum StemSurvey::Residual;
    constexpr double kNegligible = 1e-5;  // of the mixture's energy
    const Eigen::ArrayXd energy = powers_.topRows(bins).colwise().sum().transpose();
    if (!(energy[kResidual] > kNegligible * energy[kMixture])) return kNone;
    const double explained = 1 - energy[kUnexplained] / energy[kResidual];
    if (explained > kRefinement.most_explained) return kMastering;
    if (signs_.size() > 1 && energy[kExposed] <= kRefinement.most_exposed * energy[kResidual]) {
      return kError;
    }
    return energy[kMatched] > kRefinement.least_matched * energy[kSum] ? kMissingSource : kForeign;
  }

  bool has_mixture_;
  int rate_;
  StftSettings grid_;
  Index band_;  // bins
  std::vector<SeparationSigns> signs_;
  std::vector<BinMean> in_mixture_;  // each stem's cosine with what it leaves of the mixture
  Eigen::ArrayXXd powers_;           // for each bin, summed over the frames
};

}  // namespace

bool StemSurvey::is_clean() const { return std::ranges::count(is_separated, true) == 0; }

StemSurvey survey_stems(const AudioSources& stems, const AudioSource* mixture,
                        const AudioShape& shape, const Progress& progress) {
  constexpr Index kMostBlocks = 12;
  const std::vector<Block> blocks = plan_refinement(shape, std::ssize(stems)).blocks;
  const Index count = std::min(std::ssize(blocks), kMostBlocks);
  Surveyor surveyor(std::ssize(stems), mixture != nullptr, shape.rate);
  for (Index step = 0; step < count; ++step) {
    const Interval read = blocks[(2 * step + 1) * std::ssize(blocks) / (2 * count)].read;
    surveyor.add(read_each(stems, read),
                 mixture != nullptr ? mixture->read(read.start, read.size()) : Samples());
    progress(step + 1, count);
  }
  StemSurvey survey = surveyor.verdict();
  // The error beside a clean take holds some of that take too.
  if (survey.residual == StemSurvey::Residual::kError &&
      std::ranges::count(survey.is_whole, true) == 0 &&
      remixed_share(stems, *mixture, {0, shape.length}) > kRefinement.most_remixed) {
    survey.residual = StemSurvey::Residual::kMastering;
  }
  return survey;
}

}  // namespace stemfill
